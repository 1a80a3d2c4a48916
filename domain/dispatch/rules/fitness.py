"""The hard rules: why someone may not be sent on a job. What is not known is never assumed in their favour."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from itertools import chain
from typing import NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

from config.site import Dispatch
from domain.core.values import Labelled
from domain.dispatch.rules.positions import Position, metres_between
from domain.dispatch.rules.roster import Certificate, Gender, Shift, StaffState, Terms
from domain.people.rules import UserState


class Rule(Labelled):
    ACCOUNT = "ACCOUNT", "账号"
    ACTIVATION = "ACTIVATION", "激活"
    PROFILE = "PROFILE", "档案"
    STANDING = "STANDING", "在岗状态"
    FROZEN = "FROZEN", "风控冻结"
    BARRED = "BARRED", "勿派名单"
    GENDER = "GENDER", "性别"
    REGION = "REGION", "区域"
    SKILL = "SKILL", "资质"
    SHIFT = "SHIFT", "班次"
    LEAVE = "LEAVE", "请假"
    CLASH = "CLASH", "时间冲突"
    TRAVEL = "TRAVEL", "路程"
    LOAD = "LOAD", "每日上限"


# These hold only when work is handed out. They take nothing away from someone who already has it.
ON_ASSIGNMENT_ONLY = frozenset({Rule.ACTIVATION, Rule.FROZEN, Rule.CLASH, Rule.TRAVEL, Rule.LOAD})
TIME_FOR_ANY_JOURNEY = timedelta(hours=6)


class Obstacle(NamedTuple):
    rule: Rule
    reason: str


class Span(NamedTuple):
    starts_at: datetime
    ends_at: datetime

    def overlaps(self, other: "Span") -> bool:
        return self.starts_at < other.ends_at and other.starts_at < self.ends_at


@dataclass(frozen=True)
class Job:
    id: UUID
    span: Span
    position: Position | None = None
    region_code: str | None = None
    skills: Set[str] = frozenset()
    gender: Gender | None = None
    # Those whom the customer does not want.
    barred: Set[UUID] = frozenset()
    # Those who work for its organisation. None is everyone.
    within_reach: Set[UUID] | None = None
    # Those who get no new work of its kind until a suspicion is cleared.
    frozen: Set[UUID] = frozenset()

    def starting_at(self, moment: datetime) -> "Job":
        return replace(self, span=Span(moment, moment + (self.span.ends_at - self.span.starts_at)))


@dataclass(frozen=True)
class Booking:
    """A job that someone already has. Once finished, it only counts towards the day's limit."""

    job_id: UUID
    span: Span
    position: Position | None = None
    finished: bool = False


@dataclass(frozen=True)
class Person:
    id: UUID
    name: str
    account: UserState
    # Both are None for someone with no profile.
    standing: StaffState | None
    terms: Terms | None
    certificates: Sequence[Certificate] = ()
    leave: Sequence[Span] = ()
    bookings: Sequence[Booking] = ()


@dataclass(frozen=True)
class Site:
    zone: ZoneInfo
    settings: Dispatch
    # By code: a skill's name; a region's code with those of the regions around it.
    skills: Mapping[str, str] = field(default_factory=dict)
    regions: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @cached_property
    def weights(self) -> dict[str, float]:
        """By factor. They add up to 100."""
        given = self.settings.weights
        return {factor: 100 * weight / sum(given.values()) for factor, weight in given.items()}

    def day_of(self, moment: datetime) -> date:
        return moment.astimezone(self.zone).date()

    def travel(self, start: Position | None, end: Position | None) -> timedelta:
        if start is None or end is None:
            return timedelta(minutes=self.settings.unknown_travel_minutes)
        return timedelta(minutes=round(metres_between(start, end) / 1000 / self.settings.travel_kmh * 60))


def obstacles(person: Person, job: Job, site: Site) -> list[Obstacle]:
    """Every rule that stands in the way. None means that they may be sent."""
    found = [*_of_standing(person, job)]
    if person.terms:
        found += _of_terms(person.terms, job, site)
        found += _of_skills(person, job, site)
        found += _of_time(person, person.terms, job, site)
    return found


def may_ever_take(person: Person, job: Job, site: Site) -> bool:
    """Whether only their hours and their other work could stand in the way."""
    if person.terms is None:
        return False
    return not any(chain(_of_standing(person, job), _of_client(person.terms, job, site), _of_skills(person, job, site)))


def reasons_in(found: Iterable[Obstacle]) -> str:
    return "；".join(obstacle.reason for obstacle in found)


def level_in(skill: str, person: Person, job: Job, site: Site) -> int:
    """The highest that is certified for the whole job, or 0."""
    first, last = site.day_of(job.span.starts_at), site.day_of(job.span.ends_at - timedelta.resolution)
    held = [each for each in person.certificates if skill in each.skills]
    return min(
        max((each.level for each in held if each.valid_from <= day <= (each.valid_until or day)), default=0)
        for day in (first, last)
    )


