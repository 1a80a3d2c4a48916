"""Working time: office hours on China's working days, with a site's own exceptions."""

from datetime import UTC, date, datetime, timedelta
from functools import cache

import holidays

from config.site import Calendar


def is_working_day(day: date, calendar: Calendar) -> bool:
    if day in calendar.extra_workdays:
        return True
    return day not in calendar.extra_holidays and _public_holidays().is_working_day(day)


def after_working(start: datetime, span: timedelta, calendar: Calendar) -> datetime:
    """The moment at which `span` of working time has passed since `start`."""
    if calendar.always_open:
        return start + span
    day = start.astimezone(calendar.zone).date()
    while True:
        if is_working_day(day, calendar):
            opens = max(start, datetime.combine(day, calendar.opens_at, calendar.zone)).astimezone(UTC)
            left_today = datetime.combine(day, calendar.closes_at, calendar.zone) - opens
            if span <= left_today:
                return opens + span
            span -= max(left_today, timedelta())
        day += timedelta(days=1)


@cache
def _public_holidays() -> holidays.HolidayBase:
    return holidays.country_holidays("CN")
