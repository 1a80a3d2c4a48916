"""An MQTT subscriber, whose session outlasts the broker's deaths."""

import asyncio
import json
from contextlib import suppress

import aiomqtt

from gateways.mqtt import client_for


class Subscriber:
    def __init__(self, url: str) -> None:
        self._url = url
        self.listening = asyncio.Event()
        # A set, since QoS 1 repeats by nature and a subscriber drops an id that it has seen.
        self.heard: set[str] = set()

    async def run(self) -> None:
        """Until cancelled."""
        while True:
            with suppress(aiomqtt.MqttError):
                async with client_for(self._url, identifier="chaos", clean_session=False) as client:
                    await client.subscribe("liuzhuan/#", qos=1)
                    self.listening.set()
                    async for message in client.messages:
                        self.heard.add(json.loads(message.payload)["id"])
            await asyncio.sleep(0.5)
