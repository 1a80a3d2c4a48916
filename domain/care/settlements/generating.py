"""Making settlements from accepted visits: one from chosen visits, or one for each client in a period."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from sqlalchemy import ColumnElement, and_, or_
from sqlmodel import col, select

from domain.care.catalogue.queries import every_item
from domain.care.insurance.covers import Benefits
from domain.care.patients.tables import Patient
from domain.care.settlements import caps, unbilled
from domain.care.settlements.locks import lock_orders, lock_patients
from domain.care.settlements.queries import settlement_with, unsettled
from domain.care.settlements.rules.inputs import Batch, NewSettlement, Period
from domain.care.settlements.rules.lifecycles import SETTLEMENT
from domain.care.settlements.rules.pricing import price
from domain.care.settlements.tables import Settlement, SettlementItem
from domain.care.visits.billable import billables
from domain.care.visits.rules.lifecycles import AcceptanceState, OrderState
from domain.care.visits.tables import WorkOrder
from domain.core.errors import Conflict, Invalid, RuleBroken
from domain.core.queries import among, count
from domain.core.transaction import Tx
from domain.core.values import Shape

# A batch is one transaction. This keeps it short; the next run takes the rest.
MOST_CLIENTS = 200


class Outcome(Shape):
    """One client's part of a batch. In a dry run it has no id or number."""

    id: UUID | None
    number: str | None
    patient_id: UUID
    patient_name: str
    visits: int
    total_fen: int
    insurance_fen: int
    self_pay_fen: int


class BatchResult(Shape):
    dry_run: bool
    settlements: list[Outcome]
    clients_left: int
    # Finished in the period, but still waiting for the family or a supervisor.
    visits_not_ready: int


@dataclass(frozen=True)
class _Draft:
    settlement: Settlement
    items: list[SettlementItem]


async def generate(tx: Tx, new: NewSettlement) -> Settlement:
    SETTLEMENT.decide(None, "create", tx.actor.roles)
    chosen = tx.select(WorkOrder).where(among(WorkOrder.id, new.work_order_ids))
    orders = await tx.all(chosen)
    if len(orders) != len(set(new.work_order_ids)):
        raise Invalid.field("workOrderIds", "有工单不存在，或不在您的数据范围内")
    if len({order.patient_id for order in orders}) > 1:
        raise Invalid.field("workOrderIds", "一张结算单只能包含同一位服务对象的工单")
    patients = await lock_patients(tx, [orders[0].patient_id])
    orders = await lock_orders(tx, chosen)
    await require_billable(tx, orders)
    for order in orders:
        if not new.period_start <= order.service_date <= new.period_end:
            raise Invalid.field("workOrderIds", f"工单 {order.number} 的服务日期 {order.service_date} 不在结算周期内")
    free = {order.id for order in await tx.all(unsettled(tx).where(among(WorkOrder.id, new.work_order_ids)))}
    for order in orders:
        if order.id not in free and (holder := await settlement_with(tx.system, order.id)):
            raise Conflict(f"工单 {order.number} 已在结算单 {holder.number} 中")
    [draft] = await _save(tx, await _drafts(tx, patients, orders, new))
    await unbilled.withdraw(tx, orders)
    return draft.settlement


async def run_batch(tx: Tx, batch: Batch, org_ids: Collection[UUID] | None = None) -> BatchResult:
    """Running it again settles only what has been accepted since."""
    SETTLEMENT.decide(None, "create", tx.actor.roles)
    only = {"patient_id": batch.patient_id} if batch.patient_id else {}
    due = unsettled(tx, batch.period_start, batch.period_end).filter_by(**only)
    if org_ids is not None:
        due = due.where(among(WorkOrder.org_id, org_ids))
    ids = sorted(await tx.all(select(due.subquery().c.patient_id).distinct()))
    if batch.dry_run:
        patients = await tx.all(tx.system.select(Patient).where(among(Patient.id, ids)))
        drafts = await _drafts(tx, patients, await tx.all(due.where(among(WorkOrder.patient_id, ids))), batch)
        await _estimate(tx, drafts)
    else:
        patients = await lock_patients(tx, ids[:MOST_CLIENTS])
        orders = await lock_orders(tx, due.where(among(WorkOrder.patient_id, ids[:MOST_CLIENTS])))
        drafts = await _save(tx, await _drafts(tx, patients, orders, batch))
        await unbilled.withdraw(tx, orders)
    within = col(WorkOrder.service_date).between(batch.period_start, batch.period_end)
    waiting = tx.select(WorkOrder).filter_by(**only).where(within, _is_not_ready())
    unsaved = {"id": None, "number": None} if batch.dry_run else {}
    return BatchResult(
        dry_run=batch.dry_run,
        settlements=[Outcome.model_validate(draft.settlement).model_copy(update=unsaved) for draft in drafts],
        clients_left=len(ids) - len(patients),
        visits_not_ready=await count(tx, waiting),
    )


