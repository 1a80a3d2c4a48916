"""Reads. An order's parts are read with the platform's rights, once the caller has been allowed the order."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from uuid import UUID

from sqlalchemy import ColumnElement, and_, or_
from sqlmodel import col, select
from sqlmodel.sql.expression import SelectOfScalar

from domain.care.patients.tables import Patient
from domain.care.visits.rules.evidence import shortfall
from domain.care.visits.rules.lifecycles import (
    OPEN,
    TIMED,
    AcceptanceState,
    OrderState,
)
from domain.care.visits.tables import Acceptance, CheckIn, ExecutionRecord, LateUpload, OrderItem, WorkOrder
from domain.core.actor import Role
from domain.core.queries import among_given, kept, mentions
from domain.core.transaction import Tx

_LINES = (
    select(OrderItem, ExecutionRecord)
    .outerjoin(ExecutionRecord)
    .where(among_given(OrderItem.order_id, "order_ids"))
    .order_by(col(OrderItem.ordinal))
)
_ACCEPTANCE = kept(Acceptance, "order_id")


@dataclass(frozen=True)
class Visit:
    order: WorkOrder
    patient: Patient
    acceptance: Acceptance | None

    @property
    def stage(self) -> OrderState | AcceptanceState:
        """The order's state, and after it the acceptance's."""
        return (self.acceptance or self.order).state


@dataclass
class Line:
    item: OrderItem
    record: ExecutionRecord | None

    @property
    def keys(self) -> list[UUID]:
        """The ids by which a record may name this item."""
        return [key for key in (self.item.id, self.item.plan_item_id) if key]

    def shortfall(self, *, photos: bool) -> str | None:
        """`photos` says whether the client consents to them."""
        result, taken = (self.record.result, len(self.record.evidence_file_ids)) if self.record else (None, 0)
        item = self.item
        return shortfall(result, taken, required=item.required, evidence_required=photos and item.evidence_required)


async def visits_of(tx: Tx, orders: Sequence[WorkOrder]) -> list[Visit]:
    patients = tx.system.select(Patient).where(col(Patient.id).in_({order.patient_id for order in orders}))
    acceptances = tx.system.select(Acceptance).where(col(Acceptance.order_id).in_([order.id for order in orders]))
    by_id = {patient.id: patient for patient in await tx.all(patients)}
    by_order = {acceptance.order_id: acceptance for acceptance in await tx.all(acceptances)}
    return [Visit(order, by_id[order.patient_id], by_order.get(order.id)) for order in orders]


async def visit_of(tx: Tx, order: WorkOrder) -> Visit:
    return (await visits_of(tx, [order]))[0]


async def lines_of(tx: Tx, order: WorkOrder) -> list[Line]:
    return (await lines_by_order(tx, [order]))[order.id]


async def lines_by_order(tx: Tx, orders: Sequence[WorkOrder]) -> dict[UUID, list[Line]]:
    lines: dict[UUID, list[Line]] = {order.id: [] for order in orders}
    for item, record in await tx.session.exec(_LINES, params={"order_ids": list(lines)}):
        lines[item.order_id].append(Line(item, record))
    return lines


async def check_ins_of(tx: Tx, order: WorkOrder) -> Sequence[CheckIn]:
    query = tx.system.select(CheckIn).where(col(CheckIn.order_id) == order.id)
    return await tx.all(query.order_by(col(CheckIn.created_at)))


async def acceptance_of(tx: Tx, order: WorkOrder) -> Acceptance | None:
    return next(iter(await tx.run(_ACCEPTANCE, order_id=order.id)), None)


async def late_uploads_of(tx: Tx, order: WorkOrder) -> Sequence[LateUpload]:
    query = tx.system.select(LateUpload).filter_by(order_id=order.id)
    return await tx.all(query.order_by(col(LateUpload.created_at)))


async def orders(
    tx: Tx, stage: OrderState | AcceptanceState | None = None, day: date | None = None, words: str = ""
) -> SelectOfScalar[WorkOrder]:
    query = tx.select(WorkOrder)
    if isinstance(stage, AcceptanceState):
        query = query.where(WorkOrder.has_acceptance(stage))
    elif stage:
        query = query.where(WorkOrder.in_state(stage))
    if day:
        midnight = await tx.moment(datetime.combine(day, time()))
        query = query.where(col(WorkOrder.starts_at) >= midnight, col(WorkOrder.starts_at) < midnight + timedelta(1))
    if words:
        named = col(WorkOrder.patient_id).in_(select(Patient.id).where(mentions(words, Patient.name)))
        query = query.where(
            or_(named, mentions(words, WorkOrder.number, WorkOrder.staff_name, WorkOrder.second_staff_name))
        )
    return query


def is_open() -> ColumnElement[bool]:
    return col(WorkOrder.state).in_(OPEN)


def is_overdue() -> ColumnElement[bool]:
    return and_(col(WorkOrder.state).in_(TIMED), col(WorkOrder.deadline).is_(None))


async def my_round(tx: Tx, day: date | None = None) -> SelectOfScalar[WorkOrder]:
    """A carer's own orders, even if another role of theirs sees more."""
    tx.actor.require(Role.CARER)
    return (await orders(tx, day=day)).where(WorkOrder.given_to(tx.actor.id))
