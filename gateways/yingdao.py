"""Starting, following and stopping jobs through Yingdao's open API."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any
from uuid import UUID

import httpx

from gateways.calls import Vendor, deadline_in
from gateways.errors import GatewayError, OutcomeUnknown, Rejected, Unavailable

CALL_TIMEOUT = timedelta(seconds=20)
MAX_FILE_BYTES = 10 * 1024 * 1024
FINAL = {"finish": "运行结束", "error": "运行出错", "stopped": "被停止", "skipped": "被跳过", "cancel": "被取消"}

_TOKEN_MARGIN_SECONDS = 60
_TIMEOUT_RANGE = (60, 950_400)
_YINGDAO = Vendor("YINGDAO", "影刀")


@dataclass(frozen=True)
class Key:
    id: str
    secret: str = field(repr=False)


@dataclass(frozen=True)
class Start:
    # A repeat with the same value creates nothing.
    once: UUID
    app_uuid: str
    account_name: str | None
    group_uuid: str | None
    texts: Mapping[str, str]
    # The keys that `upload` gave, by parameter.
    files: Mapping[str, str]
    # Yingdao itself ends a job that queues or runs for longer, even if we can no longer reach it.
    limit: timedelta


@dataclass(frozen=True)
class JobStatus:
    status: str
    remark: str
    screenshot_url: str | None
    outputs: dict[str, Any]

    @property
    def ended(self) -> bool:
        """A status that we do not know is not taken to mean that the robot has stopped."""
        return self.status in FINAL


class _Unauthorised(Rejected):
    pass


class Yingdao:
    """Fails only with a `GatewayError`. Only `start` can be `OutcomeUnknown`: all else is harmless twice."""

    def __init__(self, http: httpx.AsyncClient, base_url: str) -> None:
        self._http = http
        self._base = httpx.URL(base_url.rstrip("/"))
        # Yingdao gives every process the same token while it lives, so there is nothing to share.
        self._tokens: dict[Key, tuple[str, float]] = {}

    async def check(self, key: Key) -> None:
        await self._token(key, fresh=True)

    async def upload(self, key: Key, name: str, content: bytes) -> str:
        """The name must end in `.txt`, `.csv` or `.xlsx`."""
        if len(content) > MAX_FILE_BYTES:
            raise Rejected("YINGDAO_FILE_SIZE", "影刀只接受不超过 10 MB 的文件")
        data = await self._call(key, "file/upload", Unavailable, files={"file": (name, content)})
        return _text(data, "fileKey", Unavailable)

    async def start(self, key: Key, job: Start) -> str:
        """Return the job's id, which is the first one's if this is a repeat."""
        seconds = min(max(round(job.limit.total_seconds()), _TIMEOUT_RANGE[0]), _TIMEOUT_RANGE[1])
        # The scope `all` would run the job on every robot of the group.
        group = {"robotClientGroupUuid": job.group_uuid, "executeScope": "any"}
        body = {
            "robotUuid": job.app_uuid,
            **({"accountName": job.account_name} if job.account_name else group),
            "idempotentUuid": str(job.once),
            "waitTimeoutSeconds": seconds,
            "runTimeout": seconds,
            "params": [
                {"name": name, "value": value, "type": kind}
                for kind, values in (("str", job.texts), ("file", job.files))
                for name, value in values.items()
            ],
        }
        return _text(await self._call(key, "job/start", OutcomeUnknown, json=body), "jobUuid", OutcomeUnknown)

    async def query(self, key: Key, job_uuid: str) -> JobStatus:
        data = await self._call(key, "job/query", Unavailable, json={"jobUuid": job_uuid})
        with suppress(AttributeError, KeyError, TypeError):
            outputs = (data.get("robotParams") or {}).get("outputs") or []
            return JobStatus(
                status=_text(data, "status", Unavailable),
                remark=str(data.get("remark") or ""),
                screenshot_url=data.get("screenshotUrl") or None,
                outputs={output["name"]: output.get("value") for output in outputs},
            )
        raise _YINGDAO.unreadable(Unavailable)

    async def stop(self, key: Key, job_uuid: str) -> None:
        """Only asks. The robot has stopped once `query` gives a final status."""
        await self._call(key, "job/stop", Unavailable, json={"jobUuid": job_uuid})

    async def screenshot(self, address: str) -> bytes | None:
        """A copy, as the address may expire. None if it cannot be had. No credential goes with the request."""
        with suppress(httpx.HTTPError, httpx.InvalidURL, TimeoutError):
            url = httpx.URL(address)
            if url.scheme != "https" and (url.scheme, url.host) != (self._base.scheme, self._base.host):
                return None
            async with asyncio.timeout(CALL_TIMEOUT.total_seconds()), self._http.stream("GET", url) as response:
                content = bytearray()
                async for chunk in response.raise_for_status().aiter_bytes():
                    content += chunk
                    if len(content) > MAX_FILE_BYTES:
                        return None
                return bytes(content)
        return None

    async def _call(self, key: Key, path: str, unanswered: type[GatewayError], **body: Any) -> Any:
        for fresh in (False, True):
            headers = {"Authorization": f"Bearer {await self._token(key, fresh=fresh)}"}
            with suppress(_Unauthorised):
                return await self._post(f"dispatch/v2/{path}", unanswered, headers=headers, **body)
        raise Rejected("YINGDAO_TOKEN_REFUSED", "影刀不接受刚获取的访问凭证，请确认这个密钥有调度权限")

    async def _token(self, key: Key, *, fresh: bool) -> str:
        token, good_until = self._tokens.get(key, ("", 0))
        if fresh or good_until <= time.monotonic():
            # In the body, which the vendor also allows, so that the secret is in no address.
            form = {"accessKeyId": key.id, "accessKeySecret": key.secret}
            try:
                data = await self._post("token/v2/token/create", Unavailable, data=form)
            except Rejected:
                raise Rejected("YINGDAO_BAD_CREDENTIALS", "影刀的 accessKeyId 或 accessKeySecret 不正确") from None
            token, seconds = _text(data, "accessToken", Unavailable), _text(data, "expiresIn", Unavailable)
            lifetime = int(seconds) - _TOKEN_MARGIN_SECONDS if seconds.isdecimal() else 0
            self._tokens[key] = token, time.monotonic() + lifetime
        return token

    async def _post(self, path: str, unanswered: type[GatewayError], **parts: Any) -> Any:
        url, deadline = f"{self._base}/oapi/{path}", deadline_in(CALL_TIMEOUT)
        response = await _YINGDAO.call(self._http, "POST", url, deadline, unanswered, **parts)
        return _data(response, unanswered)


def _data(response: httpx.Response, unanswered: type[GatewayError]) -> Any:
    """The vendor does not say whether the HTTP status or the envelope carries a failure, so either may."""
    envelope: dict[str, Any] = {}
    with suppress(ValueError, TypeError):
        envelope = dict(response.json())
    code = envelope.get("code") if response.is_success else response.status_code
    if not isinstance(code, int):
        raise _YINGDAO.unreadable(unanswered)
    if code == httpx.codes.OK and envelope.get("success") is not False:
        return envelope.get("data")
    said = f"：{str(envelope['msg'])[:200]}" if envelope.get("msg") else ""
    if code == httpx.codes.UNAUTHORIZED:
        raise _Unauthorised("YINGDAO_401", "影刀不接受访问凭证")
    if code == httpx.codes.TOO_MANY_REQUESTS:
        raise Unavailable("YINGDAO_RATE_LIMITED", "调用影刀过于频繁")
    if httpx.codes.is_client_error(code):
        raise Rejected(f"YINGDAO_{code}", f"影刀拒绝了请求（{code}）{said}")
    raise unanswered(f"YINGDAO_{code}", f"影刀没能处理请求（{code}）{said}")


def _text(data: Any, name: str, unanswered: type[GatewayError]) -> str:
    if not isinstance(data, dict) or not data.get(name):
        raise _YINGDAO.unreadable(unanswered)
    return str(data[name])
