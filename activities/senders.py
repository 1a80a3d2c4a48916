"""Each outside channel: how a delivery is worded on it, and how a repeat is made safe."""

import hashlib
import json
from abc import ABC, abstractmethod
from datetime import timedelta
from typing import ClassVar

from activities.services import Services
from domain.core.signing import Signer
from domain.core.tables import Tenant
from domain.notifications.rules import Channel, Face
from domain.notifications.tables import Delivery, TaskCard
from domain.people.tenants import WECOM_SECRET, has_wecom
from gateways import mqtt, wecom
from gateways.errors import Rejected
from gateways.wecom_cards import Card

THUMBNAIL_LIFETIME = timedelta(days=7)
# Of a card that follows no task.
_NEWS = Face(status="", shows_picture=True)


class Sender(ABC):
    # The far side drops a repeat for this long. Zero makes a channel at most once.
    duplicates_dropped_for: ClassVar[timedelta]
    call_timeout: ClassVar[timedelta]

    def __init__(self, services: Services, tenant: Tenant) -> None:
        self.services = services
        self.tenant = tenant

    @abstractmethod
    async def send_words(self, delivery: Delivery, card: TaskCard | None) -> str | None:
        """Return the code with which the card can be updated, if the channel gives one."""

    async def upload(self, name: str, content: bytes) -> str:
        raise Rejected("NO_FILES", "这个渠道不能发送文件")

    async def send_file(self, delivery: Delivery, media_id: str) -> None:
        raise Rejected("NO_FILES", "这个渠道不能发送文件")

    def url(self, delivery: Delivery) -> str | None:
        return delivery.path and f"{self.services.settings.base_url}{delivery.path}"


class MqttSender(Sender):
    # QoS 1 repeats by nature, so subscribers drop messages whose id they have seen.
    duplicates_dropped_for = timedelta.max
    call_timeout = mqtt.CALL_TIMEOUT

    async def send_words(self, delivery: Delivery, card: TaskCard | None) -> None:
        message = {"id": _serial(delivery), "title": delivery.title, "body": delivery.body, "url": self.url(delivery)}
        await self.services.mqtt.publish(delivery.address, json.dumps(message, ensure_ascii=False).encode())


class WeComSender(Sender):
    duplicates_dropped_for = wecom.DUPLICATE_WINDOW
    call_timeout = wecom.CALL_TIMEOUT

    async def send_words(self, delivery: Delivery, card: TaskCard | None) -> str | None:
        if delivery.path and (card or delivery.facts or delivery.picture_id):
            drawn = self._draw(delivery, card.face, card.id.hex) if card and card.face else self._draw(delivery, _NEWS)
            return await self.services.wecom.send_card(self._app(), delivery.address, drawn)
        # WeCom knows a repeat by its content. The serial keeps two messages with the same words apart.
        ending = f"{self.url(delivery) or ''} （编号 {_serial(delivery)}）".strip()
        text = "\n".join(filter(None, (delivery.title, delivery.body, *map("：".join, delivery.facts), ending)))
        await self.services.wecom.send_text(self._app(), delivery.address, text)
        return None

    async def update_card(self, delivery: Delivery, face: Face, response_code: str) -> None:
        await self.services.wecom.update_card(self._app(), delivery.address, response_code, self._draw(delivery, face))

    async def upload(self, name: str, content: bytes) -> str:
        return await self.services.wecom.upload_file(self._app(), name, content)

    async def send_file(self, delivery: Delivery, media_id: str) -> None:
        await self.services.wecom.send_file(self._app(), delivery.address, media_id)

    def url(self, delivery: Delivery) -> str | None:
        """It names the tenant, whose application then signs the member in."""
        url = super().url(delivery)
        return url and f"{url}{'&' if '?' in url else '?'}tenant={self.tenant.code}"

    def _draw(self, delivery: Delivery, face: Face, card_id: str | None = None) -> Card:
        return Card(
            id=card_id,
            title=face.title or delivery.title,
            status=face.status,
            text=face.text or delivery.body,
            facts=delivery.facts,
            picture_url=self._thumbnail(delivery) if delivery.picture_id and face.shows_picture else None,
            buttons=face.buttons,
            # The serial keeps cards with the same words apart.
            url=f"{self.url(delivery)}&message={_serial(delivery)}",
        )

    def _thumbnail(self, delivery: Delivery) -> str:
        token = self.services.signer.sign("thumbnail", delivery.created_at + THUMBNAIL_LIFETIME, delivery=delivery.id)
        return f"{self.services.settings.base_url}/links/thumbnails/{token}"

    def _app(self) -> wecom.WeComApp:
        return wecom_app(self.services.signer, self.tenant)


def wecom_app(signer: Signer, tenant: Tenant) -> wecom.WeComApp:
    if not has_wecom(tenant):
        raise Rejected("WECOM_NOT_CONFIGURED", "还没有配置企业微信，请管理员在“设置”中填写")
    app = tenant.settings.wecom
    assert app.agent_id
    return wecom.WeComApp(app.corp_id, app.agent_id, signer.unseal(tenant.secrets[WECOM_SECRET]))


SENDERS: dict[Channel, type[Sender]] = {Channel.MQTT: MqttSender, Channel.WECOM: WeComSender}


def _serial(delivery: Delivery) -> str:
    return hashlib.sha256(delivery.reference.encode()).hexdigest()[:12]
