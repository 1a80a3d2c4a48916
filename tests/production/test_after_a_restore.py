"""What a restored site holds and then doubts, tried on a tenant that is only marked as restored."""

import asyncio
from datetime import UTC, datetime

import pytest
from sqlmodel import col, update

from domain.core.restores import Restore
from domain.core.tables import Tenant
from domain.notifications.tables import TaskCard
from domain.payments.rules.parties import Parts
from domain.procurement.platforms.tables import Run
from sandbox.client import eventually
from sandbox.control import Fault
from sandbox.demo.statements import API, Desk
from tests.pages.samples import as_system
from tests.payments.sharing import Payroll
from tests.production.holds import heard, lines_of, refusal_of, tell, unsent_messages, until_held
from tests.statements.samples import ledger
from tests.statements.sends import DAY, arrivals, task_about, until
from tests.support.procurement import Office
from tests.support.yingdao import Robots, work_of
from workers import hold

pytestmark = pytest.mark.slow

MERCHANTS = "/api/payments/merchants"


async def mark_restored(services, company, *, held=False):
    now = datetime.now(UTC)
    restore = Restore(backup_at=now, restored_at=now, released_at=None if held else now)
    async with await as_system(services, company) as tx:
        await tx.session.exec(update(Tenant).where(col(Tenant.id) == tx.actor.tenant_id).values(restore=restore))


async def test_a_statement_that_waited_to_be_sent_goes_only_when_the_clerk_says_so(company, services):
    desk = await Desk.open(company)
    await company.connect_wecom("north")
    await desk.import_ledger(ledger(f"A,S1,{DAY},sale,10"))
    (cycle,) = await desk.run_now(await desk.add_strategy(fileFormat="NONE"))
    task = await task_about(desk, cycle["id"])
    (statement,) = (result["statement"]["id"] for result in (await desk.results(cycle)).values())
    await desk.clerk.post(f"{API}/{statement}/uncheck")
    await desk.add_target("A", "north")
    await desk.clerk.submit(task, "retry")
    await until(desk, statement, "HELD")
    await mark_restored(services, company)

    await desk.clerk.post(f"{API}/{statement}/check")

    *_, doubted = await until(desk, statement, "FAILED")
    assert "从备份恢复过" in doubted["results"][0]["failure"]
    assert not await arrivals(company)
    await desk.clerk.post(f"{API}/sends/{doubted['id']}/resend")
    await until(desk, statement, "SENT_TO_STAFF")
    assert await arrivals(company) == {("north", "text"): 1}


async def test_keys_that_are_refused_send_a_payout_to_finance_unless_their_merchant_had_been_replaced(
    company, services
):
    old = await company.connect_wechatpay()
    (replaced,) = await company.admin.get(MERCHANTS)
    await company.admin.post(f"{MERCHANTS}/{replaced['id']}/disable")
    desk = await Payroll.open(services, company)
    worker = await desk.payee()
    await mark_restored(services, company)
    refused = {"code": "SIGN_ERROR", "status": 401, "times": 99}

    async with company.sandbox.fault(old.fault("query_transfer", **refused)):
        await desk.payout(await desk.job(Parts(labour=100_00), worker), "EARNINGS", "CONFIRMING")
    await desk.merchant.confirm()
    async with company.sandbox.fault(desk.merchant.fault("query_transfer", **refused)):
        doubted = await desk.payout(await desk.job(Parts(labour=50_00), worker), "EARNINGS", "WITH_FINANCE")

    assert await old.request_count("query_transfer")
    assert "可能已经付过" in doubted["trouble"]
    assert len(await desk.transfers(worker)) == 1


async def workflows_of(services, company, table, count):
    async def owing_work():
        async with await as_system(services, company) as tx:
            found = await tx.all(tx.select(table).where(table.owes_work()))
        return len(found) == count and [each.owner.workflow_id for each in found]

    return await eventually(owing_work, f"{count} of {table.__name__}")


