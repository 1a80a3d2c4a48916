"""Payments, as finance sees them: the routes, the pages and the export."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Query, Response
from sqlmodel import col
from sqlmodel.sql.expression import SelectOfScalar

from api.dependencies import BLANK_IS_NONE, Paged, Read, Words, Write
from api.envelope import Envelope, Listing, Receipt, listing, ok
from api.pages import Render, page_router
from api.payments.exports import export, exportable
from api.tasks.kind import Kind
from domain.core.money import to_yuan
from domain.core.queries import among, mentions, page_of
from domain.core.transaction import Tx
from domain.core.values import Day, Grounds, Shape
from domain.payments import charges, journal, orders, paying, refunds, reversals
from domain.payments.periods import on_days
from domain.payments.rules.paying import Method, PaymentState
from domain.payments.tables.charges import Charge, Payment

router = APIRouter(prefix="/api/payments/payments", tags=["payments"])
pages = page_router("/console/payments")

_PAGE = "/console/payments/payments/{}"
TASK_KINDS = {
    paying.DOUBT: Kind(Payment, paying.note_checked, _PAGE),
    reversals.REVERSAL: Kind(Payment, reversals.apply_answer, _PAGE, lock=charges.lock_payment),
}


class PaymentView(Shape):
    """Amounts are in fen. Once it is paid, labour, material, other and excess add up to the amount."""

    id: UUID
    status: str
    number: str
    charge_id: UUID
    method: Method
    amount: int
    labour: int
    material: int
    other: int
    excess: int
    refunded: int
    out_trade_no: str | None
    transaction_id: str | None
    serial: str | None
    doubts: list[str]
    paid_at: datetime | None
    created_at: datetime


async def _chosen(
    tx: Read,
    words: Words = "",
    status: Annotated[PaymentState | None, BLANK_IS_NONE] = None,
    method: Annotated[Method | None, BLANK_IS_NONE] = None,
    since: Annotated[Day | None, BLANK_IS_NONE, Query(description="The first day on which it was paid.")] = None,
    until: Annotated[Day | None, BLANK_IS_NONE, Query(description="The last such day.")] = None,
    charge_id: Annotated[UUID | None, Query(alias="chargeId")] = None,
) -> SelectOfScalar[Payment]:
    tx.actor.require(*Payment.readers)
    own = (Payment.number, Payment.out_trade_no, Payment.transaction_id, Payment.serial)
    matching = mentions(words, *own, Charge.number, Charge.payer_name, Charge.description, Charge.line_number)
    days = on_days(Payment.paid_at, since, until, (await tx.site()).calendar.zone)
    exact = {name: value for name, value in (("method", method), ("charge_id", charge_id)) if value}
    return tx.select(Payment).filter_by(**exact).where(Payment.in_state(status), matching, days).join(Charge)


Chosen = Annotated[SelectOfScalar[Payment], Depends(_chosen)]


@router.get("")
async def list_payments(tx: Read, chosen: Chosen, paging: Paged) -> Envelope[Listing[PaymentView]]:
    return listing(await page_of(tx, chosen, paging, "amount", "paidAt"), PaymentView.model_validate)


@router.get("/export", response_class=Response)
async def export_payments(tx: Read, chosen: Chosen) -> Response:
    payments = await exportable(tx, chosen.order_by(col(Payment.created_at)))
    of = await _charges_of(tx, payments)
    headings = ("收款单号", "付款人", "事由", "业务单号", "状态", "方式", "收款时间")
    amounts = ("金额", "人工费", "材料费", "其他", "多收", "已退")
    rows = [
        (
            *(each.number, of[each.id].payer_name, of[each.id].description, of[each.id].line_number),
            *(each.state, each.method, each.paid_at),
            *map(to_yuan, (each.amount, each.labour, each.material, each.other, each.excess, each.refunded)),
            *(each.out_trade_no, each.transaction_id, each.serial),
        )
        for each in payments
    ]
    return await export(tx, "收款", (*headings, *amounts, "商户订单号", "微信订单号", "流水号或收据号"), rows)


@router.get("/{payment_id}")
async def get_payment(payment_id: UUID, tx: Read) -> Envelope[PaymentView]:
    return ok(PaymentView.model_validate(await tx.get(Payment, payment_id)))


@router.post("/{payment_id}/look-up")
async def look_payment_up(payment_id: UUID, write: Write) -> Envelope[Receipt]:
    """Have WeChat Pay asked now."""
    return await write(Receipt, orders.hurry, payment_id)


@router.post("/{payment_id}/reversal")
async def ask_for_reversal(payment_id: UUID, body: Grounds, write: Write) -> Envelope[Receipt]:
    """For cash or a bank transfer that was recorded by mistake. A second person approves it, as a task."""
    return await write(Receipt, reversals.ask, payment_id, body.reason)


@pages.get("")
async def payments_page(render: Render, tx: Read, chosen: Chosen, paging: Paged) -> Response:
    page = await page_of(tx, chosen, paging)
    return await render(
        "payments/payments.html",
        page=page,
        charge_of=await _charges_of(tx, page.items),
        states={state: state.label for state in PaymentState},
        methods={method: method.label for method in Method},
    )


@pages.get("/payments/{payment_id}")
async def payment_page(payment_id: UUID, render: Render, tx: Read) -> Response:
    payment = await tx.get(Payment, payment_id)
    entries = await journal.entries_about(tx, payment)
    left, excess_left = await refunds.refundable(tx, payment)
    return await render.case(
        "payments/payment.html",
        payment,
        charge=await tx.get(Charge, payment.charge_id),
        refunds=await refunds.of_payment(tx, payment.id),
        refundable=left.total + excess_left,
        entries=entries,
        lines=await journal.lines_of(tx, entries),
    )


async def _charges_of(tx: Tx, payments: Sequence[Payment]) -> dict[UUID, Charge]:
    """By payment."""
    query = tx.system.select(Charge).where(among(Charge.id, {payment.charge_id for payment in payments}))
    by_id = {charge.id: charge for charge in await tx.all(query)}
    return {payment.id: by_id[payment.charge_id] for payment in payments}
