"""Taking up what WeChat Pay did in the time that a restored database has forgotten.

Numbers are made from business facts, so we can work out those that would have been used, and ask for them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from domain.core.errors import Conflict
from domain.core.lifecycle import Standing
from domain.core.transaction import Tx
from domain.payments import (
    charges,
    merchants,
    orders,
    paying,
    payout_orders,
    payouts,
    refund_steps,
    refunds,
    subsidies,
)
from domain.payments.payout_orders import Order
from domain.payments.payout_tasks import hand_over
from domain.payments.rules.paying import WITHHELD, Paid, trade_number
from domain.payments.rules.payouts import IN_FLIGHT, QUEUED, UNSENT, Outcome, PayoutKind, PayoutState, Report, Way
from domain.payments.rules.refunds import Refunded, RefundState, refund_number
from domain.payments.tables.charges import Charge, Payment
from domain.payments.tables.payouts import Payee, Payout
from domain.payments.tables.refunds import Refund
from domain.payments.unfreezing import let_go
from domain.tasks.chasing import withdraw_tasks

_FOUND = "恢复备份之后，在微信支付查到了这一笔"
# How many more refunds of one payment than we know of may have been forgotten.
_REFUNDS_AHEAD = 5


@dataclass(frozen=True)
class Lead:
    """One way by which a payout may have gone."""

    way: Way
    mchid: str
    order: Order
    # The merchant was switched off before the backup, so its keys may well have been withdrawn.
    retired: bool = False


async def may_repeat(tx: Tx, record: Payout | Payment) -> bool:
    restore = await tx.restore()
    return restore is not None and restore.may_repeat(record.created_at)


async def next_trade(tx: Tx, charge_id: UUID) -> tuple[str, str] | None:
    """The merchant and the number of the order that the payer's next tap would open."""
    charge, merchant = await tx.get(Charge, charge_id), await merchants.active(tx)
    if merchant is None or not (amount := charge.outstanding.total):
        return None
    ordinal = await paying.next_ordinal(tx, charge_id)
    return merchant.mchid, trade_number(charge.tenant_id, charge.reference, ordinal, amount)


async def adopt_order(tx: Tx, charge_id: UUID, out_trade_no: str, openid: str | None, paid: Paid | None) -> None:
    charge, merchant = await tx.lock(Charge, charge_id), await merchants.active(tx)
    if merchant is None or await next_trade(tx, charge_id) != (merchant.mchid, out_trade_no):
        raise Conflict("这笔应收已有变化")
    order = await orders.add_order(tx, charge, merchant, await paying.next_ordinal(tx, charge_id), openid)
    await (paying.settle(tx, paid) if paid else charges.withdraw(tx, order, _FOUND))


async def refund_numbers(tx: Tx, refund: Refund, payment: Payment) -> list[str]:
    """Its own, then those of its amount that no refund has: people may ask for refunds again in another order."""
    if not (refund.by_wechat and payment.out_trade_no) or refund.state in refund.lifecycle.final:
        return []
    own = [refund.out_refund_no] if refund.out_refund_no and refund.state is not RefundState.FAILED else []
    if refund.state not in (RefundState.ASKED, RefundState.APPROVED, RefundState.REFUSED, RefundState.FAILED):
        return own
    known = [each.out_refund_no for each in await refunds.of_payment(tx, payment.id)]
    ordinals = range(1, len(known) + _REFUNDS_AHEAD + 1)
    possible = (refund_number(payment.out_trade_no, ordinal, refund.amount) for ordinal in ordinals)
    return own + [number for number in possible if number not in known]


async def adopt_refund(tx: Tx, seen: Refund, said: Refunded) -> None:
    _, payment, refund = await refunds.lock(tx, seen.id)
    _require_unchanged(refund, seen)
    if said.out_refund_no != refund.out_refund_no:
        await withdraw_tasks(tx, refund, _FOUND)
        if refund.state is RefundState.FAILED:
            refund = await refund_steps.replace(tx, refund, payment, refund.method, _FOUND)
        async with tx.act(Refund, refund.id, "recover", _FOUND):
            refund.out_refund_no, refund.sent_at, refund.look_at = said.out_refund_no, tx.now, tx.now
    elif refund.state is RefundState.REFUSED:
        await withdraw_tasks(tx, refund, _FOUND)
    await refunds.settle(tx, said)


async def leads(tx: Tx, payout: Payout) -> Sequence[Lead]:
    if payout.state not in (PayoutState.HELD, *UNSENT, *IN_FLIGHT):
        return []
    order = await payout_orders.order_for(tx, payout)
    if payout.share_id:
        mchid = (await tx.get(Payout, payout.share_id)).mchid
        return [Lead(Way.RETURN, mchid, order)] if mchid else []
    found, unfreezes = [], payout.kind is PayoutKind.UNFREEZE
    if payout.payment_id and (mchid := (await tx.get(Payment, payout.payment_id)).mchid):
        found.append(Lead(Way.UNFREEZE if unfreezes else Way.SHARE, mchid, order))
    if not unfreezes:
        by_transfer = replace(order, transaction_id=None)
        restore = await tx.restore()
        assert restore
        for merchant in await merchants.every(tx):
            retired = merchant.state is Standing.DISABLED and merchant.updated_at < restore.backup_at
            found.append(Lead(Way.TRANSFER, merchant.mchid, by_transfer, retired))
    return found


async def adopt_payout(tx: Tx, lead: Lead, attempt: int, said: Report) -> None:
    payout = await tx.lock(Payout, lead.order.payout.id)
    _require_unchanged(payout, lead.order.payout)
    if payout.state is PayoutState.HELD:
        await subsidies.release(tx, payout.id, _FOUND)
    if payout.state not in IN_FLIGHT or (payout.out_no, payout.way) != (said.out_no, lead.way):
        account = (await tx.get(Payee, payout.payee_id)).account if payout.payee_id else None
        async with tx.act(Payout, payout.id, "recover", _FOUND):
            payout.attempt = attempt
            payout_orders.fix_order(tx, payout, lead.way, lead.mchid, account)
            # More than is owed is a mismatch, which `settle` gives to finance.
            payout.sent = min(said.amount or payout.due, payout.amount)
            if said.outcome is not Outcome.PAID and lead.way is Way.TRANSFER and account is None:
                # Its account is forgotten too, so we cannot give the payee the means to confirm it.
                payout.recall_to = PayoutState.READY
            if lead.way is Way.TRANSFER:
                await let_go(tx, payout)
    await payouts.settle(tx, said)


async def withhold_payout(tx: Tx, payout_id: UUID) -> None:
    payout = await tx.lock(Payout, payout_id)
    if not may_withhold_payout(payout):
        raise Conflict("这笔付款已有变化")
    await hand_over(tx, payout, WITHHELD)


def may_withhold_payout(payout: Payout) -> bool:
    """Not one that WeChat Pay may have, nor one that brings money back."""
    return payout.state in QUEUED and payout.kind not in (PayoutKind.RETURN, PayoutKind.UNFREEZE)


async def withhold_refund(tx: Tx, refund_id: UUID) -> None:
    *_, refund = await refunds.lock(tx, refund_id)
    if refund.state is not RefundState.APPROVED:
        raise Conflict("这笔退款已有变化")
    await refund_steps.refuse(tx, refund, WITHHELD, tx.now)


def _require_unchanged(locked: Payout | Refund, seen: Payout | Refund) -> None:
    if locked.version != seen.version:
        raise Conflict(f"这笔{locked.lifecycle.label}已有变化")
