"""What is on record about a carer's work, in every organisation that they served."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import date, datetime, time, timedelta
from uuid import UUID

from sqlalchemy import ColumnElement, and_, or_
from sqlmodel import col, select

from domain.care.dates import month_after
from domain.care.exceptions.rules import Trouble
from domain.care.exceptions.tables import VisitException
from domain.care.performance.rules.earning import Breach, Facts, Grievance, Involvement, Visit
from domain.care.supervision.rules.lifecycles import UPHELD
from domain.care.supervision.tables import Complaint, Violation
from domain.care.visits.rules.lifecycles import UNSTARTED, OrderState
from domain.care.visits.tables import Acceptance, Rating, WorkOrder
from domain.core.queries import among
from domain.core.transaction import Tx


async def who_worked(tx: Tx, month: date) -> set[UUID]:
    """Those who completed a visit in the month. Nobody else can have earned anything in it."""
    done = (WorkOrder.visible_to(tx.system.actor), WorkOrder.in_state(OrderState.COMPLETED))
    query = select(WorkOrder.staff_id, WorkOrder.second_staff_id).where(*done, await _within(tx, [month])).distinct()
    return {carer for crew in await tx.session.exec(query) for carer in crew if carer}


async def by_month(tx: Tx, staff_id: UUID, months: Collection[date]) -> dict[date, Facts]:
    """A rating and a complaint belong to their visit's month, and a violation to the month when it was recorded."""
    tx, zone = tx.system, (await tx.site()).calendar.zone
    theirs = or_(WorkOrder.given_to(staff_id), col(WorkOrder.former_staff_ids).contains([staff_id]))
    begun = or_(col(WorkOrder.starts_at) <= tx.now, col(WorkOrder.state).not_in(UNSTARTED))
    query = tx.select(WorkOrder).where(theirs, begun, await _within(tx, months))
    orders = await tx.all(query.order_by(col(WorkOrder.starts_at), col(WorkOrder.number)))
    upheld = tx.select(Violation).filter_by(staff_id=staff_id).where(col(Violation.state).in_(UPHELD))
    violations = await tx.all(upheld.order_by(col(Violation.number)))

    facts: dict[date, Facts] = defaultdict(Facts)
    for visit in await _visits(tx, staff_id, orders, {violation.order_id for violation in violations}):
        facts[visit.day.replace(day=1)].visits.append(visit)
    for complaint in await _complaints(tx, [order for order in orders if _is_still_theirs(order, staff_id)]):
        facts[complaint.day.replace(day=1)].complaints.append(complaint)
    for violation in violations:
        day = violation.created_at.astimezone(zone).date()
        facts[day.replace(day=1)].violations.append(Breach(violation.id, day, violation.number, violation.severity))
    return {month: facts[month] for month in months}


async def _within(tx: Tx, months: Collection[date]) -> ColumnElement[bool]:
    """Imported visits were paid for before the agency moved in."""
    first, end = [await tx.moment(datetime.combine(day, time())) for day in (min(months), month_after(max(months)))]
    # The day decides. The start, with a day's slack, is there for the index.
    near = col(WorkOrder.starts_at).between(first - timedelta(1), end + timedelta(1))
    day = col(WorkOrder.service_date)
    return and_(near, day >= first.date(), day < end.date(), ~col(WorkOrder.imported))


def _is_still_theirs(order: WorkOrder, staff_id: UUID) -> bool:
    never_came = order.state is OrderState.COMPLETED and bool(order.arrived) and staff_id not in order.arrived
    return staff_id in order.carer_ids and not never_came


async def _visits(tx: Tx, staff_id: UUID, orders: Sequence[WorkOrder], faulted: Collection[UUID | None]) -> list[Visit]:
    ids = [order.id for order in orders]
    acceptances = await tx.all(tx.select(Acceptance).where(among(Acceptance.order_id, ids)))
    answers = {acceptance.order_id: acceptance.state for acceptance in acceptances}
    stars = {each.order_id: each.rating for each in await tx.all(tx.select(Rating).where(among(Rating.order_id, ids)))}
    unable = tx.select(VisitException).filter_by(created_by=staff_id, exception_type=Trouble.CARER_UNABLE)
    given_up = {each.order_id for each in await tx.all(unable.where(among(VisitException.order_id, ids)))}
    visits = []
    for order in orders:
        involvement = Involvement(
            order.state,
            still_theirs=_is_still_theirs(order, staff_id),
            acceptance=answers.get(order.id),
            held=order.held,
            free=order.free,
            gave_up=order.id in given_up,
            at_fault=order.id in faulted,
        )
        if outcome := involvement.outcome:
            minutes = (order.ends_at - order.starts_at) // timedelta(minutes=1)
            rated = stars.get(order.id) if involvement.still_theirs else None
            visits.append(Visit(order.id, order.service_date, order.number, outcome, minutes, rated))
    return visits


async def _complaints(tx: Tx, orders: Sequence[WorkOrder]) -> list[Grievance]:
    by_id: dict[UUID | None, WorkOrder] = {order.id: order for order in orders}
    founded = tx.select(Complaint).filter_by(founded=True).where(among(Complaint.order_id, by_id))
    complaints = await tx.all(founded.order_by(col(Complaint.number)))
    arising = tx.select(Violation).where(among(Violation.source_id, [complaint.id for complaint in complaints]))
    charged = {violation.source_id for violation in await tx.all(arising)}
    grievances = []
    for complaint in complaints:
        order, spared = by_id[complaint.order_id], None
        if complaint.id in charged:
            spared = "已另按违规处理，此处不扣"
        elif set(order.former_staff_ids) - set(order.carer_ids):
            spared = "这次上门换过人，责任未认定，不扣"
        grievances.append(Grievance(complaint.id, order.service_date, complaint.number, spared))
    return grievances
