import asyncio
import hashlib
from datetime import date, timedelta
from io import BytesIO
from uuid import UUID, uuid4

import pytest
from openpyxl import load_workbook
from sqlmodel import select

from domain.care.privacy.tables import DataAccess
from domain.care.settlements import debts
from domain.care.settlements.tables import Settlement, SettlementItem
from domain.care.visits import making
from domain.care.visits.tables import WorkOrder
from domain.core.errors import Duplicate
from domain.core.workflows import Ref
from domain.files.tables import StoredFile
from gateways.temporal import TASK_QUEUE
from sandbox.client import Refused, eventually
from sandbox.demo.care.agency import register_household
from sandbox.demo.care.family import invite
from sandbox.demo.care.settlement import (
    ADMIN,
    POLICIES,
    TERMS,
    Bill,
    add_policy,
    insure,
    prepare_claim,
    record_receipt,
    settle,
)
from sandbox.demo.care.visits import draw_photo, make_order
from tests.care.billing import FIRST, LAST, MONTH, PERIOD, TODAY, Billing

THE_EXAMPLE = [56_00] * 17 + [48_00, 0, 0]


@pytest.fixture(scope="module")
async def shared(new_company, services):
    return await Billing.open(services, await new_company())


@pytest.fixture
async def billing(company, services):
    return await Billing.open(services, company)


async def fund_shares(*bills):
    return [item["insuranceFen"] for bill in bills for item in (await bill.read())["items"]]


async def refusal(call):
    with pytest.raises(Refused) as refused:
        await call
    return refused.value.status, refused.value.answer["message"]


async def sheets(caller, path):
    book = load_workbook(BytesIO((await caller.request("GET", path)).content))
    return {sheet.title: list(sheet.iter_rows(min_row=3, values_only=True)) for sheet in book}


async def test_twenty_visits_leave_the_fund_and_the_family_separate_debts(shared):
    household, policy_id = await shared.insured("甲")
    body = {"workOrderIds": await shared.visits(household, 20), **PERIOD}
    made = await shared.finance.post("/api/hss/settlements/generate", body)
    bill, path = Bill(shared.finance, made["id"]), f"/api/hss/settlements/{made['id']}"

    assert [made[name] for name in ("totalAmount", "insuranceDeduction", "selfPayAmount")] == [1600, 1000, 600]
    assert [item["insuranceFen"] for item in made["items"]] == THE_EXAMPLE
    assert (await refusal(household.family.get(path)))[0] == 404

    await shared.finance.post(
        f"{POLICIES}/{policy_id}/versions", {"startsOn": str(FIRST), "terms": TERMS | {"percent": 9}}
    )
    await bill.act("approve")

    assert await fund_shares(bill) == THE_EXAMPLE
    assert await shared.owed_by(household, policy_id) == [600_00, 1000_00]
    assert (await household.family.get(path))["outstandingFen"] == 600_00
    onlooker = await invite(shared.desk, household.patient_id, rights=["VIEW"])
    assert [(await refusal(each.get(path)))[0] for each in (onlooker, shared.desk)] == [404, 404]
    assert (await shared.desk.get(f"{ADMIN}/patients/{household.patient_id}/covers"))[0]["insuredNumber"] is None


async def test_settlements_that_race_for_the_cap_share_it_in_service_order(shared):
    household, policy_id = await shared.insured("乙")
    orders = await shared.visits(household, 20)
    late, early = await asyncio.gather(*(settle(shared.finance, half, MONTH) for half in (orders[10:], orders[:10])))
    assert await fund_shares(early, late) == THE_EXAMPLE

    seen = (await late.read())["version"]
    await early.act("void", reason="选错了")
    assert await fund_shares(late) == [56_00] * 10
    assert (await refusal(late.act("approve", version=seen)))[0] == 409

    twins = await asyncio.gather(
        *(settle(shared.finance, orders[:10], MONTH) for _ in range(2)), return_exceptions=True
    )
    [early] = [each for each in twins if isinstance(each, Bill)]
    assert [each.status for each in twins if each is not early] == [409]
    await asyncio.gather(late.act("approve"), early.act("approve"))
    assert await fund_shares(early, late) == THE_EXAMPLE

    # What is approved keeps its share, even when an earlier visit is settled again.
    await early.act("void", reason="重结")
    assert await shared.owed_by(household, policy_id) == [360_00, 440_00]
    assert await fund_shares(await settle(shared.finance, orders[:10], MONTH), late) == THE_EXAMPLE

    async with shared.begin() as tx:
        item = await tx.first(select(SettlementItem).filter_by(settlement_id=UUID(late.id)))
    with pytest.raises(Duplicate, match="另一张结算单"):
        async with shared.begin() as tx:
            tx.session.add(SettlementItem(**item.model_dump(exclude={"id"})))


