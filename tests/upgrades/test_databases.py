"""An earlier release's database migrates, and the cases that were open in it finish under this one."""

import asyncio
import json
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime

import pytest
from sqlmodel import col, select

from cli.servers.stack import Stack
from domain.tables import CASES
from sandbox.client import Client, eventually
from sandbox.company import Company
from sandbox.demo.care.agency import Agency, Household
from sandbox.demo.care.intake import Application, Reception
from sandbox.demo.care.settlement import Bill
from sandbox.demo.care.supervision import Matter
from sandbox.demo.care.visits import Visit
from sandbox.demo.procurement import ODD_NUMBER
from sandbox.demo.repair import code_for
from sandbox.demo.statements import API, Desk
from sandbox.wechatpay.control import MerchantControl
from sandbox.wechatpay.records import Account
from tests.repair.shop import ORDERS, photo
from tests.support.command import liuzhuan
from tests.support.procurement import Office, task_about
from tests.upgrades import databases
from tests.upgrades.open_cases import CODE, CUSTOMER, PASSWORD, RELATIVE
from tests.upgrades.schema import differences_from_the_models
from workers.verify import verify

pytestmark = pytest.mark.slow

# The least that `resume` must find to do.
OPEN = {"ProcurementContract": 2, "StatementCycle": 1, "StatementReply": 1, "CareVisit": 2}
OPEN |= {"CareCase": 2, "Settlement": 1, "Supervision": 1, "RepairOrder": 1}
OPEN |= {"Payment": 1, "Payout": 1, "Refund": 1, "Correction": 1}


@dataclass(frozen=True)
class Site:
    """Everyone comes back with the password, phone or token that they had before."""

    company: Company
    notes: dict

    @property
    def merchant(self):
        return MerchantControl(self.company.sandbox.wechatpay, Account(**self.notes["merchant"]))

    async def staff(self, *logins):
        return [await self.company.sign_in(login) for login in logins]

    async def guest(self, phone):
        asker = {"tenant": CODE, "phone": phone}
        await self.company.anonymous.post("/api/auth/sms-code", asker)
        return await self.company.anonymous.signed_in(
            "sms-login", asker | {"code": await code_for(self.company, phone)}
        )


@pytest.mark.parametrize("saved", sorted(databases.FOLDER.glob("*.zip")), ids=lambda path: path.stem)
async def test_it_migrates_and_its_open_cases_finish(saved):
    notes, began = databases.notes_in(saved), datetime.now(UTC)
    with ExitStack() as running:
        settings, sandbox = running.enter_context(databases.new_site(secret_key=notes["secret_key"]))
        stack = running.enter_context(Stack(settings, products=(), prepare=False))
        async with databases.reach(stack, sandbox) as (services, around):
            await databases.load(saved, services, sandbox)
            running.enter_context(sandbox)

            resumed = json.loads(await liuzhuan("resume", "--home", settings.home))
            assert {kind: min(resumed.get(kind, 0), count) for kind, count in OPEN.items()} == OPEN
            async with services.database.engine.connect() as connection:
                assert await connection.run_sync(differences_from_the_models) == []

            await asyncio.to_thread(stack.start, "api", "worker")
            company = Company(around, CODE, PASSWORD, Client(around.http))
            company.admin = await company.sign_in("admin")
            site = Site(company, notes)
            async with asyncio.TaskGroup() as lines:
                for finish in (_contracts, _statements, _care, _repairs_and_money):
                    lines.create_task(finish(site))

            await _until_none_is_open(services, made_before=began)
            assert [finding async for finding in verify(services, around.temporal)] == []


async def _until_none_is_open(services, made_before):
    still_open = []

    async def none_is():
        still_open.clear()
        async with services.database.session() as session:
            for table in CASES:
                cases = await session.exec(select(table).where(table.owes_work(), col(table.created_at) < made_before))
                still_open.extend(f"{case.owner.workflow_id} is {case.state}" for case in cases)
        return not still_open

    try:
        await eventually(none_is, seconds=60)
    except TimeoutError:
        pytest.fail(f"These did not finish: {still_open}")


