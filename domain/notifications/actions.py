"""Telling people things. Only rows are written here, so a failed send can never undo a business step."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement
from sqlmodel import col, update

from domain.core.actor import Role
from domain.core.records import Record
from domain.core.transaction import Tx
from domain.core.values import Shape
from domain.notifications.rules import Channel, Message, Reading
from domain.notifications.tables import Delivery, Notification, TaskCard
from domain.people.routing import route
from domain.people.tables import User


class Marked(Shape):
    messages: int


async def notify(tx: Tx, people: Iterable[User], message: Message, about: Record, *, alerts_ops: bool = True) -> None:
    """Put a message in each person's list, and queue it on every outside channel that reaches them."""
    tenant = await tx.tenant()
    content: dict[str, Any] = {
        "org_id": about.org_id,
        "about_id": about.id,
        "title": message.title,
        "body": message.body,
        "path": message.path,
    }
    notifications: list[Notification] = []
    deliveries: list[Delivery] = []
    for person in {person.id: person for person in people}.values():
        notifications.append(Notification(user_id=person.id, **content))
        addresses = {
            Channel.MQTT: tenant.settings.notifications.mqtt and f"liuzhuan/{tenant.code}/users/{person.id}",
            Channel.WECOM: person.wecom_member,
        }
        deliveries.extend(
            Delivery(
                reference=f"{message.reference}/{person.id}/{channel}",
                channel=channel,
                address=address,
                recipient=person.name,
                user_id=person.id,
                facts=list(message.facts),
                picture_id=message.picture_id,
                alerts_ops=alerts_ops,
                **content,
            )
            for channel, address in addresses.items()
            if address
        )
    await tx.system.create_all([*notifications, *deliveries])
    if message.task_id:
        await tx.system.create_all(
            [card_in(each, message.task_id) for each in deliveries if each.channel is Channel.WECOM]
        )


def card_in(delivery: Delivery, task_id: UUID) -> TaskCard:
    assert delivery.user_id
    return TaskCard(org_id=delivery.org_id, task_id=task_id, user_id=delivery.user_id, delivery_id=delivery.id)


async def notify_role(tx: Tx, role: Role, message: Message, about: Record, *, alerts_ops: bool = True) -> None:
    await notify(tx, (await route(tx, role, about.org_id)).people, message, about, alerts_ops=alerts_ops)


async def mark_read(tx: Tx, notification_id: UUID) -> Notification:
    async with tx.act(Notification, notification_id, "read") as notification:
        return notification


async def mark_all_read(tx: Tx) -> Marked:
    return await _mark(tx, Notification.visible_to(tx.actor))


async def settle_messages(tx: Tx, about: Record) -> None:
    """Messages that asked for something are no news to anyone once it has been dealt with."""
    await _mark(tx, col(Notification.about_id) == about.id)


async def _mark(tx: Tx, which: ColumnElement[bool]) -> Marked:
    unread = update(Notification).where(which, Notification.in_state(Reading.UNREAD))
    return Marked(messages=(await tx.session.exec(unread.values(state=Reading.READ, updated_at=tx.now))).rowcount)
