"""What is kept about the people who are sent out, and about where they go."""

from collections.abc import Iterable
from datetime import time
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from domain.core.actor import SYSTEM, Role
from domain.core.lifecycle import NEW, STAY, Lifecycle, Move, Standing, register
from domain.core.values import Day, Input, Labelled, Moment, Name, Note
from domain.dispatch.rules.positions import OptionalPosition

# The roles whose holders are sent out, and so have a profile.
FIELD_ROLES = frozenset({Role.CARER, Role.REPAIRER})
EDITORS = SYSTEM | {Role.DISPATCHER, Role.ADMIN}
READERS = EDITORS | {Role.SUPERVISOR, Role.RECEPTIONIST, Role.ASSESSOR, Role.CARE_PLANNER, Role.FINANCE}
_OVERSEERS = EDITORS | {Role.SUPERVISOR}

WEEKDAYS = dict(enumerate(("周一", "周二", "周三", "周四", "周五", "周六", "周日"), 1))
LEVELS = dict(enumerate(("初级", "中级", "高级", "技师", "高级技师"), 1))


class Gender(Labelled):
    FEMALE = "FEMALE", "女"
    MALE = "MALE", "男"


class StaffState(Labelled):
    ACTIVE = "ACTIVE", "在岗", "good"
    DISABLED = "DISABLED", "停止派单"
    BLACKLISTED = "BLACKLISTED", "黑名单", "bad"


REGION = register("region", "服务区域", EDITORS)
SKILL = register("skill", "技能", EDITORS)
QUALIFICATION = register("qualification", "资质", EDITORS)
PROFILE = Lifecycle(
    "staff",
    "人员档案",
    [
        Move("create", "建档", NEW, StaffState.ACTIVE, EDITORS),
        Move("edit", "修改", tuple(StaffState), STAY, EDITORS),
        Move("disable", "停止派单", (StaffState.ACTIVE,), StaffState.DISABLED, EDITORS),
        Move("enable", "恢复派单", (StaffState.DISABLED,), StaffState.ACTIVE, EDITORS),
        Move("blacklist", "列入黑名单", (StaffState.ACTIVE, StaffState.DISABLED), StaffState.BLACKLISTED, _OVERSEERS),
        Move("pardon", "移出黑名单", (StaffState.BLACKLISTED,), StaffState.ACTIVE, {Role.SUPERVISOR, Role.ADMIN}),
    ],
)
LEAVE = Lifecycle(
    "leave",
    "请假",
    [
        Move("create", "登记", NEW, Standing.ACTIVE, EDITORS),
        Move("cancel", "销假", (Standing.ACTIVE,), Standing.DISABLED, EDITORS),
    ],
    final=[Standing.DISABLED],
)


def _on_the_local_clock(moment: time) -> time:
    if moment.tzinfo:
        raise ValueError("班次按本单位的时区计算，不能另带时区")
    return moment


Code = Annotated[str, StringConstraints(strip_whitespace=True, to_upper=True, pattern=r"^\s*[A-Za-z0-9_-]{1,32}\s*$")]
Codes = Annotated[list[Code], Field(max_length=200), AfterValidator(lambda codes: sorted(set(codes)))]
Clock = Annotated[time, AfterValidator(_on_the_local_clock)]


class Shift(Input):
    weekday: int = Field(ge=1, le=7, description="Monday is 1.")
    starts: Clock
    ends: Clock = Field(description="On the next day, unless it is after `starts`.")


def timetable(shifts: Iterable[Shift]) -> list[str]:
    """A line for each span of hours, with its days."""
    days: dict[tuple[time, time], set[int]] = {}
    for shift in shifts:
        days.setdefault((shift.starts, shift.ends), set()).add(shift.weekday)
    return [f"{_days(sorted(days[hours]))} {_hours(*hours)}" for hours in sorted(days)]


def _days(weekdays: list[int]) -> str:
    first, last = weekdays[0], weekdays[-1]
    if len(weekdays) == len(WEEKDAYS):
        return "每天"
    if len(weekdays) == last - first + 1 > 2:
        return f"{WEEKDAYS[first]}至{WEEKDAYS[last]}"
    return "、".join(WEEKDAYS[day] for day in weekdays)


def _hours(starts: time, ends: time) -> str:
    if starts == ends == time():
        return "全天"
    return f"{starts:%H:%M}–{'次日 ' if ends <= starts else ''}{ends:%H:%M}"


class Entry(Input):
    """A line of a dictionary. Other records hold its code, which therefore never changes."""

    code: Code
    name: Name


class NewRegion(Entry):
    parent_code: Code | None = None


class Renaming(Input):
    name: Name


class Terms(Input):
    gender: Gender
    region_codes: Codes = Field(default=[], description="Each includes the regions within it. Empty is everywhere.")
    shifts: list[Shift] = Field(min_length=1, max_length=28)
    max_daily_orders: int = Field(default=8, ge=1, le=100)
    base: OptionalPosition = Field(default=None, description="Where their day starts.")


class Certificate(Input):
    name: Name
    number: Name | None = None
    skills: Codes = Field(min_length=1)
    level: int = Field(default=1, ge=1, le=len(LEVELS))
    valid_from: Day
    valid_until: Day | None = Field(default=None, description="The last valid day. Null if it does not expire.")


class Absence(Input):
    starts_at: Moment = Field(description="A time with no zone is the site's local time.")
    ends_at: Moment
    reason: Note | None = None
