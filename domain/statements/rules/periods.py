"""Periods, their half-open windows, and when each falls due."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from domain.core.values import Labelled

_DAY = timedelta(days=1)


class Frequency(Labelled):
    DAILY = "DAILY", "日对账"
    MONTHLY = "MONTHLY", "月对账"


@dataclass(frozen=True)
class Window:
    """[start, end)"""

    start: datetime
    end: datetime

    def in_words(self, zone: ZoneInfo) -> str:
        first, last = self.start.astimezone(zone), (self.end - timedelta.resolution).astimezone(zone)
        return " 至 ".join(dict.fromkeys(f"{day:%Y-%m-%d}" for day in (first, last)))


@dataclass(frozen=True)
class Period:
    frequency: Frequency
    first_day: date

    @classmethod
    def containing(cls, frequency: Frequency, day: date) -> "Period":
        return cls(frequency, day.replace(day=1) if frequency is Frequency.MONTHLY else day)

    @property
    def name(self) -> str:
        return f"{self.first_day:%Y-%m}" if self.frequency is Frequency.MONTHLY else self.first_day.isoformat()

    @property
    def next(self) -> "Period":
        days = 31 if self.frequency is Frequency.MONTHLY else 1
        return Period.containing(self.frequency, self.first_day + days * _DAY)

    def window(self, zone: ZoneInfo) -> Window:
        return Window(*(datetime.combine(period.first_day, time(), zone) for period in (self, self.next)))

    def due_at(self, run_day: int, run_at: time, zone: ZoneInfo) -> datetime:
        """On that day of the next period, or on its last day if it has too few."""
        day = min(self.next.first_day + (run_day - 1) * _DAY, self.next.next.first_day - _DAY)
        return datetime.combine(day, run_at, zone)


def due_periods(period: Period, run_day: int, run_at: time, zone: ZoneInfo, now: datetime) -> Iterator[Period]:
    """`period` and those after it, as far as they are due."""
    while period.due_at(run_day, run_at, zone) <= now:
        yield period
        period = period.next
