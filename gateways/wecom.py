"""A self-built WeCom application: its messages to one member, and who a visitor is."""

import asyncio
import hashlib
import json
import re
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, NamedTuple
from urllib.parse import urlencode

import httpx
from redis.asyncio import Redis

from gateways.calls import deadline_in
from gateways.errors import GatewayError, OutcomeUnknown, Rejected, Unavailable
from gateways.quota import Quota, if_cache_answers
from gateways.wecom_cards import Card
from gateways.wecom_wire import (
    BAD_RECIPIENT,
    CARD_ID_USED,
    WECOM,
    Reply,
    accepted,
    as_json,
    as_text,
    as_upload,
    id_in,
    read,
)

CALL_TIMEOUT = timedelta(seconds=20)
"""No call outlasts this, fetching and refreshing the token included."""

DUPLICATE_WINDOW = timedelta(hours=4)
"""WeCom drops an identical send for this long. For a file, identical means the same media id."""

RESPONSE_CODE_LIFETIME = timedelta(hours=72)
"""A card can be changed once for each of its codes: one comes with the send, and one with each tap."""

_TOKEN_MARGIN_SECONDS = 300
_STALE_TOKEN = {40001, 40014, 42001}
# WeCom discards what exceeds it and still answers ok, so we count.
_PER_MEMBER = Quota("WECOM_RATE_LIMITED", "发给该成员的企业微信消息过于频繁，正在排队", {60: 30, 3600: 1000})


@dataclass(frozen=True)
class WeComApp:
    corp_id: str
    agent_id: int
    secret: str = field(repr=False)


class _Token(NamedTuple):
    value: str
    good_until: float


