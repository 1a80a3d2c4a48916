"""Each outside channel: how a delivery is worded on it, and how a repeat is made safe."""

import hashlib
import json
from abc import ABC, abstractmethod
from datetime import timedelta
from typing import ClassVar

from activities.services import Services
from domain.core.tables import Tenant
from domain.notifications.rules import Channel
from domain.notifications.tables import Delivery
from domain.people.tenants import WECOM_SECRET, has_wecom
from gateways import mqtt, wecom
from gateways.errors import Rejected


class Sender(ABC):
    # The far side drops a repeat for this long. Zero makes a channel at most once.
    duplicates_dropped_for: ClassVar[timedelta]
    call_timeout: ClassVar[timedelta]

    def __init__(self, services: Services, tenant: Tenant) -> None:
        self.services = services
        self.tenant = tenant

    @abstractmethod
    async def send_text(self, delivery: Delivery) -> None: ...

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

    async def send_text(self, delivery: Delivery) -> None:
        message = {"id": _serial(delivery), "title": delivery.title, "body": delivery.body, "url": self.url(delivery)}
        await self.services.mqtt.publish(delivery.address, json.dumps(message, ensure_ascii=False).encode())


class WeComSender(Sender):
    duplicates_dropped_for = wecom.DUPLICATE_WINDOW
    call_timeout = wecom.CALL_TIMEOUT

    async def send_text(self, delivery: Delivery) -> None:
        # WeCom knows a repeat by its content. The serial keeps two messages with the same words apart.
        ending = f"{self.url(delivery) or ''} （编号 {_serial(delivery)}）".strip()
        text = "\n".join(filter(None, (delivery.title, delivery.body, ending)))
        await self.services.wecom.send_text(self._app(), delivery.address, text)

    async def upload(self, name: str, content: bytes) -> str:
        return await self.services.wecom.upload_file(self._app(), name, content)

    async def send_file(self, delivery: Delivery, media_id: str) -> None:
        await self.services.wecom.send_file(self._app(), delivery.address, media_id)

    def _app(self) -> wecom.WeComApp:
        if not has_wecom(self.tenant):
            raise Rejected("WECOM_NOT_CONFIGURED", "还没有配置企业微信，请管理员在“设置”中填写")
        app, secret = self.tenant.settings.wecom, self.services.signer.unseal(self.tenant.secrets[WECOM_SECRET])
        assert app.agent_id
        return wecom.WeComApp(app.corp_id, app.agent_id, secret)


SENDERS: dict[Channel, type[Sender]] = {Channel.MQTT: MqttSender, Channel.WECOM: WeComSender}


def _serial(delivery: Delivery) -> str:
    return hashlib.sha256(delivery.reference.encode()).hexdigest()[:12]
