"""Learning afresh from the days before today."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any
from uuid import UUID

from sqlmodel import col

from config.site import Eta
from domain.care.eta import queries
from domain.care.eta.tables import EtaModel
from domain.care.plans.tables import Course
from domain.care.visits.rules.lifecycles import OrderState
from domain.care.visits.tables import WorkOrder
from domain.core.actor import Role
from domain.core.schedules import ScheduledJob
from domain.core.transaction import Tx
from domain.core.workflows import Timetable
from domain.dispatch.eta.rules.following import Travel
from domain.dispatch.eta.rules.learning import FEWEST, Days, Lesson, learn

MOST_VISITS = 30_000


@dataclass(frozen=True)
class History:
    """All that learning needs. It takes seconds, and no transaction need stay open for them."""

    until: date
    days: Days
    travel: Travel
    settings: Eta

    async def lesson(self) -> Lesson:
        return await asyncio.to_thread(learn, self.days, self.travel, self.settings)


async def relearn(tx: Tx) -> EtaModel:
    past = await history(tx)
    return await keep(tx, past.until, await past.lesson())


async def history(tx: Tx) -> History:
    tx.actor.require(Role.SYSTEM, Role.ADMIN)
    site, today = await tx.site(), await tx.today()
    midnight = await tx.moment(datetime.combine(today, time()))
    finished = await queries.stops(
        tx,
        WorkOrder.in_state(OrderState.COMPLETED),
        col(WorkOrder.starts_at) >= midnight - timedelta(site.eta.learning_days),
        col(WorkOrder.starts_at) < midnight,
        col(WorkOrder.finished_at) >= col(WorkOrder.checked_in_at),
        most=MOST_VISITS,
    )
    days = defaultdict(list)
    for stop in finished:
        days[datetime.fromtimestamp(stop.starts * 60, site.calendar.zone).date()].append(stop)
    return History(today, days, await queries.travel(tx), site.eta)


async def keep(tx: Tx, learnt_on: date, lesson: Lesson) -> EtaModel:
    await tx.lock_name(f"eta/{tx.actor.tenant_id}")
    values: dict[str, Any] = {
        "learnt_on": learnt_on,
        "sample_size": lesson.visits,
        "learnt": lesson.model,
        "trial": lesson.trial,
    }
    if stored := await queries.stored_model(tx):
        async with tx.system.act(EtaModel, stored.id, "relearn") as row:
            row.sqlmodel_update(values)
        return row
    return await tx.system.create(EtaModel(org_id=tx.actor.tenant_id, **values))


async def _timetables(tx: Tx) -> Sequence[Timetable]:
    if await tx.first(tx.select(Course)) is None:
        return []
    return [Timetable(name="eta-learning", workflow_type="EtaLearning", record_id=tx.actor.tenant_id, hour=3, minute=0)]


async def _dry_run(tx: Tx, tenant_id: UUID, day: date) -> list[str]:
    stored = await relearn(tx)
    if stored.trial is None:
        return [f"只有 {stored.sample_size} 次上门可学。学习和检验各需至少 {FEWEST} 次，仍按计划时间估计。"]
    return [
        f"{name}：计划差 {score.planned} 分钟，学习后差 {score.learnt} 分钟，{'采用' if score.used else '不采用'}。"
        for name, score in (("到达", stored.trial.arrival), ("完成", stored.trial.finish))
    ]


JOB = ScheduledJob(
    label="预计时间学习",
    about="从已完成的上门学习到达和完成的时间，并用没有学过的上门检验。比计划时间准才采用。",
    outcome="学习 {} 次上门",
    timetables=_timetables,
    dry_run=_dry_run,
    dated=False,
)
