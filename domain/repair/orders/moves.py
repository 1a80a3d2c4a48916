"""What the moves of a repair order have in common."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime
from uuid import UUID

from domain.core.actor import Role
from domain.core.errors import Forbidden
from domain.core.lifecycle import Move
from domain.core.transaction import Tx
from domain.dispatch.doorstep import time_of
from domain.dispatch.rules.taps import Tap
from domain.notifications.actions import notify, notify_role
from domain.notifications.rules import Message
from domain.people.tables import User
from domain.repair.orders.rules.lifecycles import ENDED, HANDED_OVER, REPAIR_ORDER, RepairState
from domain.repair.orders.rules.waits import deadline_for
from domain.repair.orders.tables import ORDER_PAGE, RepairOrder
from domain.tasks.chasing import withdraw_tasks
from domain.tasks.queries import waiting_in

OVERDUE = "repair.overdue"
QUOTE_REVIEW = "repair.quote_review"
OBJECTION = "repair.objection"
# Tasks that make sense only in some states. Any other kind outlives the order's moves.
_ONLY_IN: dict[str, tuple[RepairState, ...]] = {QUOTE_REVIEW: (RepairState.QUOTE_IN_REVIEW,), OBJECTION: HANDED_OVER}


async def ready_for(tx: Tx, order_id: UUID, action: str) -> RepairOrder:
    """Lock an order that the actor may move so, for an action that must read it first."""
    order = await tx.lock(RepairOrder, order_id)
    _decide(tx, order, action)
    return order


@asynccontextmanager
async def moving(tx: Tx, order_id: UUID, action: str, note: str | None = None) -> AsyncIterator[RepairOrder]:
    """A move, by the order's own worker or customer where it is theirs to make.

    If it ends a wait, the alert about that wait is withdrawn and the next wait gets its deadline.
    """
    order = await tx.lock(RepairOrder, order_id)
    move, waited, deadline = _decide(tx, order, action), order.wait, order.deadline
    async with tx.act(RepairOrder, order_id, action, note):
        yield order
        if move.target is None and order.wait is waited:
            return
        if order.state is RepairState.CREATED:
            order.worker_id = order.worker_name = order.assigned_at = None
        if order.state is RepairState.CREATED or action == "assign":
            order.taken_at = order.departed_at = None
        if order.state is not RepairState.CREATED:
            order.open_to_grabs = False
        if order.state in ENDED:
            order.ended_at = order.ended_at or tx.now
        await start_waiting(tx, order)
        if order.deadline != deadline:
            tx.wake(order.owner, action)
        await _withdraw_stale_tasks(tx, order, move)


async def start_waiting(tx: Tx, order: RepairOrder) -> None:
    order.deadline = None
    if wait := order.wait:
        site = (await tx.site()).repair
        order.deadline = deadline_for(wait, order.starts_at, order.ends_at, tx.now, site, order.parts_expected_at)


async def time_of_step(tx: Tx, order: RepairOrder, tap: Tap) -> datetime:
    """Never before the step that it follows, whatever the phone says: these times decide pay and the warranty."""
    earlier = (order.assigned_at, order.taken_at, order.departed_at, order.arrived_at)
    return max([await time_of(tx, tap), *filter(None, earlier)])


async def caption(tx: Tx, order: RepairOrder) -> str:
    """What and when. Messages leave the platform, so they hold no address or phone."""
    start = order.starts_at.astimezone((await tx.site()).calendar.zone)
    return f"{order.service_name} {start.month}月{start.day}日 {start:%H:%M}"


async def tell_worker(tx: Tx, order: RepairOrder, heading: str, body: str, path: str | None = None) -> None:
    """Unless it is the worker who is acting."""
    if order.worker_id and order.worker_id != tx.actor.id:
        message = await _message(tx, order, heading, body, path or f"/h5/jobs/{order.id}")
        await notify(tx, [await tx.system.get(User, order.worker_id)], message, order)


async def tell_desk(tx: Tx, order: RepairOrder, heading: str, body: str) -> None:
    message = await _message(tx, order, heading, body, ORDER_PAGE.format(order.id))
    await notify_role(tx, Role.DISPATCHER, message, order)


async def _message(tx: Tx, order: RepairOrder, heading: str, body: str, path: str) -> Message:
    title = f"【{heading}】{await caption(tx, order)}"
    return Message(reference=f"{order.id}/{heading}/{order.version}", title=title, body=body, path=path)


def _decide(tx: Tx, order: RepairOrder, action: str) -> Move:
    """Someone who also works in the office sees orders that are not theirs."""
    move = REPAIR_ORDER.decide(order.state, action, tx.actor.roles)
    parties = {Role.REPAIRER: order.worker_id or tx.actor.id, Role.CUSTOMER: order.customer_id}
    if all(parties.get(role, tx.actor.id) != tx.actor.id for role in move.roles & tx.actor.roles):
        raise Forbidden("这不是您的订单")
    return move


async def _withdraw_stale_tasks(tx: Tx, order: RepairOrder, move: Move) -> None:
    for kind in {task.kind for task in await waiting_in(tx, order.id)}:
        if kind == OVERDUE or order.state not in _ONLY_IN.get(kind, (order.state,)):
            await withdraw_tasks(tx, order, f"订单有了新进展：{move.label}", kind)
