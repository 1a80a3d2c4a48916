"""One HTTP call to a vendor, which tells a request that never left from one that was not answered."""

import asyncio
from datetime import timedelta
from typing import Any, NamedTuple

import httpx

from gateways.errors import GatewayError, Unavailable

_CONNECTING = httpx.Timeout(None, connect=5, pool=5)
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError, httpx.UnsupportedProtocol)


class Vendor(NamedTuple):
    code: str
    name: str

    def unreadable(self, kind: type[GatewayError]) -> GatewayError:
        return kind(f"{self.code}_BAD_ANSWER", f"无法识别{self.name}的答复")

    async def call(
        self, http: httpx.AsyncClient, method: str, url: str, until: float, unanswered: type[GatewayError], **parts: Any
    ) -> httpx.Response:
        try:
            async with asyncio.timeout_at(until):
                return await http.request(method, url, timeout=_CONNECTING, **parts)
        except _NEVER_SENT:
            failure: GatewayError = Unavailable(f"{self.code}_UNREACHABLE", f"无法连接{self.name}")
        except (httpx.HTTPError, TimeoutError):
            failure = unanswered(f"{self.code}_NO_ANSWER", f"请求已发出，但没有收到{self.name}的答复")
        # Raised out here so that it has no context: httpx's exceptions hold the URL, and the URL holds secrets.
        raise failure


def deadline_in(span: timedelta) -> float:
    return asyncio.get_running_loop().time() + span.total_seconds()
