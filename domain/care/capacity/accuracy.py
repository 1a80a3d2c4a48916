"""The stored forecasts of past days, against the visits that those days really had."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from uuid import UUID

from sqlmodel import col, select

from domain.care.capacity import survey
from domain.care.capacity.rules.demand import Area, Need, error_of
from domain.care.capacity.tables import Forecast
from domain.care.dates import DAY, whole_day
from domain.core.queries import among
from domain.core.transaction import Tx
from domain.core.values import Shape

LOOK_BACK_DAYS = 28
# How many days ahead the forecasts that are judged were made.
LEADS = (1, 7)


class PastDay(Shape):
    """In minutes, for one organisation."""

    day: date
    org_id: UUID
    forecast: int
    # The orders and plans alone.
    known: int
    actual: int


class ForecastError(Shape):
    days_ahead: int
    error: float | None
    error_without_extras: float | None
    days: list[PastDay]


@dataclass(frozen=True)
class Past:
    forecasts: Sequence[Forecast]
    # By day, each with its minutes.
    served: dict[date, list[tuple[Need, float]]]


async def past_of(tx: Tx, ground: survey.Ground, areas: Sequence[Area], first: date, last: date) -> Past:
    """Of these areas' whole organisations, since grids may have been redrawn meanwhile."""
    org_ids, travel = {area.org_id for area in areas}, (await tx.site()).capacity.travel_minutes
    query = select(Forecast).filter_by(tenant_id=tx.actor.tenant_id).where(among(Forecast.org_id, org_ids))
    query = query.where(col(Forecast.day).between(first, last), (col(Forecast.day) - col(Forecast.made_on)).in_(LEADS))
    forecasts = await tx.all(query.order_by(col(Forecast.made_on), col(Forecast.area_id), col(Forecast.skills)))
    days = sorted({each.day for each in forecasts})
    needs = await survey.ordered(tx, ground, days[0] - DAY, days[-1]) if days else []
    needs = sorted((need for need in needs if need.area.org_id in org_ids), key=lambda need: need.job.span)
    hours = {day: whole_day(day, ground.site.zone) for day in days}
    served = {day: [(n, spent) for n in needs if (spent := n.minutes_on(hours[day], travel))] for day in days}
    return Past(forecasts, served)


async def accuracy(tx: Tx, ground: survey.Ground, areas: Sequence[Area]) -> list[ForecastError]:
    today = await tx.today()
    past = await past_of(tx, ground, areas, today - DAY * LOOK_BACK_DAYS, today - DAY)
    return [_at(lead, past) for lead in LEADS]


def _at(lead: int, past: Past) -> ForecastError:
    expected: Counter[tuple[date, UUID]] = Counter()
    known: Counter[tuple[date, UUID]] = Counter()
    for each in (each for each in past.forecasts if each.day - each.made_on == DAY * lead):
        expected[each.day, each.org_id] += each.demand
        known[each.day, each.org_id] += each.ordered + each.planned
    days = [
        PastDay(
            day=day,
            org_id=org_id,
            forecast=minutes,
            known=known[day, org_id],
            actual=round(sum(spent for need, spent in past.served[day] if need.area.org_id == org_id)),
        )
        for (day, org_id), minutes in sorted(expected.items())
    ]
    return ForecastError(
        days_ahead=lead,
        error=error_of((each.forecast, each.actual) for each in days),
        error_without_extras=error_of((each.known, each.actual) for each in days),
        days=days,
    )
