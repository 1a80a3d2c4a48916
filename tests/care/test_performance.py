import asyncio
import io
from datetime import timedelta
from uuid import UUID, uuid4

import pytest
from openpyxl import load_workbook

from domain.care.dates import month_before
from domain.core.workflows import Ref
from gateways.temporal import TASK_QUEUE
from sandbox.client import eventually
from sandbox.demo.care.performance import ROOT, publish, settle_early, worked_out
from sandbox.demo.care.supervision import complain, record_violation
from sandbox.demo.care.visits import make_order
from tests.care.billing import FIRST, TODAY
from tests.care.looking import SECOND, refusal, titles
from tests.care.payroll import BY_BANK, Payroll, amounts, path_of

EARLIER = month_before(FIRST)


@pytest.fixture
async def payroll(services, company):
    return await Payroll.open(services, company)


async def test_a_month_is_worked_out_once_approved_by_another_and_paid_once(company, payroll):
    finance, approver, carer = payroll.billing.finance, payroll.billing.approver, payroll.carer
    visits = await payroll.serve(4, FIRST)
    await payroll.serve(1, FIRST + timedelta(9), imported=True)
    assert "绩效规则" in str(await refusal(payroll.run(FIRST)))
    await publish(company.admin, FIRST)
    assert "还没有结束" in str(await refusal(payroll.run(TODAY)))
    await visits[0].rate(5)
    await visits[1].rate(4)
    complaint = await complain(payroll.household.family, payroll.household.patient_id, orderId=visits[1].id)
    await complaint.act(payroll.supervisor, "answer", founded=True)

    runs = await asyncio.gather(payroll.run(FIRST), payroll.run(FIRST), return_exceptions=True)
    [[payslip]] = [each for each in runs if isinstance(each, list)]
    assert [line["fen"] for line in payslip["lines"]] == [40_00, 100_00, 60_00, -30_00, 0]
    assert await finance.task_for(payslip["id"]) is None
    assert complaint.id in str(await payroll.supervisor.get(path_of(payslip)))
    rated, complained = [line["rows"] for line in (await carer.get(path_of(payslip)))["lines"][2:4]]
    assert [(row["id"], row["day"], row["number"]) for row in rated + complained] == [(None, None, None)] * 3
    assert (await payroll.billing.desk.request("GET", path_of(payslip))).status_code == 404

    await payroll.approve(payslip)
    assert await payroll.books() == [170_00, -170_00, 0]
    assert (await finance.request("POST", path_of(payslip, "recompute"))).status_code == 409

    async def to_pay():
        book = load_workbook(io.BytesIO((await finance.request("GET", f"{ROOT}/export?month={FIRST}")).content))
        return list(book["待发放"].iter_rows(min_row=3, values_only=True))

    assert await to_pay() == [(payslip["number"], "黄秀英", "carer", 170)]
    tries = [who.request("POST", path_of(payslip, "pay"), json=BY_BANK) for who in (finance, finance)]
    assert sorted(each.status_code for each in await asyncio.gather(*tries)) == [200, 409]
    assert (await payroll.books(), await to_pay()) == ([170_00, 0, -170_00], [])

    assert "以外的人" in str(await refusal(finance.post(path_of(payslip, "unpay"), {"reason": "退票"})))
    await approver.post(path_of(payslip, "unpay"), {"reason": "退票"})
    assert await payroll.books() == [170_00, -170_00, 0]
    await finance.post(f"{ROOT}/payments", BY_BANK | {"payslipIds": [payslip["id"]] * 2})
    assert await payroll.books() == [170_00, 0, -170_00]
    assert f"【绩效已发放】{FIRST:%Y-%m}" in await titles(carer)


