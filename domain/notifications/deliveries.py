"""Actions on a delivery, around the outside call that an activity makes."""

from uuid import UUID

from domain.core.actor import Role
from domain.core.errors import Conflict
from domain.core.transaction import Tx
from domain.core.workflows import Progress
from domain.notifications.actions import notify_role
from domain.notifications.rules import DELIVERY, Message
from domain.notifications.tables import Delivery

_CARRIED_OVER = {
    *("org_id", "channel", "address", "recipient", "title", "body", "path", "file_ids"),
    *("about_id", "waiter", "alerts_ops"),
}


async def progress(tx: Tx, delivery_id: UUID) -> Progress:
    delivery = await tx.get(Delivery, delivery_id)
    return Progress(
        line="notifications",
        number=delivery.reference,
        state=delivery.state,
        step=delivery.channel,
        finished=delivery.state in DELIVERY.final,
    )


async def begin(tx: Tx, seen: Delivery, media_ids: list[str]) -> Delivery:
    """Commit to making the call."""
    async with tx.act(Delivery, seen.id, "begin") as delivery:
        _compare(delivery, seen)
        delivery.first_call_at = delivery.first_call_at or tx.now
        delivery.last_call_at = tx.now
        delivery.media_ids = media_ids
    return delivery


async def succeed(tx: Tx, delivery_id: UUID) -> None:
    async with tx.act(Delivery, delivery_id, "succeed") as delivery:
        delivery.failure = None
        _wake_waiter(tx, delivery)


async def record_failure(tx: Tx, seen: Delivery, reason: str, *, may_have_gone: bool) -> None:
    async with tx.act(Delivery, seen.id, "interrupt" if may_have_gone else "release", reason) as delivery:
        _compare(delivery, seen)
        delivery.failure = reason
        if not may_have_gone:
            delivery.first_call_at = delivery.last_call_at = None


async def give_up(tx: Tx, delivery_id: UUID) -> None:
    async with tx.act(Delivery, delivery_id, "give_up") as delivery:
        delivery.failure = delivery.failure or "多次尝试均未完成"
        _wake_waiter(tx, delivery)
        if delivery.alerts_ops:
            alert = Message(
                reference=f"{delivery.id}/given-up",
                title=f"{delivery.channel.label}消息{delivery.state.label}",
                body=f"发给{delivery.recipient}的“{delivery.title}”：{delivery.failure}。排除原因后可以重发。",
                path=f"/console/deliveries/{delivery.id}",
            )
            await notify_role(tx, Role.OPS, alert, delivery, alerts_ops=False)


async def resend(tx: Tx, delivery_id: UUID) -> Delivery:
    """A resend is a new row, so the failure stays on record."""
    async with tx.act(Delivery, delivery_id, "resend") as failed:
        if failed.resent_id:
            raise Conflict("这条消息已经重发过了")
        again = Delivery(reference=f"{failed.id}/resend", **{name: getattr(failed, name) for name in _CARRIED_OVER})
        failed.resent_id = again.id
        return await tx.system.create(again)


def _wake_waiter(tx: Tx, delivery: Delivery) -> None:
    if delivery.waiter:
        tx.wake(delivery.waiter, "delivery_ended")


def _compare(moving: Delivery, seen: Delivery) -> None:
    """Compare and set: of two callers who saw the same version, one is refused."""
    if moving.version != seen.version + 1:
        raise Conflict("另一个进程正在发送这条消息")
