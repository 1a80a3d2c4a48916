"""Publishing to the MQTT broker."""

import asyncio
import ssl
from datetime import timedelta
from typing import Any
from urllib.parse import unquote, urlsplit

import aiomqtt

from gateways.errors import GatewayError, OutcomeUnknown, Unavailable

CALL_TIMEOUT = timedelta(seconds=10)


def client_for(url: str, **options: Any) -> aiomqtt.Client:
    address = urlsplit(url)
    secure = address.scheme == "mqtts"
    return aiomqtt.Client(
        address.hostname or "",
        address.port or (8883 if secure else 1883),
        username=address.username and unquote(address.username),
        password=address.password and unquote(address.password),
        tls_context=ssl.create_default_context() if secure else None,
        **options,
    )


class Mqtt:
    def __init__(self, url: str) -> None:
        self._url = url

    async def publish(self, topic: str, payload: bytes) -> None:
        """At QoS 1: the broker has the message when this returns, and a subscriber may get it twice."""
        failure: GatewayError = Unavailable("MQTT_UNREACHABLE", "无法连接 MQTT 服务器")
        try:
            async with asyncio.timeout(CALL_TIMEOUT.total_seconds()), client_for(self._url) as client:
                failure = OutcomeUnknown("MQTT_NO_ANSWER", "MQTT 服务器没有确认收到")
                await client.publish(topic, payload, qos=1)
        except (aiomqtt.MqttError, TimeoutError):
            raise failure from None
