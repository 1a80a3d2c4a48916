"""The visits that are known or expected, and where each of them counts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import NamedTuple
from uuid import UUID

from domain.care.dates import DAY, MINUTE
from domain.core.values import Labelled
from domain.dispatch.rules.fitness import Job, Site, Span


class Source(Labelled):
    ORDER = "ORDER", "已有工单", "active"
    PLAN = "PLAN", "方案待生成", "good"
    EXTRA = "EXTRA", "预计临时单", "waiting"


class Area(NamedTuple):
    """A grid or, under the organisation's own id, whatever lies in none of its grids."""

    id: UUID
    org_id: UUID
    name: str
    region_codes: Sequence[str] = ()


@dataclass(frozen=True)
class Need:
    """Its job's id, and its number, are those of the order or plan that it comes from."""

    source: Source
    number: str
    area: Area
    job: Job
    carers: int = 1
    likelihood: float = 1

    @property
    def skills(self) -> str:
        return "+".join(sorted(self.job.skills))

    def minutes_on(self, day: Span, travel: int) -> float:
        """Of carers' time. A visit that runs past midnight counts on both days, and its journey on the first."""
        span = self.job.span
        if not span.overlaps(day):
            return 0
        within = (min(span.ends_at, day.ends_at) - max(span.starts_at, day.starts_at)) / MINUTE
        return (within + travel * (span.starts_at >= day.starts_at)) * self.carers * self.likelihood


def area_of(org_id: UUID, region_code: str | None, areas: Sequence[Area], site: Site) -> Area:
    """The grid that names the client's region or, failing that, the nearest region around it."""
    own = [area for area in areas if area.org_id == org_id]
    outwards = reversed(site.regions.get(region_code, [region_code]) if region_code else [])
    named = (area for code in outwards for area in own if code in area.region_codes)
    return next(named, None) or next(area for area in own if area.id == org_id)


def still_to_come(
    past: Iterable[tuple[Need, datetime]], since: Mapping[UUID, date], days: Sequence[date], now: datetime, site: Site
) -> Iterator[Need]:
    """Extra visits that will yet be booked, from past ones and when those were booked.

    Each past visit stands for the same hour of the same weekday, divided by how many such weekdays there have been
    `since` its organisation's history begins. It counts only if it was booked at shorter notice than is now left, since
    one booked earlier would be among the orders already.
    """
    yesterday = site.day_of(now) - DAY
    for need, booked_at in past:
        then, first = site.day_of(need.job.span.starts_at), since[need.area.org_id]
        if not first <= then <= yesterday:
            continue
        weeks = (then - first).days // 7 + 1 + (yesterday - then).days // 7
        for day in (day for day in days if day.weekday() == then.weekday()):
            span = Span(*(moment.astimezone(site.zone) + (day - then) for moment in need.job.span))
            if need.job.span.starts_at - booked_at < span.starts_at - now:
                yield replace(need, source=Source.EXTRA, job=replace(need.job, span=span), likelihood=1 / weeks)


def error_of(pairs: Iterable[tuple[float, float]]) -> float | None:
    """Of (forecast, actual): all the misses over all that was needed. Misses in opposite directions do not cancel."""
    compared = list(pairs)
    needed = sum(actual for _, actual in compared)
    return sum(abs(forecast - actual) for forecast, actual in compared) / needed if needed else None
