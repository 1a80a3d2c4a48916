"""Send records, through the API, Temporal and the stand-ins."""

import asyncio
import re
from dataclasses import replace

import pytest

from domain.statements import reminders
from domain.statements.tables import ReplyRound, SendBatch
from sandbox.client import Refused, eventually
from sandbox.control import Fault
from sandbox.demo.statements import API
from tests.pages.samples import as_system
from tests.statements.samples import ledger, pages_of
from tests.statements.sends import (
    DAY,
    add_target,
    arrivals,
    checked_for,
    draft_for,
    outcomes,
    owing,
    records,
    task_about,
    until,
)
from tests.statements.series import Series

NO_FILE = {"fileFormat": "NONE"}


async def to_be_resumed(services, company):
    async with await as_system(services, company) as tx:
        return [str(batch.id) for batch in await tx.all(tx.select(SendBatch).where(SendBatch.owes_work()))]


async def test_a_failed_send_reaches_the_clerk_and_a_resend_is_a_new_record_for_the_failed_target(company, desk):
    await company.connect_wecom("north")
    await owing(desk, "A")
    for member in ("north", "newcomer"):
        await desk.add_target("A", member, member)
    statement = await draft_for(desk, "A")
    send = f"{API}/{statement}/send"
    with pytest.raises(Refused, match="请先核对"):
        await desk.clerk.post(send)
    await desk.clerk.post(f"{API}/{statement}/check")

    held = Fault(system="wecom", operation="send", corp_id=company.corp_id, member="newcomer", hold="before")
    async with company.sandbox.fault(held):
        twice = await asyncio.gather(*(desk.clerk.request("POST", send, json={"fileFormat": "PDF"}) for _ in range(2)))

    assert sorted(answer.status_code for answer in twice) == [200, 409]
    (first,) = await until(desk, statement, "FAILED")
    assert (first["sendStatus"], outcomes(first)) == (4, {"north": "SENT_TO_STAFF", "newcomer": "FAILED"})
    (fact,) = (await task_about(desk, first["batchId"]))["form"]["facts"]
    assert fact["value"].startswith("发给newcomer（企业微信成员）：发送失败")
    with pytest.raises(Refused, match="请对账员"):
        await company.admin.post(f"/api/deliveries/{first['results'][1]['deliveryId']}/resend")

    await company.connect_wecom("newcomer")
    await desk.clerk.post(f"{API}/sends/{first['id']}/resend")

    kept, again = await until(desk, statement, "SENT_TO_STAFF")
    assert kept == first
    assert (again["sendStatus"], again["resendOfId"], again["fileFormat"]) == (3, first["id"], "PDF")
    assert outcomes(again) == {"newcomer": "SENT_TO_STAFF"}
    assert await arrivals(company) == {(who, kind): 1 for who in ("north", "newcomer") for kind in ("text", "file")}
    await company.until_completed(f"statement-send/{first['batchId']}")
    assert await desk.clerk.task_for(first["batchId"]) is None
    with pytest.raises(Refused, match="已经发送过"):
        await desk.clerk.post(send)


async def test_a_batch_skips_drafts_and_a_customer_with_no_target_is_a_failure_that_a_retry_mends(company, desk):
    await company.connect_wecom("north", "south")
    await owing(desk, "A", "B", "C")
    await desk.add_target("A", "north")
    a, b, draft = await checked_for(desk, "A"), await checked_for(desk, "B"), await draft_for(desk, "C")

    queued = await desk.clerk.post(f"{API}/sends", {"statementIds": [a, b, draft]} | NO_FILE)

    assert [(each["statementId"], each["reason"]) for each in queued["skipped"]] == [
        (draft, "对账单还是草稿，请先核对")
    ]
    task = await task_about(desk, queued["batchId"])
    assert [(fact["label"], fact["value"]) for fact in task["form"]["facts"]] == [("B", "没有可用的发送对象")]
    assert [each["customerCode"] for each in (await desk.clerk.get(f"{API}/sends", troubled=True))["items"]] == ["B"]

    await desk.add_target("B", "south")
    await desk.clerk.submit(task, "retry")

    await company.until_completed(f"statement-send/{queued['batchId']}")
    assert [each["sendStatus"] for each in await until(desk, b, "SENT_TO_STAFF")] == [4, 3]
    assert await arrivals(company) == {("north", "text"): 1, ("south", "text"): 1}
    with pytest.raises(Refused, match="2 份：已经发送过"):
        await desk.clerk.post(f"{API}/sends", {"statementIds": [a, b]})


