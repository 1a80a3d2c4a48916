"""The messages with which an administrator tries a channel."""

from typing import Any
from uuid import UUID, uuid4

from domain.core.actor import Role
from domain.core.errors import RuleBroken
from domain.core.transaction import Tx
from domain.core.values import Input
from domain.notifications.accounts import Mailbox
from domain.notifications.addresses import Mobile
from domain.notifications.rules import Channel
from domain.notifications.sms_purposes import OFFERS, SmsPurpose, filled
from domain.notifications.tables import Delivery
from domain.people.tables import User


class SmsTrial(Input):
    phone: Mobile
    purpose: SmsPurpose


class MailTrial(Input):
    address: Mailbox


async def try_sms(tx: Tx, trial: SmsTrial) -> Delivery:
    samples = {name: variable.sample for name, variable in OFFERS[trial.purpose].variables.items()}
    template = (await tx.site()).sms.templates.get(trial.purpose)
    body = filled(template.text, samples) if template else ""
    return await _try(tx, Channel.SMS, trial.phone, body=body, purpose=trial.purpose, variables=samples)


async def try_mail(tx: Tx, trial: MailTrial) -> Delivery:
    body = f"这是{tx.actor.name}发出的测试邮件。收到它，说明邮件服务器已配置好。"
    return await _try(tx, Channel.EMAIL, trial.address, body=body)


async def try_wecom(tx: Tx, user_id: UUID) -> Delivery:
    tx.actor.require(Role.ADMIN)
    user = await tx.get(User, user_id)
    if not user.wecom_member:
        raise RuleBroken("请先填写这位用户的企业微信账号")
    return await _try(
        tx,
        Channel.WECOM,
        user.wecom_member,
        org_id=user.org_id,
        recipient=user.name,
        user_id=user.id,
        title="测试消息",
        body="点开后能看到您的姓名，说明消息和登录都已配置好。",
        facts=[("用户", user.name), ("发送人", tx.actor.name)],
        path="/h5/me",
    )


async def _try(tx: Tx, channel: Channel, address: str, **content: Any) -> Delivery:
    """The administrator is watching, so a failure alerts nobody."""
    tx.actor.require(Role.ADMIN)
    content = {"recipient": address, "title": f"测试{channel.label}"} | content
    reference = f"{tx.actor.id}/trial/{uuid4()}"
    return await tx.system.create(
        Delivery(reference=reference, channel=channel, address=address, alerts_ops=False, **content)
    )
