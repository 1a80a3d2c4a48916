"""Reads what planning needs to know of a day's orders, and turns a seating back into an assignment."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from uuid import UUID

from sqlmodel import col

from domain.care.planning.rules.layout import Layout, Need, Seating, kept_apart
from domain.care.visits import choosing
from domain.care.visits.rules.deadlines import after
from domain.care.visits.rules.inputs import Assignment
from domain.care.visits.rules.lifecycles import OPEN
from domain.care.visits.tables import WorkOrder
from domain.core.queries import among
from domain.core.transaction import Tx
from domain.dispatch.rules.fitness import Span


async def lay_out(tx: Tx, orders: Sequence[WorkOrder]) -> Layout:
    """For one or more orders of one day, all free to be placed whoever has them now. Carers' other work is fixed."""
    settings = (await tx.site()).planning
    now, records = await choosing.situation(tx, orders), await choosing.track_records(tx, orders)
    visits, needs = await _clients_visits(tx, orders), {}
    moving = {(order.patient_id, order.id) for order in orders if order.window[0] < order.window[1]}
    for order in orders:
        earliest, latest = order.window if order.starts_at > tx.now else (order.starts_at, order.starts_at)
        earliest = max(earliest, min(order.starts_at, after(tx.now, settings.notice_minutes)))
        known = [(record.earlier_jobs, carer) for carer, record in records[order.patient_id].items()]
        times, usual = max((each for each in known if each[1] in now.people), default=(0, None))
        # Nobody gets back an order that they refused or lost.
        avoided = frozenset(order.former_staff_ids).difference(order.carer_ids)
        need = Need(now.jobs[order.id], earliest, latest, order.carers_needed, usual if times else None, avoided)
        others = visits[order.patient_id]
        loose = [span for order_id, span in others.items() if (order.patient_id, order_id) in moving]
        needs[order.id] = kept_apart(need, list(others.values()), loose)
    people = {
        person.id: replace(person, bookings=[each for each in person.bookings if each.job_id not in needs])
        for person in now.people.values()
    }
    return Layout(orders[0].service_date, now.site, needs, people, settings.usual_carer_minutes)


def seating_of(order: WorkOrder) -> Seating:
    """Where an order stands now."""
    return Seating(order.id, tuple(order.carer_ids), order.starts_at)


def assignment_of(seating: Seating, reason: str | None = None) -> Assignment:
    first, second, *_ = *seating.carer_ids, None
    return Assignment(staff_id=first, second_staff_id=second, starts_at=seating.starts_at, reason=reason)


async def _clients_visits(tx: Tx, orders: Sequence[WorkOrder]) -> dict[UUID, dict[UUID, Span]]:
    day, visits = orders[0].service_date, defaultdict[UUID, dict[UUID, Span]](dict)
    query = tx.system.select(WorkOrder).where(
        among(WorkOrder.patient_id, {order.patient_id for order in orders}),
        col(WorkOrder.service_date).between(day - timedelta(1), day + timedelta(1)),
        col(WorkOrder.state).in_(OPEN),
    )
    for order in await tx.all(query):
        visits[order.patient_id][order.id] = Span(order.starts_at, order.ends_at)
    return visits
