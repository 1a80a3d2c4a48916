"""What the moves of an order have in common."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from uuid import UUID

from domain.care.patients.tables import Patient
from domain.care.visits.rules.deadlines import deadline_for
from domain.care.visits.rules.lifecycles import ORDER
from domain.care.visits.tables import WorkOrder
from domain.core.transaction import Tx
from domain.notifications.rules import Message
from domain.tasks.chasing import withdraw_tasks


async def ready_for(tx: Tx, order_id: UUID, action: str) -> WorkOrder:
    """Lock an order that the actor may move so, for an action that needs the order to write its timeline note."""
    order = await tx.lock(WorkOrder, order_id)
    ORDER.decide(order.state, action, tx.actor.roles)
    return order


@asynccontextmanager
async def advancing(tx: Tx, order_id: UUID, action: str, note: str | None = None) -> AsyncIterator[WorkOrder]:
    """A move that ends one wait: any alert about that wait is withdrawn, and the next gets its deadline."""
    async with tx.act(WorkOrder, order_id, action, note) as order:
        yield order
        order.deadline = deadline_for(order.state, order.starts_at, order.ends_at, tx.now, (await tx.site()).care)
        await withdraw_tasks(tx, order, f"工单已变为“{order.state.label}”")


async def caption(tx: Tx, order: WorkOrder) -> str:
    """Whose visit and when. Messages leave the platform, so they hold no address or phone."""
    patient = await tx.system.get(Patient, order.patient_id)
    start = order.starts_at.astimezone((await tx.site()).calendar.zone)
    return f"{patient.name} {start.month}月{start.day}日 {start:%H:%M}"


async def message_about(tx: Tx, order: WorkOrder, step: str, heading: str, body: str, path: str) -> Message:
    title = f"【{heading}】{await caption(tx, order)}"
    return Message(reference=f"{order.id}/{step}/{order.version}", title=title, body=body, path=path)
