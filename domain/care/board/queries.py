"""A day's visits by carer, in a number of queries that does not depend on how many there are."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from uuid import UUID

from sqlmodel import col

from domain.care.board.rules.timeline import Axis, Journey, journeys, rows_for
from domain.care.dates import whole_day
from domain.care.visits.queries import Visit, visits_of
from domain.care.visits.rules.lifecycles import CALLED_OFF, UNSTARTED
from domain.care.visits.tables import WorkOrder
from domain.core.actor import Role
from domain.core.transaction import Tx
from domain.dispatch import pool
from domain.dispatch.rules.fitness import Person, Site, Span, worked_on
from domain.people.routing import holders, users_with
from domain.people.tables import User


@dataclass(frozen=True)
class Bar:
    visit: Visit
    row: int

    @property
    def span(self) -> Span:
        return _span(self.visit.order)

    @property
    def unstarted(self) -> bool:
        return self.visit.order.state in UNSTARTED


@dataclass(frozen=True)
class Lane:
    carer: Person
    bars: Sequence[Bar]
    shifts: Sequence[Span]
    # Repairs, and the visits of organisations that the reader does not see. Only their times are shown.
    elsewhere: Sequence[Span]
    journeys: Sequence[Journey]
    # The jobs that count towards the day's limit.
    load: int


@dataclass(frozen=True)
class Board:
    axis: Axis
    visits: Sequence[Visit]
    waiting: Sequence[Bar]
    lanes: Sequence[Lane]


async def board_of(tx: Tx, day: date, words: str = "") -> Board:
    """`words` keep the lanes whose carer, client or order they name. Unassigned visits always stay."""
    site = await pool.site_of(tx.system)
    during = whole_day(day, site.zone)
    orders = await _orders(tx, during)
    visits = await visits_of(tx, orders)
    by_carer: dict[UUID | None, list[Visit]] = defaultdict(list)
    for visit in visits:
        for carer_id in visit.order.carer_ids or (None,):
            by_carer[carer_id].append(visit)
    people = await pool.people(tx, await _carers(tx, orders), during)
    lanes = [_lane(person, by_carer[person.id], day, site) for person in people]
    lanes = [lane for lane in lanes if _mentions(lane, words)]
    lanes.sort(key=lambda lane: (not (lane.bars or lane.shifts), lane.carer.name, lane.carer.id))
    reach = [Span(order.window[0], order.window[1] + order.length) for order in orders]
    return Board(Axis.showing(day, site.zone, reach), visits, _bars(by_carer[None]), lanes)


async def _orders(tx: Tx, during: Span) -> Sequence[WorkOrder]:
    """With those that run on from the night before."""
    begins, ends = during
    query = tx.select(WorkOrder).where(
        col(WorkOrder.starts_at) >= begins - timedelta(1),
        col(WorkOrder.starts_at) < ends,
        col(WorkOrder.ends_at) > begins,
        col(WorkOrder.state).not_in(CALLED_OFF),
    )
    return await tx.all(query.order_by(col(WorkOrder.starts_at), col(WorkOrder.number)))


async def _carers(tx: Tx, orders: Sequence[WorkOrder]) -> Sequence[User]:
    """Whoever may be given one of the orders, or has one although they may not any more."""
    ids = {carer for order in orders for carer in order.carer_ids}
    for org_id in {tx.actor.org_id, *(order.org_id for order in orders)}:
        ids.update(user.id for user in await holders(tx.system, Role.CARER, org_id))
    return await users_with(tx, ids)


def _lane(carer: Person, visits: Sequence[Visit], day: date, site: Site) -> Lane:
    during, shown = whole_day(day, site.zone), {visit.order.id for visit in visits}
    jobs = [booking for booking in carer.bookings if booking.span.overlaps(during)]
    shifts = worked_on(carer.terms.shifts, [day - timedelta(1), day], site.zone) if carer.terms else []
    return Lane(
        carer,
        _bars(visits),
        [shift for shift in shifts if shift.overlaps(during)],
        [job.span for job in jobs if job.job_id not in shown],
        list(journeys(jobs, site)),
        sum(job.span.starts_at >= during.starts_at for job in jobs),
    )


def _bars(visits: Sequence[Visit]) -> list[Bar]:
    return list(map(Bar, visits, rows_for([_span(visit.order) for visit in visits])))


def _span(order: WorkOrder) -> Span:
    return Span(order.starts_at, order.ends_at)


def _mentions(lane: Lane, words: str) -> bool:
    names = [lane.carer.name, *(name for bar in lane.bars for name in (bar.visit.patient.name, bar.visit.order.number))]
    return any(words.strip().casefold() in name.casefold() for name in names)
