"""From orders and carers to the planner's `Day`, and from its `Plan` back.

The hard rules stay in `dispatch`. Those about who someone is are asked there, and those about time become breaks,
limits and fixed visits. Ids are those of orders and of carers' accounts. Times are whole minutes from `origin`.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from math import ceil
from typing import NamedTuple
from uuid import UUID

import numpy as np
from numpy.typing import ArrayLike

from domain.care.dates import MINUTE, midnight
from domain.dispatch.planning.rules.day import Day, Plan, Visit, Worker
from domain.dispatch.rules.fitness import (
    TIME_FOR_ANY_JOURNEY,
    Booking,
    Job,
    Person,
    Rule,
    Site,
    Span,
    obstacles,
    worked_on,
)
from domain.dispatch.rules.positions import Position

_JOURNEY = TIME_FOR_ANY_JOURNEY // MINUTE

Stretch = tuple[int, int]


@dataclass(frozen=True)
class Need:
    """An order that is to be placed. Its job's span is where it stands now."""

    job: Job
    earliest: datetime
    latest: datetime
    carers: int = 1
    usual_carer: UUID | None = None
    # The rules allow them, but they are not to be chosen.
    avoided: frozenset[UUID] = frozenset()

    def at(self, starts_at: datetime) -> Job:
        return self.job.starting_at(starts_at)


class Seating(NamedTuple):
    order_id: UUID
    carer_ids: tuple[UUID, ...]
    starts_at: datetime


