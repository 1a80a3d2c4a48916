"""The bot's side of the conversation with the platform: claim, start, work, report."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import httpx

from sandbox.bot import nodes
from sandbox.bot.browser import Browser, FormBrowser
from sandbox.bot.protocol import Attempt, Failure
from sandbox.records import ACCOUNT

log = logging.getLogger(__name__)

_CLAIM_SECONDS = 20
_ANSWER_SECONDS = 15
_FIRST_PAUSE, _LONGEST_PAUSE = 0.2, 5.0


class ReferenceBot:
    """Keeps no connection between nodes, so it needs no closing."""

    def __init__(
        self,
        platform_url: str,
        token: str,
        sandbox_url: str,
        *,
        account: tuple[str, str] = ACCOUNT,
        page_seconds: float = 30,
    ) -> None:
        self._platform_url = platform_url
        self._headers = {"Authorization": f"Bearer {token}"}
        self._sandbox_url = sandbox_url
        self._account = account
        self._page_seconds = page_seconds
        self._tls = httpx.create_ssl_context()

    async def run(self) -> None:
        """Work until cancelled."""
        pause = _FIRST_PAUSE
        while True:
            try:
                await self.work_once(_CLAIM_SECONDS)
            except httpx.HTTPStatusError as error:
                log.warning("The platform answered a claim with HTTP %d", error.response.status_code)
            except (httpx.HTTPError, ValueError, KeyError) as error:
                log.warning("No usable answer to a claim: %s", type(error).__name__)
            else:
                pause = _FIRST_PAUSE
                continue
            pause = await _back_off(pause)

    async def work_once(self, wait_seconds: int = 0) -> bool:
        """Claim one node and see it through. False if none was offered; raises httpx's error if the claim fails."""
        async with self._client(self._platform_url, _ANSWER_SECONDS) as platform:
            platform.headers.update(self._headers)
            claim = {"waitSeconds": wait_seconds}
            answer = await platform.post("/api/bots/claim", json=claim, timeout=wait_seconds + _ANSWER_SECONDS)
            offered = answer.raise_for_status().json()["data"]
            if offered is None:
                return False
            attempt = Attempt.model_validate(offered)
            lease_ends = time.monotonic() + attempt.lease_seconds
            if await _call_back(platform, attempt, "start", {}):
                await _call_back(platform, attempt, *await self._work(attempt, lease_ends))
        return True

    @asynccontextmanager
    async def browser(self) -> AsyncIterator[Browser]:
        """A fresh browser for each attempt. Override this to drive a real one."""
        async with self._client(self._sandbox_url, self._page_seconds) as http:
            yield FormBrowser(http)

    async def _work(self, attempt: Attempt, lease_ends: float) -> tuple[str, dict[str, object]]:
        try:
            async with self.browser() as browser:
                saved, agrees = await nodes.work(attempt, browser, self._account, lease_ends)
        except Failure as failure:
            return "fail", {"errorCode": failure.code, "message": failure.message}
        key_fields = {"contractNo": saved.contract_no, "totalAmount": str(saved.total_amount)}
        return "complete", {"documentNo": saved.number, "keyFields": key_fields, "checkPassed": agrees}

    def _client(self, url: str, seconds: float) -> httpx.AsyncClient:
        return httpx.AsyncClient(base_url=url, timeout=seconds, verify=self._tls, trust_env=False)


async def _call_back(platform: httpx.AsyncClient, attempt: Attempt, callback: str, body: dict[str, object]) -> bool:
    """Repeat until the platform answers. Anything but 200 means that the attempt is not ours to go on with."""
    path = f"/api/jobs/{attempt.job_id}/nodes/{attempt.node_code}/{callback}"
    pause = _FIRST_PAUSE
    while True:
        with suppress(httpx.TransportError):
            status = (await platform.post(path, json={"attemptNo": attempt.attempt_no, **body})).status_code
            if status < 500 and status not in (httpx.codes.REQUEST_TIMEOUT, httpx.codes.TOO_MANY_REQUESTS):
                level = logging.INFO if status in (httpx.codes.OK, httpx.codes.CONFLICT) else logging.WARNING
                log.log(level, "%s %s %s: HTTP %d", attempt.job_no, attempt.node_code, callback, status)
                return status == httpx.codes.OK
        pause = await _back_off(pause)


async def _back_off(pause: float) -> float:
    await asyncio.sleep(pause)
    return min(pause * 2, _LONGEST_PAUSE)
