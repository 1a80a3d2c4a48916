"""What the moves of an order have in common."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime
from uuid import UUID

from domain.care.family.purposes import Purpose
from domain.care.family.telling import tell
from domain.care.patients.tables import Patient
from domain.care.visits.rules.deadlines import deadline_for, reminder_for
from domain.care.visits.rules.lifecycles import ORDER, OrderState
from domain.care.visits.tables import WorkOrder
from domain.core.transaction import Tx
from domain.notifications.actions import notify
from domain.notifications.rules import Message
from domain.people.routing import users_with
from domain.tasks.chasing import withdraw_tasks
from domain.tasks.queries import waiting_in

EXCEPTION, LATE_UPLOAD, REJECTION, REVIEW = "care.exception", "care.late_upload", "care.rejection", "care.review"
# These tasks are not about the wait that a move ends, so they outlive it.
_LASTING = {EXCEPTION, LATE_UPLOAD, REVIEW}


async def ready_for(tx: Tx, order_id: UUID, action: str) -> WorkOrder:
    """Lock an order that the actor may move so, for an action that needs the order to write its timeline note."""
    order = await tx.lock(WorkOrder, order_id)
    ORDER.decide(order.state, action, tx.actor.roles)
    return order


@asynccontextmanager
async def advancing(tx: Tx, order_id: UUID, action: str, note: str | None = None) -> AsyncIterator[WorkOrder]:
    """A move that ends one wait: any alert about that wait is withdrawn, and the next gets its deadline."""
    # Before the move: a read in the middle of it would have the order written twice.
    site = (await tx.site()).care
    async with tx.act(WorkOrder, order_id, action, note) as order:
        carers, alarm = order.carer_ids, order.alarm
        yield order
        gone = [carer for carer in carers if carer not in (*order.carer_ids, *order.former_staff_ids)]
        order.former_staff_ids = [*order.former_staff_ids, *gone]
        if order.state in (OrderState.CREATED, OrderState.ASSIGNED):
            order.accepted_by, order.arrived, order.checked_in_at = [], [], None
        if action == "accept":
            order.accepted_at = tx.now
        order.deadline = deadline_for(order.state, order.starts_at, order.ends_at, tx.now, site)
        order.remind_at = reminder_for(order.state, order.starts_at, tx.now, site)
        if order.alarm and not (alarm and alarm <= order.alarm):
            tx.wake(order.owner, action)
        for kind in {task.kind for task in await waiting_in(tx, order.id)} - _LASTING:
            await withdraw_tasks(tx, order, f"工单已变为“{order.state.label}”", kind)


async def caption(tx: Tx, order: WorkOrder) -> str:
    """Whose visit and when. Messages leave the platform, so they hold no address or phone."""
    patient = await tx.system.get(Patient, order.patient_id)
    return f"{patient.name} {await local(tx, order.starts_at)}"


async def local(tx: Tx, moment: datetime) -> str:
    moment = moment.astimezone((await tx.site()).calendar.zone)
    return f"{moment.month}月{moment.day}日 {moment:%H:%M}"


async def message_about(tx: Tx, order: WorkOrder, step: str, heading: str, body: str, path: str) -> Message:
    title = f"【{heading}】{await caption(tx, order)}"
    return Message(reference=f"{order.id}/{step}/{order.version}", title=title, body=body, path=path)


async def tell_carers(tx: Tx, order: WorkOrder, step: str, heading: str, body: str, path: str | None = None) -> None:
    """All but the one who is acting."""
    if others := set(order.carer_ids) - {tx.actor.id}:
        message = await message_about(tx, order, step, heading, body, path or f"/h5/visits/{order.id}")
        await notify(tx, await users_with(tx, others), message, order)


async def tell_family(tx: Tx, order: WorkOrder, purpose: Purpose, step: str, heading: str, body: str) -> None:
    message = await message_about(tx, order, step, heading, body, f"/h5/family/visits/{order.id}")
    await tell(tx, await tx.system.get(Patient, order.patient_id), purpose, message, order, at=order.starts_at)