def that_day(person: Person, job: Job, site: Site) -> list[Booking]:
    """Their other jobs that start on the same local day."""
    midnight = datetime.combine(site.day_of(job.span.starts_at), time(), site.zone)
    begins, ends = midnight.astimezone(UTC), (midnight + timedelta(1)).astimezone(UTC)
    return [each for each in person.bookings if begins <= each.span.starts_at < ends and each.job_id != job.id]


def on_shift(shifts: Iterable[Shift], span: Span, zone: ZoneInfo) -> bool:
    return covers(shifts_around(shifts, span, zone), span)


def shifts_around(shifts: Iterable[Shift], span: Span, zone: ZoneInfo) -> list[Span]:
    """In order, all that could cover any part of the span."""
    first, last = (moment.astimezone(zone).date() for moment in span)
    days = [first + timedelta(offset) for offset in range(-1, (last - first).days + 1)]
    return sorted(worked_on(shifts, days, zone))


def covers(worked: Iterable[Span], span: Span) -> bool:
    """Of shifts in order. Those that touch or overlap count as one."""
    covered = span.starts_at
    for starts_at, ends_at in worked:
        if starts_at <= covered:
            covered = max(covered, ends_at)
    return covered >= span.ends_at


def worked_on(shifts: Iterable[Shift], days: Sequence[date], zone: ZoneInfo) -> list[Span]:
    """The shifts that begin on these days."""
    return [_worked(shift, day, zone) for shift in shifts for day in days if day.isoweekday() == shift.weekday]


def _worked(shift: Shift, day: date, zone: ZoneInfo) -> Span:
    last_day = day if shift.ends > shift.starts else day + timedelta(1)
    return Span(datetime.combine(day, shift.starts, zone), datetime.combine(last_day, shift.ends, zone))


def _of_standing(person: Person, job: Job) -> Iterator[Obstacle]:
    if person.account is UserState.DISABLED:
        yield Obstacle(Rule.ACCOUNT, "账号已停用")
    elif person.account is UserState.INVITED:
        yield Obstacle(Rule.ACTIVATION, "账号还没有激活")
    elif job.within_reach is not None and person.id not in job.within_reach:
        yield Obstacle(Rule.ACCOUNT, "不是负责这个机构的服务人员")
    if person.standing is None:
        yield Obstacle(Rule.PROFILE, "还没有人员档案")
    elif person.standing is not StaffState.ACTIVE:
        yield Obstacle(Rule.STANDING, "在黑名单上" if person.standing is StaffState.BLACKLISTED else "已停止派单")
    if person.id in job.frozen:
        yield Obstacle(Rule.FROZEN, "风控已暂停派单")
    if person.id in job.barred:
        yield Obstacle(Rule.BARRED, "在服务对象的勿派名单上")


def _of_client(terms: Terms, job: Job, site: Site) -> Iterator[Obstacle]:
    if job.gender and terms.gender is not job.gender:
        yield Obstacle(Rule.GENDER, f"服务对象要求{job.gender.label}性")
    if terms.region_codes:
        if job.region_code is None:
            yield Obstacle(Rule.REGION, "只负责部分区域，而服务对象还没有填写区域")
        elif set(terms.region_codes).isdisjoint(site.regions.get(job.region_code, [job.region_code])):
            yield Obstacle(Rule.REGION, "不负责这个区域")


def _of_terms(terms: Terms, job: Job, site: Site) -> Iterator[Obstacle]:
    yield from _of_client(terms, job, site)
    if not on_shift(terms.shifts, job.span, site.zone):
        yield Obstacle(Rule.SHIFT, "服务时间不在班次内")


def _of_skills(person: Person, job: Job, site: Site) -> Iterator[Obstacle]:
    for skill in sorted(job.skills):
        if not level_in(skill, person, job, site):
            name = site.skills.get(skill, skill)
            held = any(skill in each.skills for each in person.certificates)
            yield Obstacle(Rule.SKILL, f"“{name}”资质在服务当天不在有效期内" if held else f"没有“{name}”资质")


def _of_time(person: Person, terms: Terms, job: Job, site: Site) -> Iterator[Obstacle]:
    if any(job.span.overlaps(away) for away in person.leave):
        yield Obstacle(Rule.LEAVE, "这段时间请假")
    for other in person.bookings:
        if other.job_id != job.id and not other.finished:
            yield from _between(job, other, site)
    if len(that_day(person, job, site)) >= terms.max_daily_orders:
        yield Obstacle(Rule.LOAD, f"当天已达上限 {terms.max_daily_orders} 单")


def _between(job: Job, other: Booking, site: Site) -> Iterator[Obstacle]:
    gap = max(other.span.starts_at - job.span.ends_at, job.span.starts_at - other.span.ends_at)
    if gap < timedelta():
        yield Obstacle(Rule.CLASH, f"与 {_hours(other.span, site)} 的工单时间冲突")
    elif gap < TIME_FOR_ANY_JOURNEY and gap < (way := site.travel(job.position, other.position)):
        minute = timedelta(minutes=1)
        reason = f"与 {_hours(other.span, site)} 的工单只隔 {gap // minute} 分钟，路上约需 {way // minute} 分钟"
        yield Obstacle(Rule.TRAVEL, reason)


def _hours(span: Span, site: Site) -> str:
    return "–".join(f"{moment.astimezone(site.zone):%H:%M}" for moment in span)