async def _contracts(site):
    company, notes = site.company, site.notes
    office = Office(Client(company.around.http, notes["bot"]), company, *await site.staff("planner", "ops"))
    assert (await office.job(notes["job with bots"]))["documents"] == {"CONTRACT_ENTRY": "BEFORE"}

    async def enter(job_id):
        """Gives the nodes that the bot was handed."""
        nodes = []

        async def completed():
            if work := await office.claim():
                nodes.append(work["nodeCode"])
                for callback, body in (("start", {}), ("complete", {"documentNo": f"{job_id[:8]}-{len(nodes)}"})):
                    answer = await office.report(work, callback, **body)
                    assert answer.status_code == 200, answer.text
            return await company.workflow_status(f"contract/{job_id}") == "COMPLETED"

        await eventually(completed, "the contract to be archived")
        return nodes

    rest = await enter(notes["job with bots"])
    assert rest.count("M5_ORDER") == 1
    review = await task_about(office.planner, notes["job in review"])
    await office.planner.submit(review, "confirm", "已核对", **ODD_NUMBER.fields)
    assert await enter(notes["job in review"]) == ["CONTRACT_ENTRY", *rest]


async def _statements(site):
    desk = Desk(site.company, *await site.staff("clerk"))
    cycles = await desk.cycles(site.notes["strategy"])
    await site.company.until_completed(cycles[-1]["workflowId"])
    before, after = [(await desk.results(cycle))["K1"]["statement"] for cycle in cycles]
    assert (before["closing"], after["opening"], after["closing"]) == (1000_00, 1000_00, 700_00)

    [reply] = (await desk.clerk.get(f"{API}/replies", status="DISPUTED"))["items"]
    await desk.clerk.submit(await task_about(desk.clerk, reply["id"]), "explain", "核对无误")
    link = await desk.clerk.post(f"{API}/links", {"statementId": before["id"]})
    await site.company.anonymous.post(f"{link['url']}/confirm", {"name": "王会计"})


async def _care(site):
    notes = site.notes
    agency = Agency(*await site.staff("dispatcher", "carer"))
    household = Household(notes["client"], await site.guest(RELATIVE), link="")
    for visit_id in notes["visits"]:
        visit = await Visit(agency, household, visit_id).drive_to("ACCEPTED")
        await site.company.until_completed(visit.workflow_id)

    finance, supervisor = await site.staff("f1", "watch")
    await Bill(finance, notes["settlement"]).until("ARCHIVED")
    complaint = Matter("complaints", notes["complaint"])
    await complaint.act(supervisor, "answer", founded=False)
    await complaint.act(household.family, "close")
    reception = Reception(*await site.staff("receptionist", "assessor"))
    await Application(reception, household, notes["application"]).drive_to("ASSESSMENT_PASSED")
    [planner] = await site.staff("care-planner")
    await planner.submit(await task_about(planner, notes["course"]), "wind_up", "不再续签")


async def _repairs_and_money(site):
    merchant, customer = site.merchant, await site.guest(CUSTOMER)
    worker, finance, approver = await site.staff("repairer", "f1", "f2")
    _, working = orders = [f"{ORDERS}/{each}" for each in site.notes["repairs"]]
    await worker.post(f"{working}/hand-over", {"photoIds": [await photo(worker)]})
    await customer.post(f"{working}/confirm", {})

    async def billed():
        bill = await customer.get(f"{working}/bill")
        return bill["cashierUrl"] and bill

    bill = await eventually(billed, "the bill")
    await customer.post(f"{bill['cashierUrl']}/orders", {"amount": sum(bill["outstanding"].values())})
    await merchant.pay()
    await merchant.confirm()
    for order in orders:
        [payout] = (await finance.get(f"{order}/bill"))["payouts"]
        await finance.until(f"/api/payments/payouts/{payout['id']}", "DONE")
    await finance.until(f"/api/payments/refunds/{site.notes['refund']}", "REFUNDED")
    await approver.submit(await task_about(approver, site.notes["correction"]), "approve")

    books = await merchant.books()
    assert [each.state for each in books.transfers] == ["SUCCESS", "SUCCESS"]
    assert [(each.amount, each.state) for each in books.refunds] == [(50_00, "SUCCESS")]
