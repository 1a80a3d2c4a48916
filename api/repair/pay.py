"""A repair order's money, and what a customer does once it is complete."""

from datetime import date
from uuid import UUID

from fastapi import APIRouter

from api.dependencies import Calling, Read, Write
from api.envelope import Envelope, Receipt, ok
from api.payments.cashier_links import cashier_path
from api.tasks.kind import Kind
from domain.core.masking import mask_numbers
from domain.core.values import Shape
from domain.payments.rules.parties import Parts
from domain.payments.rules.payouts import PayoutKind
from domain.repair.orders.rules.lifecycles import OFFICE
from domain.repair.orders.tables import ORDER_PAGE, RepairOrder
from domain.repair.pay import aftercare, billing, collecting
from domain.repair.pay.queries import standing
from domain.repair.pay.rules import Billing, NewClaim, Rating, RefundRequest

router = APIRouter(prefix="/api/repair/orders/{order_id}", tags=["repair: pay"])

TASK_KINDS = {
    billing.PART_BILL: Kind(RepairOrder, billing.answer, ORDER_PAGE),
    collecting.UNPAID: Kind(RepairOrder, collecting.answer, ORDER_PAGE),
    aftercare.WARRANTY: Kind(RepairOrder, aftercare.answer, ORDER_PAGE),
}


class RepairShares(Shape):
    worker: Parts
    agent: Parts
    platform: Parts


class RepairPayout(Receipt):
    kind: PayoutKind
    amount: int
    deducted: int


class WarrantyClaimView(Receipt):
    problem: str
    rework_id: UUID | None
    refusal: str | None


class RepairBill(Shape):
    billing: Billing | None
    charge_id: UUID | None
    billed: Parts
    paid: Parts
    refunded: Parts
    outstanding: Parts
    cashier_url: str | None = None
    warranty_until: date | None
    claims: list[WarrantyClaimView]
    shares: RepairShares | None
    payouts: list[RepairPayout]


@router.get("/bill")
async def get_repair_bill(order_id: UUID, tx: Read, call: Calling) -> Envelope[RepairBill]:
    """In fen. Only the customer gets `cashierUrl`, and only the office `shares` and `payouts`.

    The worker gets a claim without the phone numbers in it.
    """
    order = await tx.get(RepairOrder, order_id)
    money = await standing(tx, order)
    facts = vars(money) | {"billing": order.billing, "charge_id": order.charge_id}
    if not tx.actor.has(*OFFICE):
        facts |= {"shares": None, "payouts": []}
    if money.charge and tx.actor.id == order.customer_id:
        path = await cashier_path(tx, call.services.signer, money.charge, back=f"/h5/repairs/{order.id}")
        facts["cashier_url"] = call.services.settings.base_url + path
    bill = RepairBill.model_validate(facts)
    if tx.actor.id != order.customer_id and not tx.actor.has(*OFFICE):
        for claim in bill.claims:
            claim.problem, claim.refusal = mask_numbers(claim.problem), claim.refusal and mask_numbers(claim.refusal)
    return ok(bill)


@router.post("/rating")
async def rate_repair(order_id: UUID, body: Rating, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, aftercare.rate, order_id, body)


@router.post("/warranty-claims")
async def claim_under_warranty(order_id: UUID, body: NewClaim, write: Write) -> Envelope[Receipt]:
    """A dispatcher answers it with a free rework order, or with a reason."""
    return await write(Receipt, aftercare.claim, order_id, body)


@router.post("/refunds")
async def ask_repair_refund(order_id: UUID, body: RefundRequest, write: Write) -> Envelope[Receipt]:
    """Someone else in finance approves it. The shares in it are reversed when the money has gone back."""
    return await write(Receipt, collecting.ask_refund, order_id, body)
