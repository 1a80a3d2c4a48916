"""Periods, their half-open windows, and when each falls due."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from domain.core.values import Labelled

_DAY = timedelta(days=1)
_MIDNIGHT = time()


class Frequency(Labelled):
    DAILY = "DAILY", "日对账"
    MONTHLY = "MONTHLY", "月对账"


class DailyWindow(Labelled):
    """The last two differ only in where a series begins, since every later window starts where the last one ended."""

    YESTERDAY = "YESTERDAY", "昨天全天"
    TODAY = "TODAY", "今天 0 点至出账时间，余下的列入次日"
    ROLLING = "ROLLING", "昨天出账时间至今天出账时间"


@dataclass(frozen=True)
class Window:
    """[start, end)"""

    start: datetime
    end: datetime

    def last_day(self, zone: ZoneInfo) -> date:
        return (self.end.astimezone(UTC) - timedelta.resolution).astimezone(zone).date()

    def in_words(self, zone: ZoneInfo) -> str:
        """Whole days by their dates, and anything else to the minute."""
        start, end = self.start.astimezone(zone), self.end.astimezone(zone)
        if start.time() == end.time() == _MIDNIGHT:
            return " 至 ".join(dict.fromkeys(day.isoformat() for day in (start.date(), self.last_day(zone))))
        until = f"{self.last_day(zone)} 24:00" if end.time() == _MIDNIGHT else f"{end:%Y-%m-%d %H:%M}"
        return f"{start:%Y-%m-%d %H:%M} 至 {until}"


@dataclass(frozen=True)
class Period:
    """The day or month in which a window ends. It names a cycle."""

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
        """The whole calendar day or month. A strategy's own windows come from `coming`."""
        return Window(*(datetime.combine(period.first_day, _MIDNIGHT, zone) for period in (self, self.next)))


@dataclass(frozen=True)
class Run:
    period: Period
    window: Window
    due_at: datetime


@dataclass(frozen=True)
class Timing:
    """A strategy's clock. A monthly one ignores `daily_window`, and a daily one `run_day`."""

    zone: ZoneInfo
    run_at: time
    run_day: int = 1
    daily_window: DailyWindow = DailyWindow.YESTERDAY

    def usual_run(self, period: Period) -> Run:
        """As it would be if it were the first of its series."""
        day, following = period.first_day, period.next
        # A cut-off of 00:00 is the midnight that ends the day.
        cuts_off = self.daily_window is not DailyWindow.YESTERDAY and self.run_at != _MIDNIGHT
        if period.frequency is Frequency.DAILY and cuts_off:
            rolls = self.daily_window is DailyWindow.ROLLING
            start, end = self._at(day - _DAY, self.run_at) if rolls else self._at(day), self._at(day, self.run_at)
            return Run(period, Window(start, end), end)
        due_on = min(following.first_day + (self.run_day - 1) * _DAY, following.next.first_day - _DAY)
        return Run(period, Window(self._at(day), self._at(following.first_day)), self._at(due_on, self.run_at))

    def next_tick(self, now: datetime) -> datetime:
        """When the Schedule next fires, which is when an overdue period is made unless the clerk makes it sooner."""
        today = now.astimezone(self.zone).date()
        return tick if (tick := self._at(today, self.run_at)) > now else self._at(today + _DAY, self.run_at)

    def _at(self, day: date, clock: time = _MIDNIGHT) -> datetime:
        # In UTC, because two times of one zone are compared by the wall clock.
        return datetime.combine(day, clock, self.zone).astimezone(UTC)


def coming(timing: Timing, period: Period, start: datetime | None = None) -> Iterator[Run]:
    """The runs from `period` on, without end. `start` is where the series has got to, if it has begun.

    Each window starts where the last one ended, so an edit of the timing lengthens or shortens one window.
    """
    while True:
        usual = timing.usual_run(period)
        start = start or usual.window.start
        # After a change of time zone, a whole period may lie within the last window.
        if start < usual.window.end:
            yield Run(period, Window(start, usual.window.end), usual.due_at)
            start = usual.window.end
        period = period.next


def merged(runs: list[Run]) -> Run:
    """Consecutive runs as one, which is named after the last."""
    return Run(runs[-1].period, Window(runs[0].window.start, runs[-1].window.end), runs[-1].due_at)
