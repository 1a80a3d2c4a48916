"""The bot's calls to the platform about one attempt. Each is repeated until it is answered."""

import asyncio
import logging
from contextlib import suppress
from typing import Any
from uuid import uuid4

import httpx

from sandbox.bot.protocol import Assignment, EvidenceKind, Failed, Failure, Outcome

log = logging.getLogger(__name__)

FIRST_PAUSE, _LONGEST_PAUSE = 0.2, 5.0
_BEATS_PER_LEASE = 3
_FILE_NAMES: dict[EvidenceKind, str] = {"SCREENSHOT": "截图.jpg", "LOG": "运行日志.txt", "RECORDING": "录屏.mp4"}


class Calls:
    def __init__(self, platform: httpx.AsyncClient, assignment: Assignment) -> None:
        self._platform = platform
        self.assignment = assignment
        self._path = f"/api/jobs/{assignment.job_id}/nodes/{assignment.node_code}"

    async def start(self) -> bool:
        return await self._call_back("start", runId=uuid4().hex)

    async def heartbeat(self) -> bool:
        return await self._call_back("heartbeat")

    async def keep_beating(self) -> None:
        """Until cancelled, or until the attempt is no longer ours."""
        while True:
            await asyncio.sleep(self.assignment.lease_seconds / _BEATS_PER_LEASE)
            if not await self.heartbeat():
                return

    async def download(self, path: str) -> bytes:
        answer = await self._send("GET", path)
        if not answer.is_success:
            raise Failure("TEMPLATE_REJECTED", f"取不到细单表格（HTTP {answer.status_code}）")
        return answer.content

    async def evidence(self, kind: EvidenceKind, content: bytes) -> str | None:
        """The stored file's id, or None if it was refused."""
        fields = {"attemptNo": str(self.assignment.attempt_no), "kind": kind}
        files = {"file": (_FILE_NAMES[kind], content)}
        answer = await self._send("POST", f"{self._path}/evidence", data=fields, files=files)
        return str(answer.json()["data"]["id"]) if answer.is_success else None

    async def report(self, outcome: Outcome, screenshot_id: str | None) -> None:
        callback = "fail" if isinstance(outcome, Failed) else "complete"
        await self._call_back(callback, **outcome.wire(), screenshotFileId=screenshot_id)

    async def _call_back(self, callback: str, **body: object) -> bool:
        """Anything but 200 means that the attempt is not ours to go on with."""
        body["attemptNo"] = self.assignment.attempt_no
        return (await self._send("POST", f"{self._path}/{callback}", json=body)).status_code == httpx.codes.OK

    async def _send(self, method: str, path: str, **parts: Any) -> httpx.Response:
        pause = FIRST_PAUSE
        while True:
            with suppress(httpx.TransportError):
                answer = await self._platform.request(method, path, **parts)
                status = answer.status_code
                if status < 500 and status not in (httpx.codes.REQUEST_TIMEOUT, httpx.codes.TOO_MANY_REQUESTS):
                    level = logging.INFO if status in (httpx.codes.OK, httpx.codes.CONFLICT) else logging.WARNING
                    what = f"{self.assignment.job_no} {self.assignment.node_code} {path.rpartition('/')[2]}"
                    log.log(level, "%s: HTTP %d", what, status)
                    return answer
            pause = await back_off(pause)


async def back_off(pause: float) -> float:
    await asyncio.sleep(pause)
    return min(pause * 2, _LONGEST_PAUSE)