async def test_only_one_clients_billable_visits_are_settled_and_a_returned_one_is_priced_afresh(shared):
    finance = shared.finance
    (household, policy_id), (other, _) = await shared.insured("丙", grades=[4]), await shared.insured("丁")
    orders, imported = await shared.visits(household, 3), await shared.visits(other, 1, accepted=False)
    for chosen, period, words in (
        (imported, MONTH, "导入的历史记录不再计费"),
        (orders + imported, MONTH, "同一位服务对象"),
        (orders, (FIRST, FIRST), "不在结算周期内"),
        ([policy_id], MONTH, "不存在"),
    ):
        assert words in (await refusal(settle(finance, chosen, period)))[1]
    assert "重叠" in (await refusal(insure(finance, household.patient_id, policy_id, startsOn=str(LAST))))[1]

    bill = await settle(finance, orders, MONTH)
    assert await fund_shares(bill) == [0, 0, 0]
    async with shared.begin() as tx:
        (await tx.get(WorkOrder, UUID(orders[0]))).held = True
    assert "等待监管员复核" in (await refusal(bill.act("approve")))[1]

    await bill.act("reject", reason="等级登记错了")
    [cover] = await finance.get(f"{ADMIN}/patients/{household.patient_id}/covers")
    corrected = {name: cover[name] for name in ("policyId", "insuredNumber", "startsOn")} | {"grade": 4}
    await finance.put(f"{ADMIN}/covers/{cover['id']}", corrected)
    assert (await refusal(bill.act("resubmit", dropOrderIds=orders)))[0] == 400
    await bill.act("resubmit", dropOrderIds=[orders[1]])

    assert [(item["orderId"], item["insuranceFen"]) for item in (await bill.read())["items"]] == [(orders[2], 56_00)]
    assert await fund_shares(await settle(finance, [orders[1]], MONTH)) == [56_00]


