"""An order's money, rating and warranty, for an order that the caller has been allowed to read."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from sqlmodel import col

from domain.core.transaction import Tx
from domain.payments import splits
from domain.payments.rules.parties import Parts
from domain.payments.rules.payouts import OWED
from domain.payments.rules.splits import Shares
from domain.payments.tables.charges import Charge
from domain.payments.tables.payouts import Payout
from domain.payments.tables.refunds import Refund
from domain.repair.orders.rules.lifecycles import ENDED, RepairState
from domain.repair.orders.tables import RepairOrder
from domain.repair.pay.rules import ClaimState, warranty_end
from domain.repair.pay.tables import WarrantyClaim


@dataclass(frozen=True)
class Standing:
    """Shares and payouts are for the office: show a customer neither, and a worker only their own."""

    # None until there is something to pay. Give it to `cashier_path`.
    charge: Charge | None
    billed: Parts
    paid: Parts
    refunded: Parts
    outstanding: Parts
    refunds: Sequence[Refund]
    shares: Shares | None
    # The worker's earnings and subsidy, and the agent's commission.
    payouts: Sequence[Payout]
    may_rate: bool
    # The warranty's last day.
    warranty_until: date | None
    may_claim: bool
    claims: Sequence[WarrantyClaim]


async def standing(tx: Tx, order: RepairOrder) -> Standing:
    tx = tx.system
    charge = await charge_of(tx, order)
    split = await splits.of(tx, charge.id) if charge else None
    refunds = tx.select(Refund).filter_by(charge_id=order.charge_id).order_by(col(Refund.number))
    payouts = [each for each in await splits.payouts_of(tx, charge.id) if each.kind in OWED] if charge else []
    end = await end_of_warranty(tx, order)
    return Standing(
        charge=charge,
        billed=billed(order),
        paid=charge.paid if charge else Parts(),
        refunded=charge.refunded if charge else Parts(),
        outstanding=charge.outstanding if charge else Parts(),
        refunds=await tx.all(refunds) if charge else [],
        shares=split.shares if split else None,
        payouts=[*payouts, await tx.get(Payout, order.subsidy_id)] if order.subsidy_id else payouts,
        may_rate=await against_rating(tx, order) is None,
        warranty_until=end.date() - timedelta(days=1) if end else None,
        may_claim=await against_claim(tx, order) is None,
        claims=await claims_of(tx, order),
    )


def billed(order: RepairOrder) -> Parts:
    """The call-out fee pays for the worker's time, so it is booked and shared as labour."""
    return Parts(labour=order.bill_labour_fen + order.bill_call_out_fen, material=order.bill_material_fen)


async def charge_of(tx: Tx, order: RepairOrder, *, lock: bool = False) -> Charge | None:
    if order.charge_id is None:
        return None
    return await (tx.system.lock if lock else tx.system.get)(Charge, order.charge_id)


def kept_fen(charge: Charge) -> int:
    """What the platform keeps once the charge is paid."""
    return (charge.parts - charge.refunded).total


async def claims_of(tx: Tx, order: RepairOrder) -> Sequence[WarrantyClaim]:
    query = tx.system.select(WarrantyClaim).filter_by(order_id=order.id)
    return await tx.all(query.order_by(col(WarrantyClaim.ordinal)))


async def end_of_warranty(tx: Tx, order: RepairOrder) -> datetime | None:
    if order.state is not RepairState.COMPLETED or not order.handed_over_at or not order.warranty_days:
        return None
    return warranty_end(order.handed_over_at.astimezone((await tx.site()).calendar.zone), order.warranty_days)


async def against_rating(tx: Tx, order: RepairOrder) -> str | None:
    days = (await tx.site()).repair_pay.rating_days
    if order.state is not RepairState.COMPLETED or not order.ended_at:
        return "订单完成后才能评价"
    if order.stars:
        return "这个订单已经评价过了"
    return f"订单完成已超过 {days} 天，不能再评价" if tx.now >= order.ended_at + timedelta(days=days) else None


async def against_claim(tx: Tx, order: RepairOrder) -> str | None:
    end = await end_of_warranty(tx, order)
    if end is None:
        return "这个订单不含保修"
    if tx.now >= end:
        return f"保修期已于 {end.date() - timedelta(days=1)} 结束"
    for claim in await claims_of(tx, order):
        if claim.state is ClaimState.OPEN:
            return "上一个保修申请还在处理中"
        if claim.rework_id and (rework := await tx.system.get(RepairOrder, claim.rework_id)).state not in ENDED:
            return f"返修单 {rework.number} 还没有结束"
    return None
