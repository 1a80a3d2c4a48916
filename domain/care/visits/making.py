"""Orders in bulk, for plans and imports. The caller has checked the actor's right, and holds the plan's lock."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement
from sqlmodel import col

from domain.care.assessments.grades import Risk
from domain.care.patients.tables import Patient
from domain.care.visits.moves import REVIEW, advancing, tell_carers
from domain.care.visits.queries import lines_of
from domain.care.visits.rules.deadlines import deadline_for
from domain.care.visits.rules.flags import Flag
from domain.care.visits.rules.inputs import NewItem, Result
from domain.care.visits.rules.lifecycles import CALLED_OFF, OPEN, UNSTARTED, OrderState
from domain.care.visits.rules.windows import window_around
from domain.care.visits.tables import ExecutionRecord, OrderItem, WorkOrder
from domain.core.transaction import Tx
from domain.tasks.chasing import withdraw_tasks


@dataclass(frozen=True)
class Booking:
    starts_at: datetime
    ends_at: datetime
    items: Sequence[NewItem]
    plan_id: UUID | None = None
    slot: int | None = None
    carers_needed: int = 1
    required_skills: Sequence[str] = ()
    risk: Risk | None = None
    notes: str | None = None
    replaces_id: UUID | None = None
    leeway_minutes: int = 0


@dataclass(frozen=True)
class PastVisit:
    patient: Patient
    booking: Booking
    staff_id: UUID | None
    staff_name: str | None
    # One for each item. Empty means that all were completed.
    results: Sequence[Result] = ()


@dataclass(frozen=True)
class Withdrawn:
    cancelled: list[WorkOrder]
    flagged: list[WorkOrder]


async def make_orders(tx: Tx, patient: Patient, bookings: Sequence[Booking]) -> list[WorkOrder]:
    """Unassigned orders, each with its workflow. A slot that is taken is refused by the database."""
    orders, site = await drafts(tx, [(patient, booking) for booking in bookings]), (await tx.site()).care
    for order in orders:
        order.deadline = deadline_for(OrderState.CREATED, order.starts_at, order.ends_at, tx.now, site)
    await store(tx, orders, bookings, "create")
    return orders


async def record_past_visits(tx: Tx, visits: Sequence[PastVisit]) -> list[WorkOrder]:
    """Finished visits with no workflow and no acceptance, which are never billed. Unique on client and start."""
    orders = await drafts(tx, [(visit.patient, visit.booking) for visit in visits])
    for order, visit in zip(orders, visits, strict=True):
        order.imported, order.staff_id, order.staff_name = True, visit.staff_id, visit.staff_name
        order.checked_in_at, order.finished_at = order.starts_at, order.ends_at
    stored = await store(tx, orders, [visit.booking for visit in visits], "bring_in")
    await tx.system.create_all(
        [
            ExecutionRecord(
                org_id=item.org_id, order_id=item.order_id, item_id=item.id, result=result, evidence_file_ids=[]
            )
            for visit, items in zip(visits, stored, strict=True)
            for item, result in zip(items, visit.results or [Result.COMPLETED] * len(items), strict=True)
        ]
    )
    return orders


async def withdraw(tx: Tx, which: ColumnElement[bool], reason: str, *, flag: bool = True) -> Withdrawn:
    """Take back the visits that a plan no longer wants, such as those within a pause.

    Unstarted ones are cancelled, their carers are told and their slots are freed. With `flag`, those that have begun or
    finished wait for a supervisor before they are billed.
    """
    tx = tx.system
    query = tx.select(WorkOrder).where(which, col(WorkOrder.state).not_in(CALLED_OFF), ~col(WorkOrder.imported))
    outcome = Withdrawn([], [])
    for found in await tx.all(query.order_by(col(WorkOrder.id))):
        order = await tx.lock(WorkOrder, found.id)
        if order.state in UNSTARTED:
            async with advancing(tx, order.id, "cancel", reason):
                order.slot = None
                await tell_carers(tx, order, "stood-down", "工单取消", f"工单 {order.number} 无需您上门。")
            outcome.cancelled.append(order)
        elif flag and order.state not in CALLED_OFF and Flag.IN_PAUSE not in order.flags:
            async with tx.act(WorkOrder, order.id, "flag", reason):
                order.mark(Flag.IN_PAUSE)
                await withdraw_tasks(tx, order, "有了新的疑点", REVIEW)
            outcome.flagged.append(order)
    return outcome


async def regrade(tx: Tx, plan_ids: Sequence[UUID], risk: Risk) -> None:
    """Whoever is still to serve one of these plans' visits must know the risk as it now stands."""
    tx = tx.system
    query = tx.select(WorkOrder).where(col(WorkOrder.plan_id).in_(plan_ids), col(WorkOrder.state).in_(OPEN))
    for found in await tx.all(query.where(col(WorkOrder.risk).is_distinct_from(risk)).order_by(col(WorkOrder.id))):
        if (await tx.lock(WorkOrder, found.id)).state in OPEN:
            async with tx.act(WorkOrder, found.id, "regrade") as order:
                order.risk = risk
                await tell_carers(tx, order, "regraded", "风险提示更新", "请在上门前重新查看工单。")


async def booking_like(tx: Tx, order: WorkOrder, starts_at: datetime) -> Booking:
    """A visit that takes an order's place, with its items at their signed prices."""
    return Booking(
        starts_at=starts_at,
        ends_at=starts_at + (order.ends_at - order.starts_at),
        items=[NewItem.model_validate(line.item) for line in await lines_of(tx, order)],
        plan_id=order.plan_id,
        carers_needed=order.carers_needed,
        required_skills=order.required_skills,
        risk=order.risk,
        notes=order.notes,
        replaces_id=order.id,
    )


async def drafts(tx: Tx, bookings: Sequence[tuple[Patient, Booking]]) -> list[WorkOrder]:
    if not bookings:
        return []
    zone, numbers = (await tx.site()).calendar.zone, await tx.numbers("GD", len(bookings))
    orders = []
    for number, (patient, booking) in zip(numbers, bookings, strict=True):
        values: dict[str, Any] = vars(booking) | {"required_skills": list(booking.required_skills)}
        del values["items"]
        if leeway := values.pop("leeway_minutes"):
            values["earliest_start"], values["latest_start"] = window_around(booking.starts_at, leeway, zone)
        day = booking.starts_at.astimezone(zone).date()
        orders.append(
            WorkOrder(org_id=patient.org_id, number=number, patient_id=patient.id, service_date=day, **values)
        )
    return orders


async def store(tx: Tx, orders: Sequence[WorkOrder], bookings: Sequence[Booking], action: str) -> list[list[OrderItem]]:
    await tx.system.create_all(orders, action)
    items = [
        [
            OrderItem(org_id=order.org_id, order_id=order.id, ordinal=ordinal, **dict(item))
            for ordinal, item in enumerate(booking.items, 1)
        ]
        for order, booking in zip(orders, bookings, strict=True)
    ]
    await tx.system.create_all([item for own in items for item in own])
    return items
