"""The nightly job: settle the months that have ended, where that is switched on, and prepare last month's claims."""

from collections.abc import Sequence
from datetime import date, timedelta
from uuid import UUID

from sqlmodel import select

from domain.care.claims import claiming
from domain.care.dates import month_after, month_before
from domain.care.insurance.tables import Policy
from domain.care.settlements.generating import run_batch
from domain.care.settlements.queries import unsettled
from domain.care.settlements.rules.inputs import Batch
from domain.core.money import grouped
from domain.core.schedules import ScheduledJob
from domain.core.transaction import Tx
from domain.core.workflows import Timetable
from domain.people import flags


async def settle_some(tx: Tx, day: date | None) -> int:
    """One transaction's worth. Call it until it gives 0."""
    for batch, org_ids in await _batches(tx, await _no_later_than_today(tx, day)):
        if made := (await run_batch(tx, batch, org_ids)).settlements:
            return len(made)
    return 0


async def prepare_claims(tx: Tx, day: date | None) -> int:
    due = await claiming.due_on(tx, await _no_later_than_today(tx, day))
    return len([await claiming.prepare(tx, new) for new in due])


async def last_day_due(tx: Tx, day: date | None) -> date:
    """The end of the latest month that should have been settled by this day."""
    day = await _no_later_than_today(tx, day)
    is_time = day.day >= (await tx.site()).settlements.batch_day
    return (day.replace(day=1) if is_time else month_before(day)) - timedelta(1)


async def _dry_run(tx: Tx, _: UUID, day: date) -> Sequence[str]:
    """It settles as if the flag were on, since it is read before switching that on."""
    day, lines = await _no_later_than_today(tx, day), []
    for batch, org_ids in await _batches(tx, day, flagged_only=False):
        for org_id in org_ids:
            is_on = await flags.enabled(tx, flags.Flag.BATCH_SETTLEMENT, org_id)
            found = await run_batch(tx, batch.model_copy(update={"dry_run": True}), [org_id])
            lines += [
                f"{each.patient_name} {batch.period_start:%Y-%m}：{each.visits} 次服务，{grouped(each.total_fen)} 元，"
                f"其中长护险 {grouped(each.insurance_fen)} 元{'' if is_on else '（批量结算未开启，不会生成）'}"
                for each in found.settlements
            ]
    for new in await claiming.due_on(tx, day):
        lines.append(f"{(await tx.get(Policy, new.policy_id)).name}：生成 {new.month:%Y-%m} 的申报单")
    return lines


async def _batches(tx: Tx, day: date, *, flagged_only: bool = True) -> list[tuple[Batch, list[UUID]]]:
    """Oldest month first, each with the organisations to settle."""
    due = unsettled(tx, last=await last_day_due(tx, day)).subquery()
    found = (await tx.session.exec(select(due.c.org_id, due.c.service_date).distinct())).all()
    org_ids = [
        org_id
        for org_id in sorted({org_id for org_id, _ in found})
        if not flagged_only or await flags.enabled(tx, flags.Flag.BATCH_SETTLEMENT, org_id)
    ]
    months = sorted({served.replace(day=1) for org_id, served in found if org_id in org_ids})
    return [(Batch(period_start=month, period_end=month_after(month) - timedelta(1)), org_ids) for month in months]


async def _no_later_than_today(tx: Tx, day: date | None) -> date:
    return min(day or date.max, await tx.today())


async def _timetables(tx: Tx) -> Sequence[Timetable]:
    tenant_id = tx.actor.tenant_id
    return [Timetable(name="settlement-run", workflow_type="SettlementRun", record_id=tenant_id, hour=2, minute=10)]


JOB = ScheduledJob(
    label="批量结算与长护险申报",
    about="为已结束的月份生成结算单（须打开批量结算，否则提醒财务），并生成上月的长护险申报单。",
    outcome="生成 {} 张结算单或申报单",
    timetables=_timetables,
    dry_run=_dry_run,
    names_people=True,
)
