"""The channels that reach the company's own people one by one."""

import json
from collections.abc import Sequence
from datetime import timedelta

from activities.senders.sender import Sender
from domain.core.signing import Signer
from domain.core.tables import Tenant
from domain.notifications.accounts import lacking
from domain.notifications.rules import Channel, Face
from domain.notifications.tables import TaskCard
from domain.people.tenants import WECOM_SECRET
from gateways import mqtt, wecom
from gateways.errors import Rejected
from gateways.wecom_cards import Card

THUMBNAIL_LIFETIME = timedelta(days=7)
# Of a card that follows no task.
_NEWS = Face(status="", shows_picture=True)


class MqttSender(Sender):
    # QoS 1 repeats by nature, so subscribers drop messages whose id they have seen.
    duplicates_dropped_for = timedelta.max
    call_timeout = mqtt.CALL_TIMEOUT

    async def send(self, part: int, media_ids: Sequence[str], card: TaskCard | None) -> None:
        message = {"id": self.serial, "title": self.delivery.title, "body": self.delivery.body, "url": self.url}
        await self.services.mqtt.publish(self.delivery.address, json.dumps(message, ensure_ascii=False).encode())


class ThroughWeCom(Sender):
    call_timeout = wecom.CALL_TIMEOUT

    async def prepare(self) -> list[str]:
        upload = self.services.wecom.upload_file
        return [await upload(self.app, file.name, await self.content_of(file)) for file in self.attachments]

    @property
    def app(self) -> wecom.WeComApp:
        return wecom_app(self.services.signer, self.tenant)


class WeComSender(ThroughWeCom):
    duplicates_dropped_for = wecom.DUPLICATE_WINDOW

    async def send(self, part: int, media_ids: Sequence[str], card: TaskCard | None) -> str | None:
        delivery, gateway = self.delivery, self.services.wecom
        if part:
            await gateway.send_file(self.app, delivery.address, media_ids[part - 1])
        elif delivery.path and (card or delivery.facts or delivery.picture_id):
            drawn = self._draw(card.face, card.id.hex) if card and card.face else self._draw(_NEWS)
            return await gateway.send_card(self.app, delivery.address, drawn)
        else:
            await gateway.send_text(self.app, delivery.address, self.numbered_words)
        return None

    async def update_card(self, face: Face, response_code: str) -> None:
        await self.services.wecom.update_card(self.app, self.delivery.address, response_code, self._draw(face))

    @property
    def url(self) -> str | None:
        """It names the tenant, whose application then signs the member in."""
        url = super().url
        return url and f"{url}{'&' if '?' in url else '?'}tenant={self.tenant.code}"

    def _draw(self, face: Face, card_id: str | None = None) -> Card:
        delivery = self.delivery
        return Card(
            id=card_id,
            title=face.title or delivery.title,
            status=face.status,
            text=face.text or delivery.body,
            facts=delivery.facts,
            picture_url=self._thumbnail() if delivery.picture_id and face.shows_picture else None,
            buttons=face.buttons,
            # The serial keeps cards with the same words apart.
            url=f"{self.url}&message={self.serial}",
        )

    def _thumbnail(self) -> str:
        expires_at = self.delivery.created_at + THUMBNAIL_LIFETIME
        token = self.services.signer.sign("thumbnail", expires_at, delivery=self.delivery.id)
        return f"{self.services.settings.base_url}/links/thumbnails/{token}"


def wecom_app(signer: Signer, tenant: Tenant) -> wecom.WeComApp:
    if reason := lacking(tenant, Channel.WECOM):
        raise Rejected("WECOM_NOT_CONFIGURED", reason)
    app = tenant.settings.wecom
    assert app.agent_id
    return wecom.WeComApp(app.corp_id, app.agent_id, signer.unseal(tenant.secrets[WECOM_SECRET]))
