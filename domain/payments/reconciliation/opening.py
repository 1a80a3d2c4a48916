"""Starting a day's reconciliation, and getting its bill."""

from collections.abc import Sequence
from datetime import date, timedelta
from uuid import UUID

from domain.core.actor import Role
from domain.core.errors import Forbidden, Invalid, RuleBroken
from domain.core.lifecycle import Standing
from domain.core.schedules import ScheduledJob, as_of
from domain.core.transaction import Tx
from domain.core.workflows import Progress, Timetable
from domain.files.actions import register
from domain.files.tables import StoredFile
from domain.payments import merchants
from domain.payments.reconciliation import outcomes, records
from domain.payments.reconciliation.rules import days
from domain.payments.reconciliation.rules.bills import Bill
from domain.payments.tables.merchants import Merchant
from domain.payments.tables.reconciliations import Reconciliation


async def timetables(tx: Tx) -> Sequence[Timetable]:
    at, tenant_id = (await tx.site()).payments.reconcile_at, tx.actor.tenant_id
    name, workflow_type = "reconciliation-tick", "ReconciliationTick"
    return [Timetable(name=name, workflow_type=workflow_type, record_id=tenant_id, hour=at.hour, minute=at.minute)]


async def _dry_run(tx: Tx, _: UUID, day: date) -> list[str]:
    return [f"核对商户 {case.mchid} 在 {case.day} 的账单" for case in await open_due(tx, day)]


JOB = ScheduledJob("微信支付对账", "核对每一份已经出具、还没有核对过的日账单。", "开始核对 {} 天", timetables, _dry_run)


async def progress(tx: Tx, reconciliation_id: UUID) -> Progress:
    case = await tx.get(Reconciliation, reconciliation_id)
    number, finished = f"{case.mchid}/{case.day}", case.state in days.DONE
    return Progress(line="payments", number=number, state=case.state, finished=finished, deadline=case.look_at)


async def open_due(tx: Tx, run_day: date | None = None) -> list[Reconciliation]:
    """Every day whose bill is ready and still kept, so that an outage loses none.

    A merchant that was replaced has only the days on which we know of trades.
    """
    first, last = days.day_of(tx.now) - days.KEPT, days.latest_ready(await as_of(tx, run_day))
    span = [first + days.A_DAY * later for later in range((last - first).days + 1)]
    opened = []
    for found in sorted(await merchants.every(tx), key=lambda merchant: merchant.id):
        merchant = await tx.lock(Merchant, found.id)
        begun = await records.days_begun(tx, merchant.mchid, first)
        for day in (day for day in span if day not in begun):
            in_use = merchant.state is Standing.ACTIVE and day >= days.day_of(merchant.created_at)
            if in_use or await records.any_on(tx, merchant.mchid, day):
                opened.append(await _create(tx, merchant, day))
    return opened


async def run(tx: Tx, day: date, mchid: str | None) -> Reconciliation:
    """Reconcile a day now, for the first time or again."""
    merchant = await _merchant(tx, mchid)
    days.ensure_over(day, tx.now)
    case = await _find(tx, merchant, day)
    if case and (case.file_id or days.is_kept(day, tx.now)):
        return await (_fetch_again if days.is_kept(day, tx.now) else _compare_again)(tx, case)
    if not days.is_kept(day, tx.now):
        raise Invalid.field("day", "微信支付的接口只保留三个月的账单。请从商户平台下载这一天的账单，再上传")
    return await _create(tx, merchant, day)


async def retry(tx: Tx, case: Reconciliation) -> Reconciliation:
    """With a bill from where the last one came."""
    stored = case.file_id and (case.uploaded or not days.is_kept(case.day, tx.now))
    fetch = not stored or (case.state is days.DayState.BLOCKED and days.is_kept(case.day, tx.now))
    return await (_fetch_again if fetch else _compare_again)(tx, case)


async def upload(tx: Tx, file: StoredFile, bill: Bill, day: date | None) -> Reconciliation:
    """The merchant is the bill's own, and so is the day unless it is given."""
    merchant = await _merchant(tx, max(bill.merchants, default=None))
    if day is None and not bill.trades:
        raise Invalid.field("day", "账单里没有交易，请填写它的日期")
    day = day or days.day_of(bill.trades[len(bill.trades) // 2].at)
    days.ensure_over(day, tx.now)
    if why := days.unfit(bill, day, merchant.mchid):
        raise Invalid.field("file", why)
    case = await _find(tx, merchant, day) or await _create(tx, merchant, day)
    async with tx.act(Reconciliation, case.id, "upload", file.name):
        _take(case, (await register(tx, file)).id, uploaded=True)
    return case


async def receive(tx: Tx, reconciliation_id: UUID, file: StoredFile | None) -> None:
    note = "摘要与微信支付给出的一致" if file else "微信支付答复这一天没有交易"
    async with tx.act(Reconciliation, reconciliation_id, "receive", note) as case:
        if file:
            held = await tx.first(tx.select(StoredFile).filter_by(id=case.file_id, sha256=file.sha256))
            file = held or await register(tx, file)
        _take(case, file.id if file else None, uploaded=False)


async def postpone(tx: Tx, reconciliation_id: UUID, why: str) -> None:
    async with tx.act(Reconciliation, reconciliation_id, "postpone", why) as case:
        pause = timedelta(seconds=(await tx.site()).payments.bill_retry_seconds)
        case.failure, case.look_at = why, tx.now + pause
    if case.give_up_at and case.give_up_at <= tx.now:
        await outcomes.block(tx, case.id, f"多次尝试仍没有取得账单：{why}")


async def _merchant(tx: Tx, mchid: str | None) -> Merchant:
    tx.actor.require(Role.FINANCE)
    if not tx.actor.covers(tx.actor.tenant_id):
        raise Forbidden("账单是全单位的，须由总部的财务对账")
    merchant = await merchants.with_mchid(tx, mchid) if mchid else await merchants.active(tx)
    if merchant is None:
        raise RuleBroken(f"商户号 {mchid[:32]} 不是本单位的" if mchid else merchants.NOT_SET_UP)
    return await tx.system.lock(Merchant, merchant.id)


async def _find(tx: Tx, merchant: Merchant, day: date) -> Reconciliation | None:
    return await tx.first(tx.select(Reconciliation).filter_by(mchid=merchant.mchid, day=day))


async def _create(tx: Tx, merchant: Merchant, day: date) -> Reconciliation:
    case = Reconciliation(org_id=tx.actor.tenant_id, mchid=merchant.mchid, day=day)
    await _await_bill(tx, case)
    return await tx.create(case)


async def _fetch_again(tx: Tx, case: Reconciliation) -> Reconciliation:
    async with tx.act(Reconciliation, case.id, "rerun"):
        await _await_bill(tx, case)
    return case


async def _compare_again(tx: Tx, case: Reconciliation) -> Reconciliation:
    async with tx.act(Reconciliation, case.id, "recheck"):
        _take(case, case.file_id, uploaded=case.uploaded)
    return case


async def _await_bill(tx: Tx, case: Reconciliation) -> None:
    ready_at = days.start_of(case.day + days.A_DAY) + days.READY_AFTER
    patience = timedelta(seconds=(await tx.site()).payments.bill_patience_seconds)
    case.failure, case.look_at, case.give_up_at = None, tx.now, max(tx.now, ready_at) + patience


def _take(case: Reconciliation, file_id: UUID | None, *, uploaded: bool) -> None:
    case.file_id, case.uploaded, case.asked = file_id, uploaded, False
    case.failure = case.look_at = case.give_up_at = None