@pytest.mark.slow
async def test_what_changes_after_approval_reaches_the_next_payslip_under_the_old_rules(company, payroll):
    finance, approver, supervisor = payroll.billing.finance, payroll.billing.approver, payroll.supervisor
    await company.configure(performance={"runDay": 1, "payMinutes": SECOND})
    await publish(company.admin, EARLIER)
    visits = await payroll.serve(3, EARLIER)
    [first] = await payroll.run(EARLIER)
    stale = await payroll.task(approver, first)
    await approver.submit(stale, "reject", "少了一次上门")
    await payroll.serve(1, EARLIER + timedelta(5))
    await supervisor.submit(await payroll.task(supervisor, first), "recompute")
    assert (await worked_out(finance, first["id"]))["totalFen"] == 140_00
    assert (await approver.request("POST", f"{ROOT}/approvals", json={"taskIds": [stale["id"]]})).status_code == 409
    await approver.post(f"{ROOT}/approvals", {"taskIds": [(await payroll.task(approver, first))["id"]]})
    assert "绩效未发放" in (await payroll.task(finance, first))["title"]
    await finance.post(path_of(first, "pay"), BY_BANK)
    await company.until_completed(f"payslip/{first['id']}")

    await payroll.carer.post(path_of(first, "dispute"), {"reason": "有一次加班没有算"})
    assert "还没有答复" in str(await refusal(payroll.carer.post(path_of(first, "dispute"), {"reason": "再问"})))
    task = await payroll.task(supervisor, first)
    await refusal(supervisor.submit(task, "grant", "属实", amount="-1"))
    await supervisor.submit(task, "grant", "属实", amount="15.5")
    for visit in visits[:2]:
        await visit.rate(5)
    await publish(company.admin, EARLIER, visitFen=99_00, ratingTiers=[])

    # She did no work last month, so only the adjustments call for a payslip.
    tenant_id = payroll.billing.tenant_id
    planned = await company.admin.request("GET", f"/api/schedules/payslip-run/{tenant_id}/dry-run?day={TODAY}")
    assert f"黄秀英 {FIRST:%Y-%m}：75.50 元" in planned.text

    async def nightly():
        ref = Ref(tenant_id=tenant_id, record_id=tenant_id)
        return await company.around.temporal.execute_workflow("PayslipRun", ref, id=str(uuid4()), task_queue=TASK_QUEUE)

    assert sorted(await asyncio.gather(nightly(), nightly())) == [0, 1]
    [found] = (await finance.get(f"{ROOT}/payslips", month=str(FIRST)))["items"]
    carried = {("RATINGS", str(EARLIER)): 60_00, ("GRANTS", str(EARLIER)): 15_50}
    assert amounts(await worked_out(finance, found["id"])) == carried
    await finance.post(path_of(found, "recompute"))
    assert amounts(await worked_out(finance, found["id"])) == carried
    await payroll.approve(found)
    assert (await finance.get(path_of(first)))["totalFen"] == 140_00
    assert await payroll.books() == [215_50, -75_50, -140_00]


@pytest.mark.slow
async def test_the_running_month_is_settled_early_from_real_visits(company, agency, household, supervisor):
    finance, carer = await company.hire("finance", "FINANCE"), agency.carer
    await (await make_order(agency, household)).drive_to("ACCEPTED")
    for trouble in ("CARER_UNABLE", "PATIENT_REFUSE"):
        visit = await (await make_order(agency, household)).drive_to("ORDER_ACCEPTED")
        await visit.report(trouble, "去不成了")
        await visit.handle("CLOSE", "已联系家属")
    for action in ("warn", "dismiss"):
        await (await record_violation(supervisor, carer.id)).act(supervisor, action)

    payslip = await settle_early(company.admin, carer.id)

    assert amounts(payslip) == {("VISITS", None): 10_00, ("VIOLATIONS", None): -20_00, ("CAP", None): 18_00}
    assert payslip["lines"][1]["working"].startswith("应完成 2 次，完成 1 次")
    await carer.post(path_of(payslip, "dispute"), {"reason": "那天是车坏了"})
    await supervisor.submit(await supervisor.task_for(payslip["id"]), "grant", "情有可原", amount="2")
    assert (await worked_out(finance, payslip["id"]))["totalFen"] == 10_00
    assert await eventually(lambda: finance.task_for(payslip["id"]))


@pytest.mark.slow
async def test_a_branch_settles_only_its_own_carers_and_nobody_approves_their_own_pay(company, payroll):
    branch = {"orgId": (await company.admin.post("/api/organisations", {"name": "分站"}))["id"], "scope": "ORG"}
    local, both = (
        await company.hire("local", "FINANCE", **branch),
        await company.hire("both", "CARER", "FINANCE", **branch),
    )
    assert (await refusal(publish(local, FIRST))).status == 403
    await publish(company.admin, FIRST)
    await payroll.serve(1, FIRST)
    await payroll.serve(2, FIRST + timedelta(3), second_staff_id=UUID(both.id))

    [payslip_id] = (await local.post(f"{ROOT}/runs", {"month": str(FIRST)}))["payslipIds"]

    payslip = await worked_out(local, payslip_id)
    assert (payslip["staffId"], payslip["totalFen"]) == (both.id, 20_00)
    assert "您本人的绩效" in str(await refusal(both.submit(await payroll.task(both, payslip), "approve")))
    [other] = await payroll.run(FIRST)
    assert other["totalFen"] == 130_00
    for stranger, unseen in ((local, other), (payroll.carer, payslip)):
        assert (await stranger.request("GET", path_of(unseen))).status_code == 404