async def test_an_unknown_outcome_is_never_resent_unasked_and_the_clerk_can_settle_it(company, desk, services):
    await company.connect_wecom("north")
    await company.configure(notifications={"attempts": 1})
    await owing(desk, "A")
    target = await desk.add_target("A", "north")
    statement = await checked_for(desk, "A")
    async with company.sandbox.fault(Fault(system="wecom", operation="send", corp_id=company.corp_id, drop=True)):
        await desk.clerk.post(f"{API}/{statement}/send", NO_FILE)
        (record,) = await until(desk, statement, "UNKNOWN")

    with pytest.raises(Refused, match="结果未知"):
        await desk.clerk.post(f"{API}/sends/{record['id']}/resend")
    await desk.clerk.submit(await task_about(desk, record["batchId"]), "retry")
    await task_about(desk, record["batchId"])
    assert await records(desk, statement) == [record]
    assert await to_be_resumed(services, company) == [record["batchId"]]

    await desk.clerk.post(f"{API}/sends/{record['id']}/targets/{target['id']}/received")

    assert [each["sendStatus"] for each in await until(desk, statement, "SENT_TO_STAFF")] == [3]
    await company.until_completed(f"statement-send/{record['batchId']}")
    assert await company.sandbox.request_count(company.corp_id) == 1
    assert await to_be_resumed(services, company) == []


@pytest.mark.slow
async def test_a_cycle_records_what_is_not_needed_and_holds_a_draft_until_it_is_checked(company, desk):
    await company.connect_wecom("north")
    await desk.import_ledger(ledger(f"A,S1,{DAY},sale,10", f"B,O,{DAY},opening,-5"))
    (cycle,) = await desk.run_now(await desk.add_strategy(**NO_FILE))
    task = await task_about(desk, cycle["id"])
    a, b = (result["statement"]["id"] for result in (await desk.results(cycle)).values())
    assert [(each["sendStatus"], each["reason"]) for each in await records(desk, b)] == [(5, "无欠款，无需发送")]

    await desk.clerk.post(f"{API}/{a}/uncheck")
    await desk.add_target("A", "north")
    await desk.clerk.submit(task, "retry")

    assert [each["sendStatus"] for each in await until(desk, a, "HELD")] == [4, 1]
    assert "核对后会自动发出" in (await task_about(desk, cycle["id"]))["form"]["facts"][0]["value"]
    assert (await desk.clerk.get("/api/tasks/my"))["total"] == 1
    assert not await arrivals(company)

    await desk.clerk.post(f"{API}/{a}/check")

    await company.until_completed(cycle["workflowId"])
    assert await arrivals(company) == {("north", "text"): 1}


@pytest.mark.slow
async def test_a_cycle_that_sends_nothing_by_itself_can_be_sent_whole_to_those_who_owe(company, desk):
    await company.connect_wecom("north", "south")
    await desk.import_ledger(ledger(f"A,S1,{DAY},sale,10", f"B,O,{DAY},opening,-5"))
    await desk.add_target("A", "north")
    await desk.add_target("B", "south")
    (cycle,) = await desk.run_now(await desk.add_strategy(autoSend=False))
    await company.until_completed(cycle["workflowId"])

    queued = await desk.clerk.post(f"{API}/sends", {"cycleId": cycle["id"]})

    await company.until_completed(f"statement-send/{queued['batchId']}")
    assert [each["reason"] for each in queued["skipped"]] == ["无欠款，无需发送"]
    assert await arrivals(company) == {("north", "text"): 1, ("north", "file"): 1}

    in_credit = queued["skipped"][0]["statementId"]
    (not_needed,) = await records(desk, in_credit)
    await desk.clerk.post(f"{API}/sends/{not_needed['id']}/resend")
    assert (await until(desk, in_credit, "SENT_TO_STAFF"))[-1]["fileFormat"] == "PDF"


