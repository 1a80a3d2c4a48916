"""How much time a carer has on a day, and for which visits. Who may go is asked of the dispatcher's own rules."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from datetime import UTC, date
from uuid import UUID

from domain.care.capacity.rules.demand import Area, Need
from domain.care.dates import DAY, MINUTE, whole_day
from domain.dispatch.rules.fitness import Person, Site, Span, covers, may_ever_take, shifts_around, worked_on
from domain.dispatch.rules.roster import StaffState


@dataclass(frozen=True)
class Duty:
    """One carer's day. The person's bookings are their work in other lines."""

    person: Person
    shift_minutes: int
    free_minutes: int
    most_visits: int
    skills: frozenset[str]

    def goes_to(self, area: Area, site: Site) -> bool:
        """To all of it or to a part."""
        own = set(self.person.terms.region_codes if self.person.terms else ())
        if not own or not area.region_codes:
            return True
        around_it = {code for region in area.region_codes for code in site.regions.get(region, [region])}
        around_own = {code for region in own for code in site.regions.get(region, [region])}
        return bool(own & around_it or around_own.intersection(area.region_codes))


def duties_on(day: date, people: Sequence[Person], site: Site) -> list[Duty]:
    """Of all who are in post and have a shift, even if leave takes the whole of it."""
    hours, duties = whole_day(day, site.zone), []
    for person in people:
        if person.terms is None or person.standing is not StaffState.ACTIVE:
            continue
        shifts = worked_on(person.terms.shifts, (day - DAY, day), site.zone)
        if rostered := _minutes(shifts, hours):
            taken = _taken(person)
            free = _minutes([*shifts, *taken], hours) - _minutes(taken, hours)
            other_jobs = sum(site.day_of(each.span.starts_at) == day for each in person.bookings)
            valid = [each for each in person.certificates if each.valid_from <= day <= (each.valid_until or day)]
            skills = frozenset(skill for each in valid for skill in each.skills)
            duties.append(Duty(person, rostered, free, max(person.terms.max_daily_orders - other_jobs, 0), skills))
    return duties


def takers(needs: Sequence[Need], duties: Sequence[Duty], site: Site) -> list[frozenset[UUID]]:
    """For each need, who may take it. Nobody, if it needs more carers than there are."""
    fit: dict[object, frozenset[UUID]] = {}
    found, working = [], [duty for duty in duties if duty.most_visits]
    free = _free_during({need.job.span for need in needs}, [duty.person for duty in working], site)
    for need in needs:
        job = need.job
        kind = (need.area.org_id, job.region_code, need.skills, job.gender, job.barred, *map(site.day_of, job.span))
        if kind not in fit:
            fit[kind] = frozenset(duty.person.id for duty in working if may_ever_take(duty.person, job, site))
        able = free[job.span] & fit[kind]
        found.append(able if len(able) >= need.carers else frozenset())
    return found


def _free_during(spans: Set[Span], people: Sequence[Person], site: Site) -> dict[Span, frozenset[UUID]]:
    """Each diary is laid out once, and asked once for all who have the same."""
    if not spans:
        return {}
    reach = Span(min(span.starts_at for span in spans), max(span.ends_at for span in spans))
    alike = defaultdict(list)
    for person in people:
        worked = shifts_around(person.terms.shifts if person.terms else (), reach, site.zone)
        taken = [each for each in _taken(person) if each.overlaps(reach)]
        alike[tuple(map(_in_utc, worked)), tuple(map(_in_utc, taken))].append(person.id)

    def free(span: Span) -> Iterator[UUID]:
        for (worked, taken), ids in alike.items():
            if covers(worked, span) and not any(map(span.overlaps, taken)):
                yield from ids

    return {span: frozenset(free(_in_utc(span))) for span in spans}


def _in_utc(span: Span) -> Span:
    """Moments of one zone compare many times faster."""
    return Span(span.starts_at.astimezone(UTC), span.ends_at.astimezone(UTC))


def _taken(person: Person) -> list[Span]:
    return [*person.leave, *(each.span for each in person.bookings)]


def _minutes(spans: Sequence[Span], within: Span) -> int:
    """Where spans overlap, a minute counts once."""
    total, reached = 0.0, within.starts_at
    for starts_at, ends_at in sorted(spans):
        if (end := min(ends_at, within.ends_at)) > (start := max(starts_at, reached)):
            total, reached = total + (end - start) / MINUTE, end
    return round(total)