async def price_visits(tx: Tx, settlements: dict[UUID, UUID], orders: Sequence[WorkOrder]) -> list[SettlementItem]:
    """Unsaved items, before the cap is shared out. `settlements` gives each client's settlement."""
    benefits = await Benefits.of(tx, settlements.keys())
    codes: dict[UUID | None, str] = {item.id: item.code for item in await every_item(tx)}
    items = []
    for visit in await billables(tx, orders):
        order = visit.order
        benefit = benefits.on(order.patient_id, order.service_date)
        for line in visit.lines:
            signed, record = line.item, line.record
            took = record.ended_at - record.started_at if record and record.started_at and record.ended_at else None
            result = record.result if record else None
            cost = price(signed.unit_price_fen, result, signed.standard_minutes, took, visit.charged_percent)
            item = SettlementItem(
                tenant_id=order.tenant_id,
                settlement_id=settlements[order.patient_id],
                patient_id=order.patient_id,
                order_id=order.id,
                order_number=order.number,
                starts_at=order.starts_at,
                served_on=order.service_date,
                staff_name=order.carer_names or None,
                ordinal=signed.ordinal,
                item_name=signed.name,
                item_code=codes.get(signed.service_item_id),
                unit_price_fen=signed.unit_price_fen,
                amount_fen=cost.fen,
                basis=cost.basis,
            )
            if benefit and benefit.terms.covers(benefit.grade, item.item_code):
                item.policy_id, item.version_id = benefit.policy_id, benefit.version_id
                item.cover_id, item.grade = benefit.cover_id, benefit.grade
            items.append(item)
    return items


async def require_billable(tx: Tx, orders: Sequence[WorkOrder], advice: str = "") -> None:
    for visit in await billables(tx, orders):
        if visit.obstacle:
            raise RuleBroken(f"工单 {visit.order.number} 不能结算：{visit.obstacle}{advice}")


def _is_not_ready() -> ColumnElement[bool]:
    undecided = WorkOrder.has_acceptance(AcceptanceState.PENDING, AcceptanceState.REJECTED)
    return and_(WorkOrder.in_state(OrderState.COMPLETED), or_(undecided, col(WorkOrder.held)))


async def _drafts(tx: Tx, patients: Sequence[Patient], orders: Sequence[WorkOrder], period: Period) -> list[_Draft]:
    deadline = tx.now + timedelta(minutes=(await tx.site()).settlements.review_minutes)
    served = {order.patient_id for order in orders}
    settlements = [
        Settlement(
            org_id=patient.org_id,
            number="",
            patient_id=patient.id,
            patient_name=patient.name,
            period_start=period.period_start,
            period_end=period.period_end,
            deadline=deadline,
        )
        for patient in sorted(patients, key=lambda patient: patient.name)
        if patient.id in served
    ]
    items = defaultdict(list)
    for item in await price_visits(tx, {each.patient_id: each.id for each in settlements}, orders):
        items[item.settlement_id].append(item)
    return [_Draft(settlement, items[settlement.id]) for settlement in settlements]


async def _estimate(tx: Tx, drafts: Sequence[_Draft]) -> None:
    new = [item for draft in drafts for item in draft.items]
    shares = await caps.shares(tx, {item.patient_id for item in new}, new)
    funds = {item.id: share.fund for item, share in shares}
    for draft in drafts:
        for item in draft.items:
            item.insurance_fen = funds.get(item.id, 0)
        draft.settlement.add_up(draft.items)


async def _save(tx: Tx, drafts: list[_Draft]) -> list[_Draft]:
    if drafts:
        new = [item for draft in drafts for item in draft.items]
        await caps.share_out(tx, {item.patient_id for item in new}, new)
        for draft, number in zip(drafts, await tx.numbers("JS", len(drafts)), strict=True):
            draft.settlement.number = number
            draft.settlement.add_up(draft.items)
        await tx.create_all([draft.settlement for draft in drafts])
        tx.session.add_all(new)
    return drafts
