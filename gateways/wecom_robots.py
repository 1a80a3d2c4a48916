"""A WeCom group's robot. Its key is its only secret, and it drops no repeat."""

import base64
import hashlib
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import httpx
from redis.asyncio import Redis

from gateways.calls import deadline_in
from gateways.errors import GatewayError, OutcomeUnknown, Unavailable
from gateways.quota import Quota
from gateways.wecom_wire import WECOM, Reply, accepted, as_json, as_text, as_upload, id_in, read

CALL_TIMEOUT = timedelta(seconds=20)

_PER_ROBOT = Quota("WECOM_ROBOT_RATE_LIMITED", "群机器人每分钟只能发 20 条，正在排队", {60: 20})


def shows_as_picture(content_type: str, size: int) -> bool:
    return content_type in ("image/png", "image/jpeg") and size <= 2 * 1024 * 1024


class Robots:
    def __init__(self, http: httpx.AsyncClient, base_url: str, cache: Redis) -> None:
        self._http = http
        self._base_url = f"{base_url.rstrip('/')}/cgi-bin/webhook"
        self._cache = cache

    async def make_room(self, key: str, messages: Sequence[str]) -> None:
        """Before sending. Raises `OverQuota` unless these messages, each by a name of its own, can all go now."""
        await _PER_ROBOT.take(self._cache, key, messages)

    async def upload_file(self, key: str, name: str, content: bytes) -> str:
        """Return a media id, which lasts three days and is good for this robot only."""
        reply = await self._post("upload_media", {"key": key, "type": "file"}, Unavailable, as_upload(name, content))
        return id_in(reply, "media_id", Unavailable)

    async def send_text(self, key: str, text: str) -> None:
        await self._send(key, "text", as_text(text))

    async def send_file(self, key: str, media_id: str) -> None:
        await self._send(key, "file", {"media_id": media_id})

    async def send_picture(self, key: str, content: bytes) -> None:
        md5 = hashlib.md5(content, usedforsecurity=False).hexdigest()
        await self._send(key, "image", {"base64": base64.b64encode(content).decode(), "md5": md5})

    async def _send(self, key: str, kind: str, payload: dict[str, str]) -> None:
        await self._post("send", {"key": key}, OutcomeUnknown, as_json({"msgtype": kind, kind: payload}))

    async def _post(
        self, path: str, query: dict[str, str], unanswered: type[GatewayError], body: dict[str, Any]
    ) -> Reply:
        url, deadline = f"{self._base_url}/{path}", deadline_in(CALL_TIMEOUT)
        response = await WECOM.call(self._http, "POST", url, deadline, unanswered, params=query, **body)
        return accepted(read(response, unanswered))
