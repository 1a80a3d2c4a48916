"""From a quote to the confirmed bill."""

from datetime import datetime
from uuid import UUID

from fastapi import APIRouter

from api.dependencies import Read, Write
from api.envelope import Envelope, Receipt, ok
from api.tasks.kind import Kind
from domain.core.values import Grounds
from domain.dispatch.rules.taps import Tap
from domain.repair.orders.moves import OBJECTION, QUOTE_REVIEW
from domain.repair.orders.tables import ORDER_PAGE, RepairOrder
from domain.repair.quotes import confirming, queries, quoting, review, signing, working
from domain.repair.quotes.inputs import Confirmation, HandOver, PartsWait, Quotation, Rejection, Signature
from domain.repair.quotes.rules import Line

router = APIRouter(prefix="/api/repair/orders/{order_id}", tags=["repair: quotes"])

TASK_KINDS = {
    QUOTE_REVIEW: Kind(RepairOrder, review.answer, ORDER_PAGE),
    OBJECTION: Kind(RepairOrder, confirming.rule, ORDER_PAGE),
}


class Quoted(Receipt):
    edition: int
    labour_fen: int
    material_fen: int
    # Why it went to review.
    doubts: list[str]


class QuoteFacts(Quoted):
    diagnosis: str
    lines: list[Line]
    photo_ids: list[UUID]
    review_note: str | None
    refusal_reason: str | None
    signature_id: UUID | None
    created_at: datetime
    offered_at: datetime | None
    answered_at: datetime | None


class Billed(Receipt):
    bill_labour_fen: int
    bill_material_fen: int
    bill_call_out_fen: int


@router.get("/quotes")
async def list_repair_quotes(order_id: UUID, tx: Read) -> Envelope[list[QuoteFacts]]:
    """Oldest first. A customer gets only the versions that were put to them, without the review's remarks."""
    order = await tx.get(RepairOrder, order_id)
    hidden: dict[str, object] = {"doubts": [], "review_note": None} if tx.actor.id == order.customer_id else {}
    quotes = await queries.quotes_of(tx, order)
    return ok([QuoteFacts.model_validate(quote).model_copy(update=hidden) for quote in quotes])


@router.post("/quotes")
async def quote_repair(order_id: UUID, body: Quotation, write: Write) -> Envelope[Quoted]:
    """The answer is the quote: `OFFERED` to the customer, or `IN_REVIEW`."""
    return await write(Quoted, quoting.submit, order_id, body)


@router.post("/withdraw-extras")
async def withdraw_repair_extras(order_id: UUID, write: Write, body: Tap | None = None) -> Envelope[Receipt]:
    """The worker goes back to the version that was signed."""
    return await write(Receipt, quoting.withdraw_extras, order_id)


@router.post("/sign")
async def sign_repair_quote(order_id: UUID, body: Signature, write: Write) -> Envelope[Receipt]:
    """409 if the version named is no longer the one on offer."""
    return await write(Receipt, signing.sign, order_id, body)


@router.post("/refuse")
async def refuse_repair_quote(order_id: UUID, body: Rejection, write: Write) -> Envelope[Billed]:
    """If a version was signed, it stays in force. Otherwise the order is cancelled, for its call-out fee."""
    return await write(Billed, signing.refuse, order_id, body)


@router.post("/await-parts")
async def await_repair_parts(order_id: UUID, body: PartsWait, write: Write) -> Envelope[Receipt]:
    """The worker comes back with `depart`, `arrive` and `start`."""
    return await write(Receipt, working.await_parts, order_id, body)


@router.post("/start")
async def start_repair(order_id: UUID, write: Write, body: Tap | None = None) -> Envelope[Receipt]:
    """For a fixed price, work under warranty, or signed work that waited for parts."""
    return await write(Receipt, working.start, order_id)


@router.post("/hand-over")
async def hand_over_repair(order_id: UUID, body: HandOver, write: Write) -> Envelope[Billed]:
    """Makes the bill: the agreed price, less what was left out or taken off."""
    return await write(Billed, working.hand_over, order_id, body)


@router.post("/confirm")
async def confirm_repair(order_id: UUID, write: Write, body: Confirmation | None = None) -> Envelope[Billed]:
    return await write(Billed, confirming.confirm, order_id, body or Confirmation())


@router.post("/object")
async def object_to_repair(order_id: UUID, body: Grounds, write: Write) -> Envelope[Receipt]:
    """Instead of confirming. A supervisor has the work redone, lowers the bill, or upholds it."""
    return await write(Receipt, confirming.object_to, order_id, body.reason)