@pytest.mark.slow
async def test_a_statement_that_turns_stale_is_stopped_and_no_retry_sends_it(company, desk, services):
    await company.connect_wecom("north")
    await company.configure(notifications={"firstRetrySeconds": 600})
    series = await Series.begin(desk, services, ("S0", 0, "sale", 10), ("S1", 1, "sale", 10))
    await desk.add_target("A", "north", "north")
    await series.run()
    await series.run()
    first, second = await series.live()

    async def refused_for_now():
        return any(each["failure"] for each in (await company.admin.get("/api/deliveries", status="PENDING"))["items"])

    async with company.sandbox.fault(Fault(system="wecom", operation="send", corp_id=company.corp_id, errcode=45009)):
        await series.act(second, "send")
        await eventually(refused_for_now)
    await series.act(first, "delete", reason="开错了")

    _, stopped = await until(desk, second["id"], "FAILED")
    await desk.clerk.submit(await task_about(desk, stopped["batchId"]), "retry")
    _, *tried = await until(desk, second["id"], "FAILED")
    assert ["请先重新生成" in record["results"][0]["failure"] for record in tried] == [True, True]
    with pytest.raises(Refused, match="请先重新生成"):
        await desk.clerk.post(f"{API}/links", {"statementId": second["id"]})
    assert not await arrivals(company)


async def test_a_reminder_follows_the_statement_even_if_one_target_failed(company, desk, services):
    await company.connect_wecom("north", "south")
    await owing(desk, "A")
    targets = {member: (await desk.add_target("A", member, member))["id"] for member in ("north", "south", "gone")}
    statement = await checked_for(desk, "A")
    await desk.clerk.post(f"{API}/{statement}/send", {"targetIds": [targets["north"], targets["gone"]]} | NO_FILE)
    await until(desk, statement, "FAILED")

    async with await as_system(services, company) as tx:
        (round_,) = await tx.all(tx.select(ReplyRound))
        await reminders.remind_batch(replace(tx, now=round_.deadline), round_.id)

    assert list(outcomes((await records(desk, statement))[-1])) == ["north"]


@pytest.mark.slow
async def test_a_message_that_has_not_left_is_stopped_with_its_target_or_its_statement(company, desk):
    await company.connect_wecom("north", "south")
    await company.configure(notifications={"firstRetrySeconds": 600})
    await owing(desk, "A")
    wrong = await desk.add_target("A", "north", "north")
    await desk.add_target("A", "south", "south")
    statement = await checked_for(desk, "A")

    async def both_refused_for_now():
        waiting = (await company.admin.get("/api/deliveries", status="PENDING"))["items"]
        return sum(bool(each["failure"]) for each in waiting) == 2

    busy = Fault(system="wecom", operation="send", corp_id=company.corp_id, errcode=45009, times=2)
    async with company.sandbox.fault(busy):
        await desk.clerk.post(f"{API}/{statement}/send", NO_FILE)
        await eventually(both_refused_for_now)

    await desk.clerk.post(f"{API}/targets/{wrong['id']}/unbind")
    assert outcomes((await records(desk, statement))[0]) == {"north": "FAILED", "south": "SENDING"}
    await desk.clerk.post(f"{API}/{statement}/delete", {"reason": "开错了"})

    (record,) = await records(desk, statement)
    assert [each["failure"] for each in record["results"]] == ["发出前，这个对象被停用或解绑了", "发出前，对账单已删除"]
    await company.until_completed(f"statement-send/{record['batchId']}")
    assert await desk.clerk.task_for(record["batchId"]) is None
    assert not await arrivals(company)


