"""A plan that was never applied, beside what people chose. Both are measured alike, by the straight line."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from uuid import UUID

from domain.care.dates import MINUTE
from domain.care.planning.rules.layout import Seating
from domain.care.planning.rules.proposal import Comparison, Difference, Entry, Side
from domain.dispatch.rules.fitness import Booking, Job, Person, Site, Span, that_day


def compare(
    entries: Sequence[Entry],
    chosen: Mapping[UUID, Seating],
    jobs: Mapping[UUID, Job],
    people: Mapping[UUID, Person],
    site: Site,
) -> Comparison:
    """`chosen` and `jobs` hold the orders as they now stand, apart from those that were cancelled."""
    ours = {entry.order_id for entry in entries}
    besides = {
        person.id: replace(person, bookings=[each for each in person.bookings if each.job_id not in ours])
        for person in people.values()
    }
    entries = [entry for entry in entries if entry.order_id in chosen]
    both = [entry for entry in entries if entry.carer_ids and chosen[entry.order_id].carer_ids]

    def side(seatings: Mapping[UUID, Seating]) -> Side:
        return Side(
            served=sum(bool(seating.carer_ids) for seating in seatings.values()),
            travel_minutes=_travel([seatings[entry.order_id] for entry in both], jobs, besides, site),
            by_usual_carer=sum(entry.usual_carer_id in seatings[entry.order_id].carer_ids for entry in both),
        )

    differences = [
        Difference(
            order_id=entry.order_id,
            number=entry.number,
            planned=[people[carer].name for carer in entry.carer_ids],
            chosen=[people[carer].name for carer in chosen[entry.order_id].carer_ids],
        )
        for entry in entries
        if set(entry.carer_ids) != set(chosen[entry.order_id].carer_ids)
    ]
    return Comparison(
        orders=len(entries),
        both=len(both),
        same=sum(set(entry.carer_ids) == set(chosen[entry.order_id].carer_ids) for entry in both),
        plan=side({entry.order_id: entry.seating for entry in entries}),
        people=side(chosen),
        differences=differences,
    )


def _travel(seatings: Sequence[Seating], jobs: Mapping[UUID, Job], people: Mapping[UUID, Person], site: Site) -> int:
    """Minutes on the way to these visits, each from its carer's stop before."""
    given = defaultdict(list)
    for order_id, carer_ids, starts_at in seatings:
        for carer in carer_ids:
            given[carer].append(Booking(order_id, Span(starts_at, starts_at), jobs[order_id].position))
    minutes = 0
    for carer, bookings in given.items():
        person = people[carer]
        here = person.terms.base if person.terms else None
        for each in sorted([*bookings, *that_day(person, jobs[bookings[0].job_id], site)], key=lambda each: each.span):
            minutes += site.travel(here, each.position) // MINUTE if each in bookings else 0
            here = each.position
    return minutes
