"""Where things go on a day's timeline."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import pairwise
from typing import NamedTuple, Self
from zoneinfo import ZoneInfo

from domain.care.dates import MINUTE, whole_day
from domain.dispatch.rules.fitness import Booking, Site, Span

_HOUR = timedelta(hours=1)
_ALWAYS_SHOWN = (time(8), time(18))
_STEPS = [timedelta(minutes=minutes) for minutes in (5, 10, 15, 30, 60)]
_MOST_STEPS = 24


class Extent(NamedTuple):
    """In per cent of the timeline's width."""

    left: float
    width: float


class Journey(NamedTuple):
    span: Span
    minutes: int
    # The gap between the two jobs is shorter than the way.
    tight: bool


@dataclass(frozen=True)
class Axis:
    span: Span

    @classmethod
    def showing(cls, day: date, zone: ZoneInfo, spans: Iterable[Span]) -> Self:
        """Office hours, widened by whole hours to hold as much of each span as falls on the day."""
        opens, closes = (datetime.combine(day, clock, zone) for clock in _ALWAYS_SHOWN)
        midnight, next_midnight = whole_day(day, zone)
        moments = [opens, closes, *(moment for span in spans for moment in span)]
        first = midnight + (min(moments) - midnight) // _HOUR * _HOUR
        last = next_midnight - (next_midnight - max(moments)) // _HOUR * _HOUR
        return cls(Span(max(first, midnight), min(last, next_midnight)))

    @property
    def hours(self) -> list[datetime]:
        begins, ends = self.span
        return [begins + hour * _HOUR for hour in range((ends - begins) // _HOUR)]

    def at(self, moment: datetime) -> float:
        begins, ends = self.span
        return round(100 * min(1, max(0, (moment - begins) / (ends - begins))), 2)

    def extent(self, span: Span) -> Extent:
        left = self.at(span.starts_at)
        return Extent(left, round(self.at(span.ends_at) - left, 2))


def rows_for(spans: Sequence[Span]) -> list[int]:
    """The first row in which each hides no other. The spans are in order of their starts."""
    free_from: list[datetime] = []
    rows = []
    for span in spans:
        row = next((at for at, moment in enumerate(free_from) if moment <= span.starts_at), len(free_from))
        free_from[row : row + 1] = [span.ends_at]
        rows.append(row)
    return rows


def journeys(bookings: Iterable[Booking], site: Site) -> Iterator[Journey]:
    """Each is drawn as late as it can be made, and cut to the gap that there is."""
    for before, after in pairwise(sorted(bookings, key=lambda booking: booking.span)):
        free, due = before.span.ends_at, after.span.starts_at
        if way := site.travel(before.position, after.position):
            span = Span(min(due, max(free, due - way)), due)
            yield Journey(span, way // MINUTE, due - free < way and not before.finished)


def starts_to_offer(present: datetime, earliest: datetime, latest: datetime, now: datetime) -> list[datetime]:
    """The present start, and round times to come in the window. A wider window gets coarser steps."""
    step = next((each for each in _STEPS if latest - earliest <= each * _MOST_STEPS), _STEPS[-1])
    hour = earliest.replace(minute=0, second=0, microsecond=0)
    steps = (hour + count * step for count in range((latest - hour) // step + 1))
    return sorted({present, *(each for each in (earliest, *steps, latest) if earliest <= each and now < each)})
