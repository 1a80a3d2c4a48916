"""A self-built WeCom application: its messages to one member, and who a visitor is."""

import asyncio
import hashlib
import json
import re
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import urlencode

import httpx
from redis.asyncio import Redis
from redis.exceptions import RedisError

from gateways.errors import GatewayError, OutcomeUnknown, Rejected, Unavailable
from gateways.wecom_cards import Card, printable

CALL_TIMEOUT = timedelta(seconds=20)
"""No call outlasts this, fetching and refreshing the token included."""

DUPLICATE_WINDOW = timedelta(hours=4)
"""WeCom drops an identical send for this long. For a file, identical means the same media id."""

RESPONSE_CODE_LIFETIME = timedelta(hours=72)
"""A card can be changed once for each of its codes: one comes with the send, and one with each tap."""

MAX_TEXT_BYTES = 2048
MIN_FILE_BYTES = 6
MAX_FILE_BYTES = 20 * 1024 * 1024

_JSON = {"Content-Type": "application/json; charset=utf-8"}
_CONNECT_SECONDS = 5
_CACHE_SECONDS = 0.5
_TOKEN_MARGIN_SECONDS = 300
_SENDS_PER_MEMBER = {60: 30, 3600: 1000}  # seconds: messages
_CARD_ID_USED = "WECOM_CARD_ID_USED"
_STALE_TOKEN = {40001, 40014, 42001}
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError, httpx.UnsupportedProtocol)

_BAD_CREDENTIALS = partial(Rejected, "WECOM_BAD_CREDENTIALS", "企业微信的企业 ID、应用 ID 或密钥不正确")
_BAD_RECIPIENT = partial(Rejected, "WECOM_BAD_RECIPIENT", "接收人不是企业微信成员、不在应用的可见范围内或没有接口许可")
_MEDIA_INVALID = partial(Rejected, "WECOM_MEDIA_INVALID", "文件在企业微信中无效或已过期，需要重新上传")
_RATE_LIMITED = partial(Unavailable, "WECOM_RATE_LIMITED", "调用企业微信过于频繁")
_ERRCODES: dict[int, Callable[[], GatewayError]] = {
    -1: partial(Unavailable, "WECOM_BUSY", "企业微信系统繁忙"),
    40001: _BAD_CREDENTIALS,
    40007: _MEDIA_INVALID,
    40013: _BAD_CREDENTIALS,
    40029: partial(Rejected, "WECOM_BAD_CODE", "企业微信的登录凭证已经用过或已过期"),
    40056: _BAD_CREDENTIALS,
    40145: _MEDIA_INVALID,
    42014: partial(Rejected, _CARD_ID_USED, "这张卡片已经发送过了"),
    43012: partial(Rejected, "WECOM_NO_CALLBACK", "企业微信应用还没有设置“接收消息”的地址，不能发送带按钮的卡片"),
    45009: _RATE_LIMITED,
    45033: _RATE_LIMITED,
    50001: partial(Rejected, "WECOM_DOMAIN_NOT_TRUSTED", "本系统的域名不是企业微信应用的可信域名"),
    60020: partial(Rejected, "WECOM_IP_NOT_TRUSTED", "服务器的出口 IP 不在企业微信应用的可信 IP 名单中"),
    81013: _BAD_RECIPIENT,
}


@dataclass(frozen=True)
class WeComApp:
    corp_id: str
    agent_id: int
    secret: str = field(repr=False)