@dataclass(frozen=True)
class Layout:
    """Plain values, so it outlives its transaction and can go to another process."""

    local_day: date
    site: Site
    needs: Mapping[UUID, Need]
    # All who work for the orders' organisations. Their bookings leave out the orders in `needs`.
    people: Mapping[UUID, Person]
    usual_carer_minutes: float = 0.1

    @cached_property
    def origin(self) -> datetime:
        """Early enough that no visit which reaches into the day, nor the way to it, has a negative time."""
        return midnight(self.local_day, self.site.zone).astimezone(UTC) - timedelta(2)

    @cached_property
    def carers(self) -> list[Person]:
        """Those who could take one of the orders. They are the day's workers, in this order."""
        able = frozenset().union(*self.allowed.values())
        return sorted((self.people[carer] for carer in able), key=lambda person: (person.name, person.id))

    @cached_property
    def fixed(self) -> dict[UUID, tuple[Booking, list[UUID]]]:
        """The work that those carers have already, in any line, if it is on the day or near enough to matter."""
        first, last = self._extent
        found: dict[UUID, tuple[Booking, list[UUID]]] = {}
        for person in self.carers:
            for booking in person.bookings:
                starts, ends = self._stretch(booking.span)
                near = ends > first - _JOURNEY and starts < last + _JOURNEY
                if not booking.finished and (near or self._today(booking)):
                    found.setdefault(booking.job_id, (booking, []))[1].append(person.id)
        return found

    @property
    def positions(self) -> list[Position | None]:
        """The day's places: each carer's start, each order to place, then each fixed visit."""
        return [
            *(person.terms.base if person.terms else None for person in self.carers),
            *(need.job.position for need in self.needs.values()),
            *(booking.position for booking, _ in self.fixed.values()),
        ]

    @cached_property
    def allowed(self) -> dict[UUID, frozenset[UUID]]:
        """By order: who passes every rule at some start in its window, were their diary empty."""
        idle = [replace(person, bookings=(), leave=()) for person in self.people.values()]
        suited: dict[object, list[UUID]] = {}
        allowed = {}
        for need in self.needs.values():
            job = replace(need.job, span=Span(need.earliest, need.at(need.latest).span.ends_at))
            last_day = self.site.day_of(job.span.ends_at - timedelta.resolution)
            # Most orders are alike in all that these rules ask.
            kind = (job.region_code, job.skills, job.gender, job.barred, job.within_reach, job.frozen, last_day)
            if kind not in suited:
                suited[kind] = [
                    person.id
                    for person in idle
                    if all(each.rule is Rule.SHIFT for each in obstacles(person, job, self.site))
                ]
            (opens, closes), minutes = self._window(need), self._minutes(need)
            allowed[job.id] = frozenset(
                carer
                for carer in suited[kind]
                if carer not in need.avoided
                and any(max(opens, begins) <= min(closes, ends - minutes) for begins, ends in self._free[carer])
            )
        return allowed

    def day(self, travel_minutes: ArrayLike) -> Day:
        """With the travel times between `positions`."""
        travel = np.minimum(np.ceil(np.asarray(travel_minutes, dtype=float)), _JOURNEY)
        visits = [*self._visits()]
        shift = (0, max(visit.window[1] + visit.minutes for visit in visits) + _JOURNEY)
        return Day(
            workers=[self._worker(person, place, shift) for place, person in enumerate(self.carers)],
            visits=visits,
            travel_minutes=travel.tolist(),
            usual_worker_minutes=self.usual_carer_minutes,
        )

    def seatings(self, plan: Plan) -> dict[UUID, Seating]:
        """The orders that a plan places. Fixed visits are left out."""
        carers, starts = defaultdict(list), {}
        for route in plan.routes:
            for stop in route.stops:
                if need := self.needs.get(UUID(stop.visit)):
                    carers[need.job.id].append(UUID(route.worker))
                    now = need.job.span.starts_at
                    starts[need.job.id] = now + MINUTE * (ceil(stop.start) - self.minute(now))
        return {order_id: Seating(order_id, tuple(carers[order_id]), starts[order_id]) for order_id in starts}

    def minute(self, moment: datetime) -> int:
        return (moment - self.origin) // MINUTE

    def _stretch(self, span: Span) -> Stretch:
        """The whole minutes that cover it."""
        return self.minute(span.starts_at), self._minute_up(span.ends_at)

    def _minute_up(self, moment: datetime) -> int:
        return -((self.origin - moment) // MINUTE)

    def _minutes(self, need: Need) -> int:
        starts, ends = self._stretch(need.job.span)
        return ends - starts

    def _window(self, need: Need) -> Stretch:
        """A start moves by whole minutes."""
        now = need.job.span.starts_at
        return self.minute(now) - (now - need.earliest) // MINUTE, self.minute(now) + (need.latest - now) // MINUTE

    def _reach(self, need: Need) -> Stretch:
        opens, closes = self._window(need)
        return opens, closes + self._minutes(need)

    @cached_property
    def _extent(self) -> Stretch:
        reaches = [self._reach(need) for need in self.needs.values()]
        return min(starts for starts, _ in reaches), max(ends for _, ends in reaches)

    def _today(self, booking: Booking) -> bool:
        return self.site.day_of(booking.span.starts_at) == self.local_day

    @cached_property
    def _free(self) -> dict[UUID, list[Stretch]]:
        """By carer: when they are on shift and not on leave."""
        days = [self.local_day + timedelta(offset) for offset in range(-1, 3)]
        free = {}
        for person in self.people.values():
            shifts = worked_on(person.terms.shifts if person.terms else (), days, self.site.zone)
            worked = [(self._minute_up(starts_at), self.minute(ends_at)) for starts_at, ends_at in shifts]
            away = [*_gaps(worked, self._extent), *map(self._stretch, person.leave)]
            free[person.id] = _gaps(away, self._extent)
        return free

    def _worker(self, person: Person, place: int, shift: tuple[float, float]) -> Worker:
        """The rules ask only that visits lie within a shift, not the way there and back. So time off is a break."""
        assert person.terms
        reaches = [
            self._reach(self.needs[order_id]) for order_id, carers in self.allowed.items() if person.id in carers
        ]
        breaks = [
            (begins, ends)
            for begins, ends in _gaps(self._free[person.id], self._extent)
            if any(first < ends and begins < last for first, last in reaches)
        ]
        room = max(0, person.terms.max_daily_orders - sum(map(self._today, person.bookings)))
        held = sum(booking.job_id in self.fixed and not booking.finished for booking in person.bookings)
        return Worker(id=str(person.id), start=place, shift=shift, max_visits=room + held, breaks=tuple(breaks))

    def _visits(self) -> Iterator[Visit]:
        for place, need in enumerate(self.needs.values(), len(self.carers)):
            allowed = self.allowed[need.job.id]
            yield Visit(
                id=str(need.job.id),
                place=place,
                window=self._window(need),
                minutes=self._minutes(need),
                usual_worker=str(need.usual_carer) if need.usual_carer in allowed else None,
                workers_needed=need.carers,
                allowed_workers=frozenset(map(str, allowed)),
            )
        for place, (booking, carers) in enumerate(self.fixed.values(), len(self.carers) + len(self.needs)):
            starts, ends = self._stretch(booking.span)
            yield Visit(
                id=str(booking.job_id),
                place=place,
                window=(starts, starts),
                minutes=ends - starts,
                workers_needed=len(carers),
                fixed_workers=tuple(map(str, carers)),
            )


def _gaps(taken: Collection[Stretch], within: Stretch) -> list[Stretch]:
    """What is left of a stretch of time."""
    reached, last = within
    gaps = []
    for begins, ends in [*sorted(taken), (last, last)]:
        if reached < min(begins, last):
            gaps.append((reached, min(begins, last)))
        reached = max(reached, ends)
    return gaps


def kept_apart(need: Need, others: Sequence[Span], moving: Collection[Span]) -> Need:
    """Narrows a window so that it cannot run into the client's other visits. Two that both move share the gap."""
    span, earliest, latest = need.job.span, need.earliest, need.latest
    for other in others:
        share = 2 if other in moving else 1
        if other.ends_at <= span.starts_at:
            earliest = max(earliest, span.starts_at - (span.starts_at - other.ends_at) / share)
        elif other.starts_at >= span.ends_at:
            latest = min(latest, span.starts_at + (other.starts_at - span.ends_at) / share)
    return replace(need, earliest=earliest, latest=latest)
