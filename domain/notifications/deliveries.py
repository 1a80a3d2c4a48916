"""Actions on a delivery, around the outside call that an activity makes."""

from typing import Any
from uuid import UUID

from domain.core.errors import Conflict
from domain.core.transaction import Tx
from domain.core.workflows import Progress
from domain.notifications.actions import card_in
from domain.notifications.outcomes import begin_waiting
from domain.notifications.reports import report
from domain.notifications.rules import AWAITED, DELIVERY, TAKING, DeliveryState
from domain.notifications.tables import Delivery, TaskCard

_CARRIED_OVER = {
    *("org_id", "channel", "address", "sealed_key", "sender", "recipient", "user_id"),
    *("title", "body", "path", "purpose", "variables", "facts", "picture_id", "file_ids"),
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
        deadline=delivery.look_at,
    )


async def begin(tx: Tx, seen: Delivery, media_ids: list[str]) -> Delivery:
    """Commit to making the call."""
    async with tx.act(Delivery, seen.id, "begin") as delivery:
        _compare(delivery, seen)
        delivery.first_call_at = delivery.first_call_at or tx.now
        delivery.last_call_at = tx.now
        delivery.media_ids = media_ids
    return delivery


async def record_call(tx: Tx, seen: Delivery, vendor_id: str | None) -> Delivery:
    """The far side has taken the part that was due when `seen` was read."""
    delivery = await tx.lock(Delivery, seen.id)
    # A receipt can overtake the answer to our call.
    if delivery.state in (DeliveryState.SENT, DeliveryState.FAILED):
        return delivery
    if delivery.parts_sent != seen.parts_sent:
        raise Conflict("另一个进程正在发送这条消息")
    is_last = delivery.parts_sent + 1 >= delivery.parts
    async with tx.act(Delivery, delivery.id, TAKING.get(delivery.channel, "succeed") if is_last else "advance"):
        delivery.failure = None
        delivery.parts_sent += 1
        if not is_last:
            delivery.first_call_at = delivery.last_call_at = None
            return delivery
        if delivery.state in AWAITED:
            await begin_waiting(tx, delivery, vendor_id)
        await report(tx, delivery)
    return delivery


async def record_failure(tx: Tx, seen: Delivery, reason: str, *, may_have_gone: bool) -> None:
    async with tx.act(Delivery, seen.id, "interrupt" if may_have_gone else "release", reason) as delivery:
        _compare(delivery, seen)
        delivery.failure = reason
        if not may_have_gone:
            delivery.first_call_at = delivery.last_call_at = None


async def give_up(tx: Tx, delivery_id: UUID, reason: str | None = None) -> None:
    async with tx.act(Delivery, delivery_id, "give_up", reason) as delivery:
        delivery.failure = reason or delivery.failure or "多次尝试均未完成"
        if 0 < delivery.parts_sent < delivery.parts:
            delivery.failure = f"文字已发出，文件没有发成：{delivery.failure}"
        await report(tx, delivery)


async def resend(tx: Tx, delivery_id: UUID) -> Delivery:
    """A resend is a new row, so the failure stays on record. Words that went without their file are not repeated."""
    async with tx.act(Delivery, delivery_id, "resend") as failed:
        if not failed.may_be_resent:
            raise Conflict("这条消息由所属的业务跟进：对账单请对账员在对账单上重发，微信消息会自动改发短信")
        if failed.resent_id:
            raise Conflict("这条消息已经重发过了")
        again = await send_anew(tx, failed, "resend", parts_sent=failed.parts_sent % failed.parts)
        failed.resent_id = again.id
        return again


async def send_anew(tx: Tx, earlier: Delivery, why: str, **changes: Any) -> Delivery:
    content = {name: getattr(earlier, name) for name in _CARRIED_OVER} | changes
    again = await tx.system.create(Delivery(reference=f"{earlier.id}/{why}", **content))
    if card := await card_of(tx, earlier.id):
        await tx.system.create(card_in(again, card.task_id))
    return again


async def card_of(tx: Tx, delivery_id: UUID) -> TaskCard | None:
    return await tx.first(tx.system.select(TaskCard).filter_by(delivery_id=delivery_id))


def _compare(moving: Delivery, seen: Delivery) -> None:
    """Compare and set: of two callers who saw the same version, one is refused."""
    if moving.version != seen.version + 1:
        raise Conflict("另一个进程正在发送这条消息")
