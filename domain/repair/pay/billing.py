"""From the moment it is known what the customer owes, until that is asked for and shared."""

from datetime import timedelta
from uuid import UUID

from domain.core.actor import Role
from domain.core.errors import Conflict, RuleBroken
from domain.core.money import grouped, to_yuan
from domain.core.transaction import Tx
from domain.core.validation import parse
from domain.payments import charges, splits
from domain.payments.rules.charges import Ask
from domain.payments.rules.parties import Parts, Party, PartyKind
from domain.payments.rules.splits import Sharing
from domain.repair.catalogue.rules import Pricing
from domain.repair.customers.telling import News, tell
from domain.repair.orders.rules.lifecycles import HANDED_OVER, RepairState
from domain.repair.orders.tables import ORDER_PAGE, RepairOrder
from domain.repair.pay.parties import agent_of, worker_of
from domain.repair.pay.queries import billed
from domain.repair.pay.rules import Billing, PartBill
from domain.repair.quotes.queries import booked_price, signed
from domain.repair.quotes.rules import Bill
from domain.tasks.chasing import Request, open_task
from domain.tasks.queries import waiting_in
from domain.tasks.rules import Choice, Fact, Form, FormField
from domain.tasks.tables import Task

PART_BILL = "repair.part_bill"


async def is_due(tx: Tx, order: RepairOrder) -> bool:
    if order.billing:
        return False
    if order.state is RepairState.ABORTED:
        return not await has_task(tx, order, PART_BILL)
    if order.state is RepairState.CANCELLED:
        return order.bill_call_out_fen > 0
    return order.state in HANDED_OVER and order.confirmed_at is not None


async def bill_if_due(tx: Tx, order_id: UUID) -> None:
    """For the action that makes it due, so that the customer can pay at once, even with the workers down."""
    if await is_due(tx, await tx.system.lock(RepairOrder, order_id)):
        await bill(tx, order_id)


async def bill(tx: Tx, order_id: UUID) -> None:
    order = await tx.system.lock(RepairOrder, order_id)
    if not await is_due(tx, order):
        raise Conflict("这个订单现在不用出账")
    if order.state is RepairState.ABORTED and not order.confirmed_at and (most := await _most(tx, order)).total:
        await open_task(tx, order, _question(order, most, await _most_supplied(tx, order)))
    else:
        await _charge(tx, order)


async def answer(tx: Tx, task: Task, note: str | None) -> None:
    order = await tx.lock(RepairOrder, task.case_id)
    parts, supplied = Parts(), 0
    if task.action == "bill":
        asked = parse(PartBill, task.answer, "fields")
        parts, supplied = asked.within(await _most(tx, order), await _most_supplied(tx, order))
    await _charge(tx, order, (parts, supplied), note)


async def ask_customer(tx: Tx, order: RepairOrder, fen: int, note: str | None = None) -> None:
    """Within a move of the order."""
    order.billing = Billing.UNPAID
    order.deadline = tx.now + timedelta(minutes=(await tx.site()).repair_pay.remind_minutes)
    await tell(tx, order, News.PAYMENT_DUE, "。".join(filter(None, (f"待付 {grouped(fen)} 元", note))))


async def has_task(tx: Tx, order: RepairOrder, kind: str) -> bool:
    return any(task.kind == kind for task in await waiting_in(tx, order.id))


async def _agreed(tx: Tx, order: RepairOrder) -> Parts:
    """What the customer has put their name to."""
    if quote := await signed(tx.system, order):
        return Parts(quote.labour_fen, quote.material_fen)
    if order.pricing is Pricing.FIXED and order.arrived_at:
        return Parts(order.fixed_labour_fen, order.fixed_material_fen)
    return Parts(labour=order.call_out_fen if order.state is RepairState.CANCELLED else 0)


async def _most(tx: Tx, order: RepairOrder) -> Parts:
    """For an aborted order. What the worker took off at the hand-over stays off."""
    return billed(order) if order.handed_over_at else await _agreed(tx, order)


async def _most_supplied(tx: Tx, order: RepairOrder) -> int:
    """A worker is not paid for material from the company's stock."""
    if order.handed_over_at:
        return order.supplied_fen
    quote = await signed(tx.system, order)
    return (Bill.of(quote.lines) if quote else booked_price(order)).supplied_fen


async def _charge(tx: Tx, order: RepairOrder, ruled: tuple[Parts, int] | None = None, why: str | None = None) -> None:
    parts, supplied = ruled or (billed(order), order.supplied_fen)
    if min((await _agreed(tx, order) - parts).by_part().values()) < 0:
        raise RuleBroken("账单超过了客户同意的金额")
    words = f"人工费 {grouped(parts.labour)} 元，材料费 {grouped(parts.material)} 元" if parts.total else "无需付款"
    async with tx.system.act(RepairOrder, order.id, "bill", "：".join(filter(None, (words, why)))):
        if ruled:
            order.bill_labour_fen, order.bill_material_fen, order.supplied_fen = parts.labour, parts.material, supplied
        if not parts.total:
            order.billing = Billing.SETTLED
            return
        agent = await agent_of(tx, order)
        asked = Ask(
            reference=f"repair/{order.id}/bill",
            payer=Party(PartyKind.PAYER, order.customer_id, order.contact_name),
            parts=parts,
            description=f"{order.service_name}（上门费）" if order.bill_call_out_fen else order.service_name,
            line="repair",
            line_number=order.number,
            line_page=ORDER_PAGE.format(order.id),
            owner=order.owner,
            shared=agent is not None and parts.labour > 0,
        )
        order.charge_id = (await charges.ask(tx, asked, order.org_id)).id
        # Split before any money comes: from here on, each payment and refund moves the shares as it is booked.
        await splits.split(tx, order.charge_id, Sharing(await worker_of(tx, order), agent, supplied, order.taken_at))
        await ask_customer(tx, order, parts.total, why)


def _question(order: RepairOrder, most: Parts, supplied: int) -> Request:
    labels = {"labour": "人工费（元）", "material": "材料费（元）", "supplied": "材料费中师傅自带的（元）"}
    form = Form(
        asks="请向客户和师傅了解已经做了多少。金额不能超过客户同意的，所填原因会告知客户。",
        facts=[
            Fact(label="人工费至多", value=f"{grouped(most.labour)} 元", key=True),
            Fact(label="材料费至多", value=f"{grouped(most.material)} 元", key=True),
            Fact(label="其中师傅自带至多", value=f"{grouped(supplied)} 元"),
            Fact(label="师傅", value=order.worker_name or ""),
        ],
        fields=[
            FormField(name=name, label=label, kind="number", value=str(to_yuan(0))) for name, label in labels.items()
        ],
        choices=[
            Choice(
                action="bill",
                label="按已做的部分收费",
                outcome="客户会收到账单，付款后照常分成。",
                takes_fields=True,
                own_fields=list(labels),
                needs_note=True,
            ),
            Choice(action="waive", label="不收费", outcome="这个订单不收费，师傅没有分成。", needs_note=True),
        ],
    )
    title = f"核定终止订单的费用：{order.service_name} {order.number}"
    return Request(
        PART_BILL, Role.SUPERVISOR, title, "订单在客户同意价格之后异常终止。", form, barred_id=order.worker_id
    )
