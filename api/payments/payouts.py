"""Payouts and split ratios, for finance."""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Query, Response
from pydantic import Field
from sqlmodel import col

from api.dependencies import BLANK_IS_NONE, Paged, Read, Words, Write
from api.envelope import Envelope, Listing, Receipt, listing, ok
from api.pages import Render, page_router
from api.payments.exports import export, exportable
from api.tasks.kind import Kind
from domain.core.money import to_yuan
from domain.core.queries import page_of
from domain.core.values import Day, Input, Reason, Shape
from domain.payments import payout_control, payout_lists, payout_tasks, ratios, splits
from domain.payments.payout_lists import Wanted
from domain.payments.rules.payouts import PayoutKind, PayoutState, Way
from domain.payments.rules.splits import NewRatios, Ratios
from domain.payments.tables.payouts import Payout, RatioVersion

router = APIRouter(prefix="/api/payments", tags=["payments: payouts"])
pages = page_router("/console/payments")

TASK_KINDS = {payout_tasks.PAYOUT_TASK: Kind(Payout, payout_control.apply_answer, "/console/payments/payouts/{}")}


class PayoutView(Receipt):
    kind: PayoutKind
    line_number: str
    description: str
    payee_id: UUID | None
    payee_name: str | None
    charge_id: UUID | None
    amount: int = Field(description="In fen, before the payee's debt is deducted.")
    deducted: int
    way: Way | None
    out_no: str | None
    wechat_no: str | None
    serial: str | None
    trouble: str | None
    created_at: datetime
    done_at: datetime | None


class RatiosView(Shape):
    ordinal: int = Field(description="Zero for the defaults.")
    ratios: Ratios


class PayoutNote(Input):
    note: Reason


async def _wanted(
    words: Words = "",
    status: Annotated[PayoutState | None, BLANK_IS_NONE] = None,
    kind: Annotated[PayoutKind | None, BLANK_IS_NONE] = None,
    payee_id: Annotated[UUID | None, BLANK_IS_NONE, Query(alias="payeeId")] = None,
    charge_id: Annotated[UUID | None, BLANK_IS_NONE, Query(alias="chargeId")] = None,
    since: Annotated[Day | None, BLANK_IS_NONE] = None,
    until: Annotated[Day | None, BLANK_IS_NONE] = None,
) -> Wanted:
    return Wanted(words, status, kind, payee_id, charge_id, since, until)


Filter = Annotated[Wanted, Depends(_wanted)]


@router.get("/payouts")
async def list_payouts(tx: Read, paging: Paged, wanted: Filter) -> Envelope[Listing[PayoutView]]:
    page = await page_of(tx, await payout_lists.payouts(tx, wanted), paging, "amount")
    return listing(page, PayoutView.model_validate)


@router.get("/payouts/export", response_class=Response)
async def export_payouts(tx: Read, wanted: Filter) -> Response:
    tx.actor.require(*Payout.readers)
    found = await exportable(tx, (await payout_lists.payouts(tx, wanted)).order_by(col(Payout.created_at)))
    headings = (
        *("登记时间", "业务单号", "类别", "收款人", "金额", "抵扣", "实付"),
        *("状态", "方式", "完成时间", "商户单号", "微信单号", "银行流水号", "说明"),
    )
    rows = [
        (
            *(each.created_at, each.line_number, each.kind, each.payee_name),
            *(to_yuan(fen) for fen in (each.amount, each.deducted, each.paid_out)),
            *(each.state, each.way, each.done_at, each.out_no, each.wechat_no, each.serial, each.trouble),
        )
        for each in found
    ]
    return await export(tx, "付款与分账", headings, rows)


@router.get("/payouts/{payout_id}")
async def get_payout(payout_id: UUID, tx: Read) -> Envelope[PayoutView]:
    return ok(PayoutView.model_validate(await tx.get(Payout, payout_id)))


@router.post("/payouts/{payout_id}/hurry")
async def hurry_payout(payout_id: UUID, write: Write) -> Envelope[Receipt]:
    """Ask WeChat Pay now."""
    return await write(Receipt, payout_control.hurry, payout_id)


@router.post("/payouts/{payout_id}/recall")
async def recall_payout(payout_id: UUID, body: PayoutNote, write: Write) -> Envelope[Receipt]:
    """Cancel a transfer that its payee has not confirmed. The payout then becomes a task for finance."""
    return await write(Receipt, payout_control.recall, payout_id, body.note)


@router.post("/payouts/{payout_id}/take-over")
async def take_over_payout(payout_id: UUID, write: Write) -> Envelope[Receipt]:
    """Stop waiting for the payee's account. The payout becomes a task, in which a bank transfer is recorded."""
    return await write(Receipt, payout_control.take_over, payout_id)


@router.get("/ratios")
async def get_ratios(tx: Read) -> Envelope[RatiosView]:
    tx.actor.require(*RatioVersion.readers)
    ordinal, current = await ratios.in_force(tx)
    return ok(RatiosView(ordinal=ordinal, ratios=current))


@router.post("/ratios")
async def publish_ratios(body: NewRatios, write: Write) -> Envelope[RatiosView]:
    """For work that is agreed from now on."""
    return await write(RatiosView, ratios.publish, body)


@pages.get("/payouts")
async def payouts_page(render: Render, tx: Read, paging: Paged, wanted: Filter) -> Response:
    tx.actor.require(*Payout.readers)
    return await render(
        "payments/payouts.html",
        page=await page_of(tx, await payout_lists.payouts(tx, wanted), paging),
        states={state: state.label for state in PayoutState},
        kinds={kind: kind.label for kind in PayoutKind},
    )


@pages.get("/payouts/{payout_id}")
async def payout_page(payout_id: UUID, render: Render, tx: Read) -> Response:
    payout = await tx.get(Payout, payout_id)
    return await render.case(
        "payments/payout.html",
        payout,
        offers=payout.lifecycle.offers(payout.state, tx.actor.roles),
        split=payout.charge_id and await splits.of(tx, payout.charge_id),
        related=await splits.payouts_of(tx, payout.charge_id) if payout.charge_id else [],
    )


@pages.get("/ratios")
async def ratios_page(render: Render, tx: Read, paging: Paged) -> Response:
    tx.actor.require(*RatioVersion.readers)
    ordinal, current = await ratios.in_force(tx)
    page = await page_of(tx, tx.system.select(RatioVersion), paging, default="ordinal,desc")
    return await render("payments/ratios.html", ordinal=ordinal, ratios=current, page=page)