@pytest.mark.slow
async def test_a_visit_is_paid_by_wechat_archived_and_refunded_which_restores_the_cap(billing, agency, services):
    finance, merchant = billing.finance, await billing.company.connect_wechatpay()
    household = await register_household(agency)
    policy_id = await add_policy(finance, capFen=70_00, capPeriod="YEAR")
    await insure(finance, household.patient_id, policy_id)
    visit = await (await make_order(agency, household)).drive_to("ACCEPTED")
    bill = await billing.approved([visit.id], None)
    payment = await bill.order_by_wechat(household.family)
    await merchant.pay(payment["outTradeNo"])
    await billing.company.until_completed(bill.workflow_id)

    paid = await bill.read()
    assert [paid[name] for name in ("status", "totalFen", "insuranceFen", "paidFen")] == [
        "ARCHIVED",
        115_00,
        70_00,
        45_00,
    ]
    [first] = await bill.editions()
    api = f"{ADMIN}/archive/{first['id']}"
    manifest, contents = [await finance.request("GET", f"{api}/{name}") for name in ("manifest", "contents")]
    listed = manifest.json()["files"]
    assert hashlib.sha256(manifest.content).hexdigest() == first["manifestSha256"]
    assert hashlib.sha256(contents.content).hexdigest() == listed[0]["sha256"]
    assert [file["name"] for file in listed[1:]] == ["现场.jpg"] * 2
    assert [each["amount"] for each in contents.json()["payments"]] == [45_00]
    assert "latitude" not in contents.text
    assert (await finance.get(f"{api}/verification"))["intact"]

    earlier = date.fromisoformat(paid["items"][0]["servedOn"]).replace(month=1, day=1)
    waiting = await settle(finance, await billing.visits(household, 1, earlier), (earlier, earlier))
    await bill.act("refund", workOrderIds=[visit.id], reason="服务不到位")
    await billing.decide_refund("reject")
    assert {item["state"] for item in (await bill.until("ARCHIVED"))["items"]} == {"BILLED"}
    assert await fund_shares(waiting) == [0]

    await bill.act("refund", workOrderIds=[visit.id], reason="复核后同意")
    await billing.decide_refund("approve")
    assert (await bill.until("ARCHIVED"))["refundedFen"] == 45_00
    assert await fund_shares(waiting) == [56_00]
    assert await billing.owed_by(household, policy_id) == [0, 0]
    assert (await refusal(bill.act("refund", workOrderIds=[visit.id], reason="再退")))[0] == 400
    assert (await refusal(settle(finance, [visit.id])))[0] == 409

    latest, second, _ = await bill.editions()
    chained = (await finance.request("GET", f"{ADMIN}/archive/{latest['id']}/manifest")).json()
    assert chained["previous_sha256"] == second["manifestSha256"]
    async with billing.begin() as tx:
        stored = await tx.get(StoredFile, UUID(listed[0]["id"]))
    await services.store.put(stored.object_key, contents.content.replace(b"4500", b"4600"), "application/json")
    found = await finance.get(f"{api}/verification")
    assert not found["intact"]
    assert [file["finding"] for file in found["files"]] == ["INTACT", "DAMAGED", "INTACT", "INTACT"]


@pytest.mark.slow
async def test_a_claim_takes_the_funds_debt_and_each_refused_line_finds_who_bears_it(billing):
    finance = billing.finance
    household, policy_id = await billing.insured("=甲")
    orders = await billing.visits(household, 6)
    bill = await billing.approved(orders[:5])
    assert "没有开始" in (await refusal(prepare_claim(finance, policy_id, TODAY + timedelta(40))))[1]
    dropped = await prepare_claim(finance, policy_id, FIRST)
    assert "已经申报" in (await refusal(bill.act("void", reason="错了")))[1]
    await billing.approved(orders[5:])
    assert (await refusal(prepare_claim(finance, policy_id, FIRST)))[0] == 409
    await finance.post(f"{ADMIN}/claims/{dropped['id']}/void", {"reason": "漏了一次"})
    claim = await prepare_claim(finance, policy_id, FIRST)
    api = f"{ADMIN}/claims/{claim['id']}"

    book = await sheets(finance, f"{api}/workbook")
    assert book["申报汇总"] == [("=甲", "CH0001", 6, 480, 480, 336), ("合计", None, 6, 480, 480, 336)]
    assert [(row[0], row[11]) for row in book["申报明细"]] == [(number, 56) for number in range(1, 7)]
    assert await billing.owed_by(household, policy_id) == [144_00, 336_00]

    await bill.pay_in_cash()
    await bill.until("ARCHIVED")
    await finance.post(f"{api}/submit")
    await record_receipt(finance, claim["chargeId"], 168_00, method="BANK", serial="B1")
    lines = [line["id"] for line in (await finance.get(api))["lines"]]
    for line, outcome in zip(lines, ("AGAIN", "WRITTEN_OFF", "PASSED_ON"), strict=False):
        await finance.post(f"{api}/refuse", {"lineIds": [line], "outcome": outcome, "reason": "材料不全"})
    again = {"lineIds": lines[:1], "outcome": "AGAIN", "reason": "重复"}
    assert (await refusal(finance.post(f"{api}/refuse", again)))[0] == 409
    await finance.until(api, "SETTLED")

    assert (await bill.until("SETTLEMENT_APPROVED"))["outstandingFen"] == 56_00
    assert await billing.owed_by(household, policy_id) == [24_00 + 56_00, 56_00]
    assert (await prepare_claim(finance, policy_id, TODAY))["claimedFen"] == 56_00

    # The fund has paid for the fourth visit, so a refund of it goes to both payers.
    await bill.pay_in_cash()
    await bill.until("ARCHIVED")
    await bill.act("refund", workOrderIds=orders[3:4], reason="没有上门")
    refund = await billing.decide_refund("approve")
    paying = await eventually(lambda: finance.task_for(refund["id"]), "the cash to be paid back")
    voucher = await finance.upload("voucher", "凭证.jpg", draw_photo())
    await finance.submit(paying, paying["form"]["choices"][0]["action"], method="CASH", serial="T1", voucherId=voucher)
    assert (await bill.until("ARCHIVED"))["refundedFen"] == 24_00
    assert [each["amount"] for each in (await finance.get("/api/payments/refunds", status="ASKED"))["items"]] == [56_00]
    assert (await finance.get(api))["lines"][3]["state"] == "WITHDRAWN"

    [ledger] = (await sheets(finance, f"{ADMIN}/ledger/export?until={FIRST + timedelta(3)}")).values()
    fates = [("已计费", "已申报"), ("已计费", "拒付，机构承担"), ("已计费", "拒付，转为自付"), ("已退款", None)]
    assert [row[10:12] for row in ledger] == fates
    async with billing.begin() as tx:
        exports = await tx.all(select(DataAccess.place).filter_by(tenant_id=billing.tenant_id, action="EXPORT"))
    assert sorted(exports) == ["服务台账", f"申报单 {claim['number']}"]