class WeCom:
    """Fails only with a `GatewayError`. Only a send can be `OutcomeUnknown`: any other call is harmless to repeat."""

    def __init__(self, http: httpx.AsyncClient, base_url: str, cache: Redis) -> None:
        self._http = http
        self._base_url = f"{base_url.rstrip('/')}/cgi-bin"
        self._cache = cache
        # WeCom blocks frequent token fetches, so each process remembers its own for when Valkey is down.
        self._tokens: dict[WeComApp, _Token] = {}
        self._fetching: defaultdict[WeComApp, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def upload_file(self, app: WeComApp, name: str, content: bytes) -> str:
        """Return a media id, which lasts three days."""
        reply = await self.call(app, "media/upload", Unavailable, {"type": "file"}, **as_upload(name, content))
        return id_in(reply, "media_id", Unavailable)

    async def send_text(self, app: WeComApp, member: str, text: str) -> str:
        """Return the message id, possibly empty. Long text is shortened, keeping its last line."""
        reply = await self._send(app, member, "text", as_text(text))
        return str(reply.get("msgid") or "")

    async def send_file(self, app: WeComApp, member: str, media_id: str) -> str:
        """Return the message id, possibly empty."""
        return str((await self._send(app, member, "file", {"media_id": media_id})).get("msgid") or "")

    async def send_card(self, app: WeComApp, member: str, card: Card) -> str | None:
        """Return the response code. A card without buttons has none, and neither has a repeat."""
        try:
            reply = await self._send(app, member, "template_card", card.as_sent())
        except Rejected as refusal:
            # No two cards share an id, so an earlier call delivered this one.
            if refusal.code != CARD_ID_USED:
                raise
            return None
        return reply.get("response_code") or None

    async def update_card(self, app: WeComApp, member: str, response_code: str, card: Card) -> None:
        change = {"userids": [member], "agentid": app.agent_id, "response_code": response_code}
        body = as_json(change | {"template_card": card.as_updated()})
        await self.call(app, "message/update_template_card", Unavailable, {}, **body)

    async def member_for(self, app: WeComApp, code: str) -> str | None:
        """Whose sign-in code this is. None for a visitor from outside the company."""
        reply = await self.call(app, "auth/getuserinfo", Unavailable, {"code": code})
        return reply.get("userid") or None

    async def _send(self, app: WeComApp, member: str, kind: str, payload: dict[str, Any]) -> Reply:
        if not re.fullmatch(r"[^\s|]+", member) or member.lower() == "@all":
            raise Rejected("WECOM_BAD_RECIPIENT", "接收人必须是一个企业微信成员账号")
        message = {
            "touser": member,
            "agentid": app.agent_id,
            "msgtype": kind,
            kind: payload,
            "enable_duplicate_check": 1,
            "duplicate_check_interval": int(DUPLICATE_WINDOW.total_seconds()),
        }
        body = as_json(message)
        digest = hashlib.sha256(body["content"]).hexdigest()
        await _PER_MEMBER.take(self._cache, self._key("sent", app, member.lower()), [digest])
        reply = await self.call(app, "message/send", OutcomeUnknown, {}, **body)
        if reply.get("invaliduser") or reply.get("unlicenseduser"):
            raise BAD_RECIPIENT()
        return reply

    async def call(
        self, app: WeComApp, path: str, unanswered: type[GatewayError], query: dict[str, str], **body: Any
    ) -> Reply:
        """Any of the application's interfaces, with its token."""
        token, deadline = None, deadline_in(CALL_TIMEOUT)
        for _ in range(2):
            token = await self._token(app, deadline, stale=token)
            params = {"access_token": token, **query}
            reply = await self._request("POST" if body else "GET", path, deadline, unanswered, params=params, **body)
            if reply["errcode"] not in _STALE_TOKEN:
                return accepted(reply)
        raise Unavailable("WECOM_TOKEN_REFUSED", "企业微信不接受刚获取的访问凭证")

    async def _request(
        self, method: str, path: str, deadline: float, unanswered: type[GatewayError], **parts: Any
    ) -> Reply:
        response = await WECOM.call(self._http, method, f"{self._base_url}/{path}", deadline, unanswered, **parts)
        return read(response, unanswered)

    async def _token(self, app: WeComApp, deadline: float, stale: str | None) -> str:
        with suppress(TimeoutError):
            async with asyncio.timeout_at(deadline), self._fetching[app]:
                token = self._tokens.get(app)
                if token is None or token.value == stale or token.good_until <= time.time():
                    # The only retry is not spent on a shared token, which may be stale too.
                    shared = None if stale else await self._shared_token(app)
                    token = self._tokens[app] = shared or await self._new_token(app, deadline)
                return token.value
        raise Unavailable("WECOM_NO_ANSWER", "获取企业微信访问凭证超时")

    async def _shared_token(self, app: WeComApp) -> _Token | None:
        async with if_cache_answers():
            if stored := await self._cache.get(self._key("token", app, app.secret)):
                return _Token(*json.loads(stored))
        return None

    async def _new_token(self, app: WeComApp, deadline: float) -> _Token:
        credentials = {"corpid": app.corp_id, "corpsecret": app.secret}
        reply = accepted(await self._request("GET", "gettoken", deadline, Unavailable, params=credentials))
        if not reply.get("access_token") or not isinstance(reply.get("expires_in"), int):
            raise WECOM.unreadable(Unavailable)
        seconds = max(reply["expires_in"] - _TOKEN_MARGIN_SECONDS, 1)
        token = _Token(reply["access_token"], time.time() + seconds)
        async with if_cache_answers():
            await self._cache.set(self._key("token", app, app.secret), json.dumps(token), ex=seconds)
        return token

    def _key(self, kind: str, app: WeComApp, subject: str) -> str:
        identity = json.dumps([self._base_url, app.corp_id, app.agent_id, subject])
        return f"wecom:{kind}:{hashlib.sha256(identity.encode()).hexdigest()}"


def sign_in_address(base_url: str, app: WeComApp, back_to: str, state: str) -> str:
    """Opened inside WeCom, this asks the member nothing and comes back with `code` and `state`."""
    query = {
        "appid": app.corp_id,
        "redirect_uri": back_to,
        "response_type": "code",
        "scope": "snsapi_base",
        "state": state,
        "agentid": app.agent_id,
    }
    return f"{base_url.rstrip('/')}/connect/oauth2/authorize?{urlencode(query)}#wechat_redirect"
