"""A clerk's part in sending."""

from collections import Counter

from sandbox.client import eventually
from sandbox.demo.statements import API, months_ago
from tests.statements.samples import ledger

DAY = str(months_ago(1))


async def owing(desk, *codes):
    await desk.import_ledger(ledger(*(f"{code},S-{code},{DAY},sale,1234.5" for code in codes)))


async def draft_for(desk, code):
    asked = {"customerId": (await desk.customer(code))["id"], "firstDay": DAY, "lastDay": DAY}
    return (await desk.clerk.post(API, asked))["id"]


async def checked_for(desk, code):
    return (await desk.clerk.post(f"{API}/{await draft_for(desk, code)}/check"))["id"]


async def add_target(desk, code, kind, address, name, **more):
    body = {"kind": kind, "address": address, "name": name, **more}
    return (await desk.clerk.post(f"{API}/customers/{(await desk.customer(code))['id']}/targets", body))["id"]


async def records(desk, statement_id):
    """Oldest first."""
    found = (await desk.clerk.get(f"{API}/sends", statementId=statement_id))["items"]
    return sorted(found, key=lambda record: record["ordinal"])


def outcomes(record):
    return {result["name"]: result["outcome"] for result in record["results"]}


async def until(desk, statement_id, sending):
    """The statement's records, once it stands so."""

    async def stands():
        return (await desk.clerk.get(f"{API}/{statement_id}"))["sending"] == sending

    await eventually(stands, f"the statement to be {sending}")
    return await records(desk, statement_id)


async def task_about(desk, case_id):
    return await eventually(lambda: desk.clerk.task_for(case_id), "the clerk's task")


async def arrivals(company):
    return Counter((message.member, message.kind) for message in await company.sandbox.messages(company.corp_id))