class OverQuota(Unavailable):
    """The member has had their fill of messages for now. Nothing is wrong, and waiting is enough."""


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
        if not MIN_FILE_BYTES <= len(content) <= MAX_FILE_BYTES:
            raise Rejected("WECOM_FILE_SIZE", "企业微信只接受大于 5 字节且不超过 20 MB 的文件")
        part = (name, content, "application/octet-stream")
        reply = await self._call(app, "media/upload", _deadline(), Unavailable, {"type": "file"}, files={"media": part})
        if not reply.get("media_id"):
            raise _unreadable(Unavailable)
        return str(reply["media_id"])

    async def send_text(self, app: WeComApp, member: str, text: str) -> str:
        """Return the message id, possibly empty. Long text is shortened, keeping its last line."""
        if not text.strip():
            raise Rejected("WECOM_EMPTY_TEXT", "消息内容为空")
        reply = await self._send(app, member, "text", {"content": _shorten(_without_markup(text))})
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
            if refusal.code != _CARD_ID_USED:
                raise
            return None
        return reply.get("response_code") or None

    async def update_card(self, app: WeComApp, member: str, response_code: str, card: Card) -> None:
        change = {"userids": [member], "agentid": app.agent_id, "response_code": response_code}
        body = _encoded(change | {"template_card": card.as_updated()})
        await self._call(app, "message/update_template_card", _deadline(), Unavailable, {}, content=body, headers=_JSON)

    async def member_for(self, app: WeComApp, code: str) -> str | None:
        """Whose sign-in code this is. None for a visitor from outside the company."""
        reply = await self._call(app, "auth/getuserinfo", _deadline(), Unavailable, {"code": code})
        return reply.get("userid") or None

    async def _send(self, app: WeComApp, member: str, kind: str, payload: dict[str, Any]) -> dict[str, Any]:
        if not re.fullmatch(r"[^\s|]+", member) or member.lower() == "@all":
            raise Rejected("WECOM_BAD_RECIPIENT", "接收人必须是一个企业微信成员账号")
        deadline = _deadline()
        message = {
            "touser": member,
            "agentid": app.agent_id,
            "msgtype": kind,
            kind: payload,
            "enable_duplicate_check": 1,
            "duplicate_check_interval": int(DUPLICATE_WINDOW.total_seconds()),
        }
        body = _encoded(message)
        if not await self._within_quota(app, member, body):
            raise OverQuota("WECOM_RATE_LIMITED", "发给该成员的企业微信消息过于频繁")
        reply = await self._call(app, "message/send", deadline, OutcomeUnknown, {}, content=body, headers=_JSON)
        if reply.get("invaliduser") or reply.get("unlicenseduser"):
            raise _BAD_RECIPIENT()
        return reply

    async def _within_quota(self, app: WeComApp, member: str, body: bytes) -> bool:
        """WeCom discards what exceeds a member's quota and still answers ok, so we count. A repeat counts once."""
        key, message, now = self._key("sent", app, member.lower()), hashlib.sha256(body).digest(), time.time()
        longest = max(_SENDS_PER_MEMBER)
        async with _if_cache_answers(), self._cache.pipeline() as counts:
            counts.zremrangebyscore(key, 0, now - longest)
            counts.zadd(key, {message: now})
            counts.expire(key, longest)
            for seconds in _SENDS_PER_MEMBER:
                counts.zcount(key, now - seconds, "+inf")
            sent = (await counts.execute())[-len(_SENDS_PER_MEMBER) :]
            if any(count > limit for count, limit in zip(sent, _SENDS_PER_MEMBER.values(), strict=True)):
                await self._cache.zrem(key, message)
                return False
        return True

    async def _call(
        self,
        app: WeComApp,
        path: str,
        deadline: float,
        unanswered: type[GatewayError],
        query: dict[str, str],
        **body: Any,
    ) -> dict[str, Any]:
        token = None
        for _ in range(2):
            token = await self._token(app, deadline, stale=token)
            params = {"access_token": token, **query}
            reply = await self._request("POST" if body else "GET", path, deadline, unanswered, params=params, **body)
            if reply["errcode"] not in _STALE_TOKEN:
                return _accepted(reply)
        raise Unavailable("WECOM_TOKEN_REFUSED", "企业微信不接受刚获取的访问凭证")

    async def _request(
        self, method: str, path: str, deadline: float, unanswered: type[GatewayError], **parts: Any
    ) -> dict[str, Any]:
        timeout = httpx.Timeout(None, connect=_CONNECT_SECONDS, pool=_CONNECT_SECONDS)
        try:
            async with asyncio.timeout_at(deadline):
                response = await self._http.request(method, f"{self._base_url}/{path}", timeout=timeout, **parts)
        except _NEVER_SENT:
            failure: GatewayError = Unavailable("WECOM_UNREACHABLE", "无法连接企业微信")
        except (httpx.HTTPError, TimeoutError):
            failure = unanswered("WECOM_NO_ANSWER", "请求已发出，但没有收到企业微信的答复")
        else:
            return _read(response, unanswered)
        # Raised out here so that it has no context: httpx's exceptions hold the URL, and the URL holds secrets.
        raise failure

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
        async with _if_cache_answers():
            if stored := await self._cache.get(self._key("token", app, app.secret)):
                return _Token(*json.loads(stored))
        return None

    async def _new_token(self, app: WeComApp, deadline: float) -> _Token:
        credentials = {"corpid": app.corp_id, "corpsecret": app.secret}
        reply = _accepted(await self._request("GET", "gettoken", deadline, Unavailable, params=credentials))
        if not reply.get("access_token") or not isinstance(reply.get("expires_in"), int):
            raise _unreadable(Unavailable)
        seconds = max(reply["expires_in"] - _TOKEN_MARGIN_SECONDS, 1)
        token = _Token(reply["access_token"], time.time() + seconds)
        async with _if_cache_answers():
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


