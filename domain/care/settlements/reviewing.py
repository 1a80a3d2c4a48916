"""Approving, returning and voiding a settlement."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from uuid import UUID

from sqlmodel import col, delete, select
from sqlmodel.sql.expression import SelectOfScalar

from domain.care.family.purposes import Purpose
from domain.care.family.telling import tell
from domain.care.patients.tables import Patient
from domain.care.settlements import caps, debts
from domain.care.settlements.generating import price_visits, require_billable
from domain.care.settlements.locks import lock_orders, lock_patients
from domain.care.settlements.queries import items_of
from domain.care.settlements.rules.inputs import Approvals, Resubmission, Verdict
from domain.care.settlements.rules.lifecycles import FundState, ItemState
from domain.care.settlements.tables import Settlement, SettlementItem
from domain.care.visits.billable import is_billable
from domain.care.visits.tables import WorkOrder
from domain.core.actor import Role
from domain.core.errors import Conflict, Invalid, RuleBroken
from domain.core.money import grouped
from domain.core.queries import among
from domain.core.transaction import Tx
from domain.core.values import Shape
from domain.notifications.rules import Message
from domain.payments import charges
from domain.payments.tables.charges import Charge
from domain.tasks.chasing import withdraw_tasks


class Approved(Shape):
    approved: int


async def lock(tx: Tx, settlement_id: UUID) -> Settlement:
    """After its client, and its visits."""
    found = await tx.get(Settlement, settlement_id)
    await lock_patients(tx, [found.patient_id])
    await lock_orders(tx, _orders_in(tx, found))
    return await tx.lock(Settlement, settlement_id)


@asynccontextmanager
async def deciding(tx: Tx, settlement_id: UUID, action: str, note: str | None = None) -> AsyncIterator[Settlement]:
    """A move that ends the present wait."""
    await lock(tx, settlement_id)
    async with tx.act(Settlement, settlement_id, action, note) as settlement:
        settlement.deadline, settlement.reminded = None, False
        await withdraw_tasks(tx, settlement, f"结算单{settlement.state.label}")
        yield settlement


async def approve(tx: Tx, settlement_id: UUID, verdict: Verdict) -> Settlement:
    async with deciding(tx, settlement_id, "approve", verdict.comment) as settlement:
        if verdict.version not in (None, settlement.version - 1):
            raise Conflict(f"结算单 {settlement.number} 刚刚有变化，请刷新后重新核对")
        await require_billable(tx, await tx.all(_orders_in(tx, settlement)), f"。请退回 {settlement.number} 重算")
        settlement.approved_at = tx.now
        await debts.charge_family(tx, settlement, settlement.self_pay_fen, "审核通过")
        await debts.charge_funds(tx, settlement, await items_of(tx, settlement), "审核通过")
        await ask_family_to_pay(tx, settlement, settlement.self_pay_fen)
    return settlement


async def approve_all(tx: Tx, approvals: Approvals) -> Approved:
    """All or none."""
    tx.actor.require(Role.FINANCE)
    versions = {each.id: each.version for each in approvals.settlements}
    found = [await tx.get(Settlement, settlement_id) for settlement_id in sorted(versions)]
    await lock_patients(tx, [settlement.patient_id for settlement in found])
    for settlement in found:
        await approve(tx, settlement.id, Verdict(version=versions[settlement.id]))
    return Approved(approved=len(found))


async def send_back(tx: Tx, settlement_id: UUID, reason: str) -> Settlement:
    async with deciding(tx, settlement_id, "return", reason) as settlement:
        await _wait_for_finance(tx, settlement)
    return settlement


async def resubmit(tx: Tx, settlement_id: UUID, changes: Resubmission) -> Settlement:
    """Priced afresh, with today's cover and terms. A visit that may no longer be billed drops out."""
    async with deciding(tx, settlement_id, "resubmit") as settlement:
        kept = _orders_in(tx, settlement).where(is_billable(), ~among(WorkOrder.id, changes.drop_order_ids))
        orders = await tx.all(kept)
        if not orders:
            raise Invalid.field("dropOrderIds", "没有剩下可以结算的工单，请作废这张结算单")
        await tx.session.exec(delete(SettlementItem).where(col(SettlementItem.settlement_id) == settlement.id))
        items = await price_visits(tx, {settlement.patient_id: settlement.id}, orders)
        await caps.share_out(tx, [settlement.patient_id], items)
        tx.session.add_all(items)
        settlement.add_up(items)
        await _wait_for_finance(tx, settlement)
    return settlement


async def void(tx: Tx, settlement_id: UUID, reason: str) -> Settlement:
    """Frees its visits, and what it used of the cap."""
    async with deciding(tx, settlement_id, "void", reason) as settlement:
        items = await items_of(tx, settlement)
        if any(item.fund is not FundState.UNCLAIMED for item in items):
            raise RuleBroken("基金部分已经申报，不能作废。可以先作废申报单，或在结清后申请退款")
        owed = [await tx.system.lock(Charge, settlement.charge_id)] if settlement.charge_id else []
        for charge in (*owed, *await debts.fund_charges(tx, settlement)):
            if charge.paid.total:
                raise RuleBroken(f"已收到 {grouped(charge.paid.total)} 元，不能作废。请在结清或核销余款后申请退款")
            await charges.cancel(tx, charge.id, f"结算单作废：{reason}")
        for item in items:
            item.state = ItemState.RELEASED
        if owed:
            await tell_family(tx, settlement, "账单已作废，无需付款", f"账单 {settlement.number} 已作废。")
    await caps.share_out(tx, [settlement.patient_id])
    return settlement


async def ask_family_to_pay(tx: Tx, settlement: Settlement, fen: int) -> None:
    wait = timedelta(minutes=(await tx.site()).settlements.remind_minutes)
    settlement.deadline, settlement.reminded = tx.now + wait, False
    if fen:
        await tell_family(tx, settlement, "有账单待付款", f"账单 {settlement.number} 待付 {grouped(fen)} 元。")


async def tell_family(tx: Tx, settlement: Settlement, title: str, body: str) -> None:
    message = Message(f"{settlement.id}/{settlement.version}", title, body, f"/h5/family/bills/{settlement.id}")
    await tell(tx, await tx.system.get(Patient, settlement.patient_id), Purpose.BILL, message, settlement)


async def _wait_for_finance(tx: Tx, settlement: Settlement) -> None:
    settlement.deadline = tx.now + timedelta(minutes=(await tx.site()).settlements.review_minutes)


def _orders_in(tx: Tx, settlement: Settlement) -> SelectOfScalar[WorkOrder]:
    billed = select(SettlementItem.order_id).filter_by(settlement_id=settlement.id)
    return tx.system.select(WorkOrder).where(col(WorkOrder.id).in_(billed))
