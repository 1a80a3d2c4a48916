"""Payees and their accounts, for finance."""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Response

from activities.payments.merchants import app_for
from api.dependencies import BLANK_IS_NONE, Calling, Paged, Read, Words, Write
from api.envelope import Envelope, Listing, Receipt, listing, ok
from api.pages import Render, page_router
from api.payments.payee_page import binding_path, own_path
from api.payments.payouts import PayoutNote
from api.tasks.kind import Kind
from domain.core.actor import Role
from domain.core.queries import page_of
from domain.core.values import Shape
from domain.payments import debt_clearing, debts, payees, payout_control, payout_lists
from domain.payments.payout_lists import Wanted
from domain.payments.rules.parties import PartyKind
from domain.payments.rules.payees import Invitation, MerchantAccount, PayeeState
from domain.payments.rules.payouts import BankTransfer
from domain.payments.tables.payouts import Payee, Payout

router = APIRouter(prefix="/api/payments/payees", tags=["payments: payouts"])
pages = page_router("/console/payments/payees")

TASK_KINDS = {
    payees.ACCOUNT_TASK: Kind(Payee, payees.apply_answer, "/console/payments/payees/{}"),
    debt_clearing.WRITE_OFF_TASK: Kind(Payout, debt_clearing.apply_answer, "/console/payments/payouts/{}"),
}

Status = Annotated[PayeeState | None, BLANK_IS_NONE]


class PayeeView(Receipt):
    kind: PartyKind
    party_id: UUID
    name: str


class PayeeDetail(PayeeView):
    debt: int


class Invited(Receipt):
    invitation: int
    invited_until: datetime


class Link(Shape):
    url: str


@router.get("")
async def list_payees(
    tx: Read, paging: Paged, words: Words = "", status: Status = None
) -> Envelope[Listing[PayeeView]]:
    return listing(await page_of(tx, payout_lists.payees(tx, words, status), paging, "name"), PayeeView.model_validate)


@router.get("/{payee_id}")
async def get_payee(payee_id: UUID, tx: Read) -> Envelope[PayeeDetail]:
    """`debt`, in fen, is what later payouts will keep back."""
    payee = await tx.get(Payee, payee_id)
    return ok(PayeeDetail(**vars(PayeeView.model_validate(payee)), debt=await debts.debt_of(tx, payee)))


@router.post("/{payee_id}/invite")
async def invite_payee(payee_id: UUID, body: Invitation, write: Write) -> Envelope[Link]:
    """A link that binds, once, the WeChat account in which it is opened."""
    write.actor.require(Role.FINANCE)
    await app_for(write.services, write.actor.tenant_id)
    invited = (await write(Invited, payees.invite, payee_id, body.holder)).data
    path = binding_path(write, payee_id, invited.invitation, invited.invited_until)
    return ok(Link(url=write.services.settings.base_url + path))


@router.post("/{payee_id}/page")
async def share_page(payee_id: UUID, tx: Read, call: Calling) -> Envelope[Link]:
    """A link to the payee's own page, where they confirm transfers. It cannot change the account."""
    return ok(Link(url=call.services.settings.base_url + own_path(call, await tx.get(Payee, payee_id))))


@router.post("/{payee_id}/merchant")
async def propose_merchant(payee_id: UUID, body: MerchantAccount, write: Write) -> Envelope[Receipt]:
    """It is used once a second person has checked it."""
    return await write(Receipt, payees.propose_merchant, payee_id, body)


@router.post("/{payee_id}/unbind")
async def unbind_payee(payee_id: UUID, body: PayoutNote, write: Write) -> Envelope[Receipt]:
    """Stop paying to this account, and recall the transfers that are not yet confirmed."""
    return await write(Receipt, payout_control.stop_account, payee_id, body.note)


@router.post("/{payee_id}/repayments")
async def record_repayment(payee_id: UUID, body: BankTransfer, write: Write) -> Envelope[Receipt]:
    """The payee has paid some of their debt into the bank."""
    return await write(Receipt, debt_clearing.record_repayment, payee_id, body)


@router.post("/{payee_id}/write-offs")
async def ask_to_write_off_debt(payee_id: UUID, body: PayoutNote, write: Write) -> Envelope[Receipt]:
    """Of the whole debt. A second person approves it, as a task."""
    return await write(Receipt, debt_clearing.ask_write_off, payee_id, body.note)


@pages.get("")
async def payees_page(render: Render, tx: Read, paging: Paged, words: Words = "", status: Status = None) -> Response:
    tx.actor.require(*Payee.readers)
    page = await page_of(tx, payout_lists.payees(tx, words, status), paging)
    return await render("payments/payees.html", page=page, states={state: state.label for state in PayeeState})


@pages.get("/{payee_id}")
async def payee_page(payee_id: UUID, render: Render, tx: Read, paging: Paged) -> Response:
    payee = await tx.get(Payee, payee_id)
    return await render.case(
        "payments/payee.html",
        payee,
        offers=payee.lifecycle.offers(payee.state, tx.actor.roles),
        debt=await debts.debt_of(tx, payee),
        page=await page_of(tx, await payout_lists.payouts(tx, Wanted(payee_id=payee.id)), paging),
    )
