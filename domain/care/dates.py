"""Local days and months."""

from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from domain.dispatch.rules.fitness import Span

MINUTE = timedelta(minutes=1)
DAY = timedelta(days=1)


def midnight(day: date, zone: ZoneInfo) -> datetime:
    return datetime.combine(day, time(), zone)


def whole_day(day: date, zone: ZoneInfo) -> Span:
    return Span(midnight(day, zone).astimezone(UTC), midnight(day + DAY, zone).astimezone(UTC))


def month_after(day: date) -> date:
    """Its first day."""
    return (day.replace(day=1) + timedelta(days=31)).replace(day=1)


def month_before(day: date) -> date:
    """Its first day."""
    return (day.replace(day=1) - DAY).replace(day=1)