@pytest.mark.slow
async def test_every_wait_comes_to_finance(billing):
    waits = dict.fromkeys(("reviewMinutes", "remindMinutes", "followUpMinutes", "fundMinutes"), 0.005)
    await billing.company.configure(settlements=waits)
    finance, (household, policy_id) = billing.finance, await billing.insured()
    orders = await billing.visits(household, 2)
    bill = await settle(finance, orders, MONTH)
    for action in ("return", "resubmit", "approve", "extend"):
        await finance.submit(await billing.task(bill.id), action, "已核对")
    await bill.pay_in_cash(10_00)
    assert "不能作废" in (await refusal(bill.act("void", reason="不收了")))[1]
    await finance.submit(await billing.task(bill.id), "write_off", "家属无力支付")
    await bill.until("ARCHIVED")

    told = [message["title"] for message in (await household.family.get("/api/notifications"))["items"]]
    assert told == ["账单付款提醒", "有账单待付款"]
    assert await billing.owed_by(household, policy_id) == [0, 112_00]

    claim = await prepare_claim(finance, policy_id, FIRST)
    await finance.submit(await billing.task(claim["id"]), "submit")
    assert "未拨付" in (await billing.task(claim["id"]))["title"]
    await record_receipt(finance, claim["chargeId"], 112_00)
    for workflow_id in (bill.workflow_id, f"insurance-claim/{claim['id']}"):
        await billing.company.until_completed(workflow_id)


@pytest.mark.slow
async def test_a_reversed_receipt_and_a_funds_part_payment_are_chased(billing):
    finance, (household, policy_id) = billing.finance, await billing.insured()
    bill = await billing.approved(await billing.visits(household, 2))
    wrong = await bill.pay_in_cash()
    await billing.company.until_completed(bill.workflow_id)
    await billing.reverse(wrong)
    assert (await bill.until("SETTLEMENT_APPROVED"))["outstandingFen"] == 48_00
    await bill.pay_in_cash()
    await bill.until("ARCHIVED")

    async with billing.begin() as tx:
        [charge] = await debts.fund_charges(tx, await tx.get(Settlement, UUID(bill.id)))
    wrong = await record_receipt(finance, str(charge.id), 10_00)
    assert "未付清" in (await billing.task(bill.id))["title"]
    await billing.reverse(wrong)
    await billing.company.until_completed(bill.workflow_id)
    assert await finance.task_for(bill.id) is None
    await record_receipt(finance, str(charge.id), 100_00)
    await finance.submit(await billing.task(bill.id), "write_off", "基金核减")
    assert await billing.owed_by(household, policy_id) == [0, 0]

    await billing.approved(await billing.visits(household, 1, FIRST + timedelta(5)))
    claim = await prepare_claim(finance, policy_id, FIRST)
    wrong = await record_receipt(finance, claim["chargeId"], claim["claimedFen"])
    await finance.until(f"{ADMIN}/claims/{claim['id']}", "SETTLED")
    await billing.reverse(wrong)
    await finance.until(f"{ADMIN}/claims/{claim['id']}", "SUBMITTED")
    assert await billing.owed_by(household, policy_id) == [24_00, 56_00]


