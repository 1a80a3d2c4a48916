"""Puts orders to the rules of `dispatch`. A whole day of them takes as few queries as one does."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from sqlalchemy import bindparam, func, or_
from sqlmodel import col, select

from domain.care.patients.tables import Patient
from domain.care.visits.rules.lifecycles import CALLED_OFF, OrderState
from domain.care.visits.tables import Rating, WorkOrder
from domain.core.actor import Role
from domain.core.queries import among, among_given, kept, kept_rows, one_of
from domain.core.transaction import Tx
from domain.dispatch import pool
from domain.dispatch.rules.fitness import Booking, Job, Obstacle, Person, Site, Span, obstacles
from domain.dispatch.rules.positions import CoordinateSystem, Position
from domain.dispatch.rules.ranking import Opening, Ranking, TrackRecord, rank, rank_in_turn
from domain.people.routing import holders, users_with
from domain.people.tables import User

_CLIENTS = kept(Patient).where(among_given(Patient.id, "ids")).execution_options(populate_existing=True)
_BOOKED = (
    select(WorkOrder, col(Patient.position))
    .join(Patient, col(Patient.id) == WorkOrder.patient_id)
    .where(
        kept_rows(WorkOrder),
        or_(among_given(WorkOrder.staff_id, "ids"), among_given(WorkOrder.second_staff_id, "ids")),
        col(WorkOrder.starts_at).between(bindparam("starts_at"), bindparam("ends_at")),
        ~one_of(WorkOrder.state, CALLED_OFF),
    )
)


@dataclass(frozen=True)
class Situation:
    site: Site
    jobs: Mapping[UUID, Job]
    people: Mapping[UUID, Person]

    def obstacles(self, order: WorkOrder, carer_id: UUID, starts_at: datetime | None = None) -> list[Obstacle]:
        """At the order's own start, or another within its window."""
        job = self.jobs[order.id]
        if starts_at:
            job = job.starting_at(starts_at)
        return obstacles(self.people[carer_id], job, self.site)


async def situation(tx: Tx, orders: Sequence[WorkOrder], carer_ids: Collection[UUID] | None = None) -> Situation:
    """Of these carers or, by default, all who work for the orders' organisations."""
    tx = tx.system
    # Giving one order to one carer must not read a whole agency's staff.
    org_ids, asked = {order.org_id for order in orders}, carer_ids or None
    reach = {org_id: await holders(tx, Role.CARER, org_id, out_of=asked) for org_id in org_ids}
    if carer_ids is None:
        users: Sequence[User] = list({user.id: user for users in reach.values() for user in users}.values())
    else:
        users = await users_with(tx, carer_ids)
    clients = await tx.run(_CLIENTS, ids=list({order.patient_id for order in orders}))
    patients = {patient.id: patient for patient in clients}
    during = Span(min(order.window[0] for order in orders), max(order.window[1] + order.length for order in orders))
    people = await pool.people(tx, users, during)
    jobs = {order.id: _job(order, patients[order.patient_id], reach[order.org_id]) for order in orders}
    return Situation(await pool.site_of(tx), jobs, {person.id: person for person in people})


async def ranking_for(tx: Tx, order: WorkOrder) -> Ranking:
    """Whom to send. A carer who has the order alone is left out; one of two may stay."""
    now, records = await situation(tx, [order]), await track_records(tx, [order])
    present = order.staff_id if order.carers_needed == 1 else None
    people = [person for person in now.people.values() if person.id != present]
    return rank(people, now.jobs[order.id], now.site, records[order.patient_id])


async def rankings_for(tx: Tx, orders: Sequence[WorkOrder]) -> dict[UUID, Ranking]:
    """For unassigned orders, such that all the first choices can be taken together."""
    if not orders:
        return {}
    now, records = await situation(tx, orders), await track_records(tx, orders)
    openings = [Opening(now.jobs[order.id], order.carers_needed, records[order.patient_id]) for order in orders]
    return await asyncio.to_thread(rank_in_turn, now.people.values(), openings, now.site)


def _job(order: WorkOrder, patient: Patient, carers: Sequence[User]) -> Job:
    return Job(
        order.id,
        Span(order.starts_at, order.ends_at),
        _measurable(patient.position),
        patient.region_code,
        frozenset(order.required_skills),
        patient.carer_gender,
        frozenset(patient.barred_staff_ids),
        frozenset(carer.id for carer in carers),
    )


def _measurable(position: Position | None) -> Position | None:
    """Converted once, rather than for each distance."""
    return position.converted_to(CoordinateSystem.WGS84) if position else None


@pool.diary_of(Role.CARER)
async def _bookings(tx: Tx, carer_ids: Collection[UUID], around: Span) -> dict[UUID, list[Booking]]:
    bookings = defaultdict(list)
    for order, position in await tx.run_joined(_BOOKED, ids=list(carer_ids), **around._asdict()):
        span, finished = Span(order.starts_at, order.ends_at), order.state is OrderState.COMPLETED
        for carer_id in order.carer_ids:
            bookings[carer_id].append(Booking(order.id, span, _measurable(position), finished))
    return bookings


async def track_records(tx: Tx, orders: Sequence[WorkOrder]) -> dict[UUID, dict[UUID, TrackRecord]]:
    """By client, then by carer. A visit by two counts for the first of them."""
    since = tx.now - timedelta((await tx.site()).dispatch.track_record_days)
    lately = (WorkOrder.visible_to(tx.system.actor), col(WorkOrder.starts_at) >= since)
    carer, client = col(WorkOrder.staff_id), col(WorkOrder.patient_id)
    averages = select(carer, func.avg(Rating.rating), func.avg(col(WorkOrder.accepted_at) - col(WorkOrder.assigned_at)))
    averages = averages.outerjoin(Rating, col(Rating.order_id) == WorkOrder.id).where(*lately).group_by(carer)
    patient_ids = {order.patient_id for order in orders}
    served = select(client, carer, func.count()).where(*lately, among(WorkOrder.patient_id, patient_ids))
    served = served.where(WorkOrder.in_state(OrderState.COMPLETED)).group_by(client, carer)
    times = {(patient_id, carer_id): visits for patient_id, carer_id, visits in await tx.session.exec(served)}
    general = {
        carer_id: (None if rating is None else float(rating), None if wait is None else wait / timedelta(minutes=1))
        for carer_id, rating, wait in await tx.session.exec(averages)
        if carer_id
    }
    return {
        patient_id: {
            carer_id: TrackRecord(*record, times.get((patient_id, carer_id), 0)) for carer_id, record in general.items()
        }
        for patient_id in patient_ids
    }
