"""The nightly round. A sleeping workflow does not notice a raised look-ahead, so this wakes those that are behind."""

from collections.abc import Sequence
from datetime import date
from uuid import UUID

from sqlalchemy import func
from sqlmodel import col, select

from domain.care.plans import scheduling
from domain.care.plans.tables import Appointment, Course, Plan
from domain.core.schedules import ScheduledJob
from domain.core.transaction import Tx
from domain.core.workflows import Timetable


async def wake_those_behind(tx: Tx) -> int:
    behind = await _behind(tx)
    for plan, _ in behind:
        tx.wake(plan.owner, "visits_due")
    return len(behind)


async def _behind(tx: Tx) -> Sequence[tuple[Plan, int]]:
    """Each with the number of orders that it lacks."""
    due = scheduling.unmade(tx).where(col(Appointment.day) <= await scheduling.horizon(tx)).subquery()
    query = select(Plan, func.count()).join(due, due.c.plan_id == Plan.id).group_by(col(Plan.id))
    return (await tx.session.exec(query.order_by(col(Plan.number)))).all()


async def _timetables(tx: Tx) -> Sequence[Timetable]:
    if await tx.first(tx.select(Course)) is None:
        return []
    return [
        Timetable(name="visits-ahead", workflow_type="VisitsAhead", record_id=tx.actor.tenant_id, hour=0, minute=30)
    ]


async def _dry_run(tx: Tx, tenant_id: UUID, day: date) -> list[str]:
    return [f"方案 {plan.number}：生成 {orders} 张工单" for plan, orders in await _behind(tx)]


JOB = ScheduledJob(
    label="补齐未来工单",
    about="每份方案在零点自行生成工单，暂停这里不会让它停下。这里补齐仍然缺少的，例如调大提前天数之后。",
    outcome="补齐 {} 份方案",
    timetables=_timetables,
    dry_run=_dry_run,
    dated=False,
)
