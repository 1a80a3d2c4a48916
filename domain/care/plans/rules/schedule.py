"""From weekly slots to dated visits. Days and weekdays are local; public holidays are served like any other day."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from itertools import combinations
from typing import NamedTuple, Protocol
from zoneinfo import ZoneInfo

from domain.care.dates import DAY
from domain.care.plans.rules.lifecycles import PlanState
from domain.care.plans.rules.terms import WEEKDAYS, Terms, Window
from domain.core.errors import Problem

LONGEST_TERM_DAYS = 731
_WEEK_SECONDS = 7 * 86400


class Occurrence(NamedTuple):
    day: date
    slot: int
    starts_at: datetime
    ends_at: datetime


class Away(Protocol):
    starts_on: date
    ends_on: date | None


def occurrences(slots: Sequence[Window], first: date, last: date, zone: ZoneInfo) -> Iterator[Occurrence]:
    """In the order in which they start."""
    by_start = sorted(enumerate(slots, 1), key=lambda numbered: numbered[1].starts_at)
    for day in (first + DAY * offset for offset in range((last - first).days + 1)):
        for number, slot in by_start:
            if day.isoweekday() in slot.weekdays:
                ends = datetime.combine(day + DAY if slot.ends_at < slot.starts_at else day, slot.ends_at, zone)
                yield Occurrence(day, number, datetime.combine(day, slot.starts_at, zone), ends)


def first_day(starts_on: date, today: date, *, replacing: bool) -> date:
    """Nothing is served in arrears, and a day is never shared: today's visits stay with the version that has them."""
    return max(starts_on, today + DAY if replacing else today)


def is_away(day: date, pauses: Iterable[Away]) -> bool:
    return any(pause.starts_on <= day <= (pause.ends_on or date.max) for pause in pauses)


def overlap(one: Away, other: Away) -> bool:
    return one.starts_on <= (other.ends_on or date.max) and other.starts_on <= (one.ends_on or date.max)


def running_state(today: date, pauses: Iterable[Away]) -> PlanState:
    return PlanState.PAUSED if is_away(today, pauses) else PlanState.EFFECTIVE


def next_turn(state: PlanState, last_day: date, today: date, pauses: Sequence[Away]) -> date:
    """The day at whose start a running plan is next to pause, resume or end. Today, if that is overdue."""
    if state is not running_state(today, pauses):
        return today
    edges = [pause.starts_on for pause in pauses] + [pause.ends_on + DAY for pause in pauses if pause.ends_on]
    return min([max(last_day + DAY, today), *(edge for edge in edges if edge > today)])


def renewal_day(last_day: date, today: date, notice_days: int) -> date:
    """A plan that is shorter than the notice is not asked about the moment it is signed, but on its last day."""
    notice = last_day - DAY * notice_days
    return notice if notice > today else last_day


def suggested_term(
    today: date, served_until: date | None, notice_days: int, grade_until: date | None
) -> tuple[date, date]:
    """For a new version: the rest of the running term or, near its end, another year, while the grade holds."""
    if served_until and served_until > today + DAY * notice_days:
        return today + DAY, served_until
    first = max(today, served_until or today) + DAY
    last = first + DAY * 364
    return first, grade_until if grade_until and first <= grade_until < last else last


def problems_with(terms: Terms, today: date) -> list[Problem]:
    problems = [*_slot_problems(terms.slots)]
    first = max(terms.starts_on, today)
    if terms.ends_on < terms.starts_on:
        problems.append(Problem("endsOn", "结束日期不能早于开始日期"))
    elif terms.ends_on < today:
        problems.append(Problem("endsOn", "这个日期已经过去了"))
    elif (terms.ends_on - first).days >= LONGEST_TERM_DAYS:
        problems.append(Problem("endsOn", "一份方案最长两年，到期前可以续签"))
    elif not any(occurrences(terms.slots, first, terms.ends_on, ZoneInfo("UTC"))):
        problems.append(Problem("endsOn", "这段日期里没有一天是所选的星期"))
    return problems


def _slot_problems(slots: Sequence[Window]) -> Iterator[Problem]:
    for index, slot in enumerate(slots):
        if slot.starts_at == slot.ends_at:
            yield Problem(f"slots[{index}].endsAt", "结束时间不能与开始时间相同")
    for (before, one), (index, other) in combinations(enumerate(slots), 2):
        if day := next((day for day in other.weekdays if _clashes(one, other, day)), None):
            yield Problem(f"slots[{index}].startsAt", f"周{WEEKDAYS[day]}与第 {before + 1} 个时段重叠")


def _clashes(one: Window, other: Window, others_day: int) -> bool:
    """The week is a circle: Sunday's night runs into Monday's morning."""
    start, length = _span(other, others_day)
    return any(
        (start - begins) % _WEEK_SECONDS < lasts or (begins - start) % _WEEK_SECONDS < length
        for begins, lasts in (_span(one, day) for day in one.weekdays)
    )


def _span(slot: Window, weekday: int) -> tuple[int, int]:
    start, end = (clock.hour * 3600 + clock.minute * 60 + clock.second for clock in (slot.starts_at, slot.ends_at))
    return weekday * 86400 + start, (end - start) % 86400