def _encoded(message: dict[str, Any]) -> bytes:
    return json.dumps(message, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def _deadline() -> float:
    return asyncio.get_running_loop().time() + CALL_TIMEOUT.total_seconds()


@asynccontextmanager
async def _if_cache_answers() -> AsyncIterator[None]:
    """Messages matter most during an outage, so Valkey is never waited for long."""
    with suppress(RedisError, OSError):
        async with asyncio.timeout(_CACHE_SECONDS):
            yield


def _read(response: httpx.Response, unanswered: type[GatewayError]) -> dict[str, Any]:
    status = response.status_code
    if status == httpx.codes.TOO_MANY_REQUESTS:
        raise _RATE_LIMITED()
    if not response.is_success:
        kind = unanswered if response.is_server_error else Rejected
        raise kind(f"WECOM_HTTP_{status}", f"企业微信接口返回 HTTP {status}")
    with suppress(ValueError):
        reply = response.json()
        if isinstance(reply, dict) and isinstance(reply.get("errcode"), int):
            return reply
    raise _unreadable(unanswered)


def _accepted(reply: dict[str, Any]) -> dict[str, Any]:
    errcode = reply["errcode"]
    if errcode in _ERRCODES:
        raise _ERRCODES[errcode]()
    if errcode:
        raise Rejected(f"WECOM_{errcode}", f"企业微信拒绝了请求（错误码 {errcode}）")
    return reply


def _unreadable(kind: type[GatewayError]) -> GatewayError:
    return kind("WECOM_BAD_ANSWER", "无法识别企业微信的答复")


def _without_markup(text: str) -> str:
    """WeCom renders `<a href>` in a text message and documents no escape, so a tag's bracket becomes full-width."""
    return re.sub(r"<(?=[\s/]*[A-Za-z])", "＜", printable(text))


def _shorten(text: str) -> str:
    """Fit WeCom's limit ourselves: it would cut the end, which is where a message has its link."""
    encoded = text.encode(errors="replace")
    if len(encoded) <= MAX_TEXT_BYTES:
        return text
    last_line = encoded.rstrip().rpartition(b"\n")[2]
    ending = "…".encode() + (b"\n" + last_line if len(last_line) <= MAX_TEXT_BYTES // 2 else b"")
    return encoded[: MAX_TEXT_BYTES - len(ending)].decode(errors="ignore") + ending.decode()