@pytest.mark.slow
async def test_every_kind_of_target_has_its_own_result_and_a_late_failure_still_reaches_the_clerk(company, desk):
    channels, customer, group = company.sandbox.channels, "wm-accountant", "wr-accounts"
    await company.connect_wecom("north")
    await company.connect_sms()
    await company.connect_smtp()
    await company.configure(notifications={"lookUpSeconds": 0.3})
    await channels.set_contacts(company.corp_id, "north", customer, group)
    key = await channels.add_robot("销售群")
    await owing(desk, "A")
    addresses = {"WECOM_MEMBER": "north", "WECOM_ROBOT": key, "WECOM_CUSTOMER": customer, "WECOM_GROUP": group}
    for kind, address in (addresses | {"SMS": "13800138000", "EMAIL": "wang@example.com"}).items():
        await add_target(desk, "A", kind, address, kind, sender="north")
    statement = await checked_for(desk, "A")

    await desk.clerk.post(f"{API}/{statement}/send", {"fileFormat": "PDF"})

    expected = {"WECOM_MEMBER": "SENT_TO_STAFF", "WECOM_ROBOT": "SENT_TO_STAFF", "SMS": "SENT", "EMAIL": "SENT"}
    expected |= {"WECOM_CUSTOMER": "AWAITING_STAFF", "WECOM_GROUP": "AWAITING_STAFF"}

    async def as_expected():
        (record,) = await records(desk, statement)
        return outcomes(record) == expected and record

    record = await eventually(as_expected, "each target's result")
    assert (record["sendStatus"], (await desk.clerk.get(f"{API}/{statement}"))["sentStatus"]) == (2, 0)
    await company.until_completed(f"statement-send/{record['batchId']}")
    (text,), (mail,), mass_sends = await company.texts(), await company.mails(), await company.mass_sends()
    assert f"{DAY}的对账单已出，期末应收1234.50元" in text.text
    posted = await channels.parcels("robot", key)
    (pdf,) = {file.content for parcel in (mail, *mass_sends, *posted) for file in parcel.files}
    assert "1,234.50" in pages_of(pdf)[0]
    (link,) = {re.search(r"/links/s/\w+", parcel.text)[0] for parcel in (text, mail, *mass_sends, posted[0])}
    assert "1,234.50" in (await company.anonymous.request("GET", link)).text

    await channels.set_contacts(company.corp_id, "north", group)
    for mass_send in mass_sends:
        await channels.confirm(mass_send)

    expected |= {"WECOM_CUSTOMER": "FAILED", "WECOM_GROUP": "SENT"}
    assert (await eventually(as_expected, "the mass-sends' results"))["sendStatus"] == 4
    await desk.clerk.submit(await task_about(desk, record["batchId"]), "close", note="已当面交给客户")
    await company.until_completed(f"statement-send/{record['batchId']}")
    assert await desk.clerk.task_for(record["batchId"]) is None


async def test_targets_are_shared_only_knowingly_and_a_robots_key_is_never_shown(company, desk):
    await owing(desk, "A", "B")
    key = "0a1b2c3d-aaaa-bbbb-cccc-0123456789ab"
    robot = await add_target(desk, "A", "WECOM_ROBOT", f"https://wecom.example/webhook/send?key={key}", "销售群")

    with pytest.raises(Refused, match="已有这个发送对象"):
        await add_target(desk, "A", "WECOM_ROBOT", key, "销售群")
    with pytest.raises(Refused, match="两家的价格"):
        await add_target(desk, "B", "WECOM_ROBOT", key, "销售群")
    with pytest.raises(Refused, match="11 位") as refused:
        await add_target(desk, "B", "SMS", "1380013800", "王会计")
    assert [detail["field"] for detail in refused.value.answer["details"]] == ["address"]
    theirs = await add_target(desk, "B", "WECOM_ROBOT", key, "销售群", shared=True)

    listed = await desk.clerk.get(f"{API}/customers/{(await desk.customer('A'))['id']}/targets")
    audited = await company.admin.get("/api/audit", recordId=robot)
    assert (len(listed), audited["total"]) == (1, 1)
    assert key not in str((listed, audited))
    with pytest.raises(Refused, match="启用中的发送对象"):
        await desk.clerk.post(f"{API}/{await checked_for(desk, 'A')}/send", {"targetIds": [theirs]})
    with pytest.raises(Refused, match="角色"):
        await company.admin.post(f"{API}/targets/{robot}/unbind")

    await desk.clerk.post(f"{API}/targets/{theirs}/unbind")
    await desk.clerk.post(f"{API}/targets/{robot}/unbind")
    assert await add_target(desk, "B", "WECOM_ROBOT", key, "销售群") != theirs
