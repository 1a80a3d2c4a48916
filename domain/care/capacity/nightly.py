"""The nightly round: keep what is expected of the coming days, and warn of their shortfalls."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any
from uuid import UUID

from sqlalchemy import delete
from sqlmodel import col, select

from domain.care.capacity import alerts, survey
from domain.care.capacity.rules.balance import Figures
from domain.care.capacity.rules.lifecycles import Gap
from domain.care.capacity.tables import Alert, Forecast, Grid
from domain.care.dates import DAY
from domain.care.plans.tables import Course
from domain.core.schedules import ScheduledJob
from domain.core.transaction import Tx
from domain.core.workflows import Timetable

KEPT_DAYS = 400


@dataclass(frozen=True)
class Findings:
    night: date
    forecasts: Sequence[Forecast]
    # By organisation.
    gaps: dict[UUID, list[Gap]]


async def look_ahead(tx: Tx) -> Findings:
    """It only reads. Give it a snapshot, or a visit that becomes an order meanwhile could be missed."""
    ground, night = await survey.ground_of(tx), await tx.today()
    forecasts: list[Forecast] = []
    gaps: dict[UUID, list[Gap]] = {org_id: [] for org_id in ground.reach}
    # Expecting nothing of a day is a forecast too, and can be wrong.
    nothing = {(area, ""): Figures([]) for area in ground.areas if area.id == area.org_id}
    for balance in await survey.balances(tx, ground, await survey.days_ahead(tx)):
        for (area, skills), cell in (nothing | Figures(balance.lines).cells()).items():
            where: dict[str, Any] = {"day": balance.day, "area_id": area.id, "skills": skills}
            made: dict[str, Any] = {
                "tenant_id": tx.actor.tenant_id,
                "org_id": area.org_id,
                "made_on": night,
                **cell.sums,
            }
            forecasts.append(Forecast(**made, **where))
            if cell.short:
                caption = f"{area.name} · {ground.skills_named(skills)}"
                gaps[area.org_id].append(Gap(caption=caption, minutes=cell.short, **where))
    return Findings(night, forecasts, gaps)


async def record(tx: Tx, findings: Findings) -> list[Alert]:
    """A night's first figures stay. A later run that day only reviews the alerts."""
    await tx.lock_name(f"capacity/{tx.actor.tenant_id}")
    own = col(Forecast.tenant_id) == tx.actor.tenant_id
    if await tx.first(select(Forecast).where(own).filter_by(made_on=findings.night)) is None:
        tx.session.add_all(findings.forecasts)
        await tx.session.exec(delete(Forecast).where(own, col(Forecast.day) < findings.night - DAY * KEPT_DAYS))
    return [alert for org_id, gaps in findings.gaps.items() if (alert := await alerts.review(tx, org_id, gaps))]


async def _timetables(tx: Tx) -> Sequence[Timetable]:
    if await tx.first(tx.select(Course)) is None and await tx.first(tx.select(Grid)) is None:
        return []
    return [Timetable(name="capacity", workflow_type="CapacityRound", record_id=tx.actor.tenant_id, hour=1, minute=30)]


async def _dry_run(tx: Tx, tenant_id: UUID, day: date) -> list[str]:
    return [f"预警：{alerts.summary(alert.gaps)}" for alert in await record(tx, await look_ahead(tx))]


JOB = ScheduledJob(
    label="运力预测",
    about="保存未来各天的需求和运力；发现新的缺口时给调度员一条待办，缺口消除后撤回。",
    outcome="发出 {} 条预警",
    timetables=_timetables,
    dry_run=_dry_run,
    dated=False,
)