@pytest.mark.usefixtures("robots_dismissed")
async def test_yingdao_runs_and_cards_wait_for_the_release_and_no_run_then_writes_before_a_search(
    company, services, stack
):
    await company.connect_wecom("wu")
    await company.configure(procurement={"retryMinutes": 0.01})
    office = await Office.open(company)
    robots = await Robots.connect(office, robots=3)
    running = await office.job_for_bots()
    write = await robots.next_job()

    async def is_followed():
        return (await office.job(running))["attempts"][0]["runId"]

    await eventually(is_followed, "the start to be recorded")
    key = robots.vendor.enterprise.access_key_id
    async with company.sandbox.fault(Fault(system="yingdao", operation="upload", corp_id=key, status=503, times=999)):
        starting = await office.job_for_bots()
        await company.hire("wu", "PLANNER", wecomMember="wu")
        review = await office.review_task()
        await eventually(lambda: heard(company, "wu", review["id"]), "the card")

        async def all_are_sent():
            return not await unsent_messages(company)

        await eventually(all_are_sent, "the send to be recorded")
        runs = await workflows_of(services, company, Run, 2)
        await mark_restored(services, company, held=True)
        await until_held(company, *runs)

    await robots.finish(write)
    await office.confirm(review)
    await until_held(company, *await workflows_of(services, company, TaskCard, 1))
    assert not await heard(company, "wu", "【已处理】")
    assert (len(await robots.vendor.jobs()), (await office.job(running))["documents"]) == (1, {})

    await lines_of("release", "--home", stack.settings.home, "--unreconciled")

    works = [work_of(await robots.next_job()) for _ in range(3)]
    assert {work["jobId"]: (work["nodeCode"], work["purpose"]) for work in works} == {
        running: ("REBATE_HEADER", "VERIFY"),
        starting: ("CONTRACT_ENTRY", "VERIFY"),
        review["caseId"]: ("CONTRACT_ENTRY", "VERIFY"),
    }
    await eventually(lambda: heard(company, "wu", "【已处理】"), "the card to be updated")
    assert len(await heard(company, "wu", review["id"])) == 1


async def test_a_release_without_reconciling_withholds_what_it_is_told_to_and_forgets_no_latecomer(
    company, services, stack, monkeypatch
):
    await company.connect_wecom("quality")
    await company.hire("quality", "QUALITY", wecomMember="quality")
    desk, home = await Payroll.open(services, company), ("--home", stack.settings.home)
    _, payment = await desk.paid()
    await mark_restored(services, company, held=True)
    refund_id = await desk.approved(payment, amount=20_00)
    await tell(desk, "不再发的消息")
    await until_held(company, f"refund/{refund_id}", *await unsent_messages(company))

    async with company.sandbox.fault(desk.merchant.fault("query_refund", code="SIGN_ERROR", status=401, times=99)):
        *items, _ = await lines_of("reconcile", *home, exit_code=1)
    assert [item["fate"] for item in items if item["id"] == refund_id] == ["unchecked", "will_be_sent"]
    assert "reconcile` first" in await refusal_of("release", *home)

    async def come_late():
        await tell(desk, "放行那一刻的消息")
        await until_held(company, *await unsent_messages(company))

    async def open_cases_and_then_another(tx):
        """Between the release's look at the open cases and its commit."""
        monkeypatch.undo()
        owners = await hold.open_cases(tx)
        await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(come_late(), loop))
        return owners

    loop = asyncio.get_running_loop()
    monkeypatch.setattr(hold, "open_cases", open_cases_and_then_another)
    [released] = await lines_of("release", *home, "--unreconciled", "--withhold", refund_id, "--withhold-messages")

    assert released["withheld"] == 2
    await eventually(lambda: heard(company, "quality", "放行那一刻的消息"), "the latecomer to be woken")
    [withheld] = (await company.admin.get("/api/deliveries", status="UNKNOWN"))["items"]
    assert (withheld["title"], await heard(company, "quality", "不再发的消息")) == ("不再发的消息", [])
    task = await desk.task(refund_id)
    assert ("可能已经付过" in task["reason"], "钱没有退出" in str(task)) == (True, False)
    assert await desk.at_wechat(payment) == []
    await desk.answer(refund_id, "retry")
    await desk.reaches(refund_id, "REFUNDED")
    assert await desk.at_wechat(payment) == [(20_00, "SUCCESS")]