@pytest.mark.slow
async def test_a_billed_visit_that_is_ruled_free_stays_with_finance_until_it_is_refunded(billing, supervisor):
    household, _ = await billing.insured()
    free, _ = orders = await billing.visits(household, 2)
    bill = await billing.approved(orders)
    await bill.pay_in_cash()
    await bill.until("ARCHIVED")
    async with billing.begin() as tx:
        await making.withdraw(tx, WorkOrder.id == UUID(free), "住院")
    await supervisor.submit(await eventually(lambda: supervisor.task_for(free), "a review"), "free", "当天已住院")
    assert "更正账单" in (await billing.task(bill.id))["title"]

    await bill.act("refund", workOrderIds=[free], reason="当天已住院")
    assert await billing.finance.task_for(bill.id) is None
    await billing.decide_refund("reject")

    await billing.finance.submit(await billing.task(bill.id), "let_stand", "家属不要求退")
    await billing.company.until_completed(bill.workflow_id)


@pytest.mark.slow
async def test_a_batch_matches_its_dry_run_and_the_schedule_settles_once_where_it_is_switched_on(billing):
    finance, admin = billing.finance, billing.company.admin
    await billing.company.configure(settlements={"batchDay": 1, "claimDay": 1})
    (first, _), (second, _) = await billing.insured("甲"), await billing.insured("乙")
    await billing.visits(first, 20)
    await billing.visits(second, 2)

    async def batch(**more):
        made = (await finance.post(f"{ADMIN}/settlements/batch", PERIOD | more))["settlements"]
        return [(each["patientName"], each["totalFen"], each["insuranceFen"]) for each in made]

    async def run():
        handle = await billing.company.around.temporal.start_workflow(
            "SettlementRun",
            Ref(tenant_id=billing.tenant_id, record_id=billing.tenant_id),
            id=f"settlement-run/{uuid4()}",
            task_queue=TASK_QUEUE,
        )
        return await handle.result()

    assert await batch(dryRun=True) == [("乙", 160_00, 112_00), ("甲", 1600_00, 1000_00)]
    assert (await finance.get("/api/hss/settlements"))["total"] == 0
    assert await batch(patientId=first.patient_id) == [("甲", 1600_00, 1000_00)]
    assert [await run(), await run()] == [0, 0]
    [reminder] = await billing.tasks_titled("有服务尚未结算")
    assert f"2 次，最早在 {FIRST}" in reminder["title"]
    await finance.submit(await billing.task(reminder["caseId"]), "later")
    await run()
    assert len(await billing.tasks_titled("有服务尚未结算")) == 1
    planned = await admin.request("GET", f"/api/schedules/settlement-run/{billing.tenant_id}/dry-run?day={TODAY}")
    assert "2 次服务，160.00 元，其中长护险 112.00 元（批量结算未开启" in planned.text

    await admin.put("/api/flags/rules", {"flag": "BATCH_SETTLEMENT", "orgId": str(billing.tenant_id), "enabled": True})
    assert sum(await asyncio.gather(run(), run())) == 1
    assert await batch() == await billing.tasks_titled("有服务尚未结算") == []
    ready = (await finance.get("/api/hss/settlements"))["items"]
    seen = [{"id": each["id"], "version": each["version"]} for each in ready]
    assert await finance.post(f"{ADMIN}/settlements/approve", {"settlements": seen}) == {"approved": 2}

    assert [await run(), await run()] == [2, 0]
    for claim in (await finance.get(f"{ADMIN}/claims"))["items"]:
        assert "待报送" in (await billing.task(claim["id"]))["title"]
