"""The platform's side of the bots' protocol, with no database behind it. It notes everything that a bot says."""

import asyncio
import secrets
import time
from collections import deque
from dataclasses import dataclass, field
from typing import Annotated, Any
from uuid import uuid4

from fastapi import APIRouter, Body, Depends, Form, Header, HTTPException, Request, Response, UploadFile
from fastapi.responses import JSONResponse
from pydantic import ValidationError

from sandbox.bot.protocol import Assignment, EvidenceKind, Failed, Found, Matches, Outcome
from sandbox.systems.rebates import XLSX

_LONGEST_WAIT = 30


@dataclass
class Run:
    """One assignment, and what the bot did about it."""

    assignment: Assignment
    workbook: bytes = b""
    # By callback: the statuses to answer with before it is accepted.
    refusals: dict[str, list[int]] = field(default_factory=dict)
    calls: list[str] = field(default_factory=list)
    evidence: dict[str, tuple[EvidenceKind, bytes]] = field(default_factory=dict)
    screenshot: bytes | None = None
    outcome: Outcome | None = None
    # How it broke the protocol.
    breaches: list[str] = field(default_factory=list)
    claimed: bool = False
    started: bool = False
    # The bot has reported, or is asking for other work.
    over: bool = False

    def shown(self, kind: EvidenceKind) -> list[bytes]:
        return [content for each, content in self.evidence.values() if each == kind]


class TrialPlatform:
    def __init__(self, token: str | None = None) -> None:
        self.token = token or secrets.token_urlsafe(16)
        self._offered: deque[Run] = deque()
        self._runs: dict[str, Run] = {}
        self.router = APIRouter(prefix="/api", dependencies=[Depends(self._require_token)])
        self.router.post("/bots/claim")(self._claim)
        self.router.get("/jobs/{job_id}/rebate-workbook")(self._workbook)
        self.router.post("/jobs/{job_id}/nodes/{node}/evidence")(self._evidence)
        self.router.post("/jobs/{job_id}/nodes/{node}/{callback}")(self._call_back)

    def offer(self, run: Run) -> Run:
        self._runs[run.assignment.job_id] = run
        self._offered.append(run)
        return run

    async def _require_token(self, authorization: Annotated[str, Header()] = "") -> None:
        if not secrets.compare_digest(authorization.encode(), f"Bearer {self.token}".encode()):
            raise HTTPException(401, "Send the trial's token as `Authorization: Bearer …`.")

    async def _claim(self, request: Request, body: Annotated[dict[str, Any], Body()]) -> Response:
        for run in list(self._runs.values()):
            run.over |= run.claimed
        gives_up_at = time.monotonic() + min(float(body.get("waitSeconds", 0)), _LONGEST_WAIT)
        while not await request.is_disconnected():
            if self._offered:
                run = self._offered.popleft()
                run.claimed = True
                return _answer(run.assignment.model_dump(mode="json", by_alias=True))
            if time.monotonic() >= gives_up_at:
                break
            await asyncio.sleep(0.05)
        return _answer(None)

    async def _workbook(self, job_id: str) -> Response:
        run = self._run(job_id)
        run.calls.append("workbook")
        return Response(run.workbook, media_type=XLSX)

    async def _evidence(
        self,
        job_id: str,
        node: str,
        attempt_no: Annotated[int, Form(alias="attemptNo")],
        kind: Annotated[EvidenceKind, Form()],
        file: UploadFile,
    ) -> Response:
        run, file_id = self._run(job_id), str(uuid4())
        if refusal := _refusal(run, "evidence", node, attempt_no):
            return refusal
        run.evidence[file_id] = kind, await file.read()
        return _answer({"id": file_id})

    async def _call_back(
        self, job_id: str, node: str, callback: str, body: Annotated[dict[str, Any], Body()]
    ) -> Response:
        run = self._run(job_id)
        if refusal := _refusal(run, callback, node, body.pop("attemptNo", None)):
            return refusal
        if callback in ("start", "heartbeat"):
            run.started = True
            return _answer({"leaseSeconds": run.assignment.lease_seconds})
        if callback not in ("complete", "fail"):
            return _breach(run, 404, f"there is no callback named {callback}")
        return _ending(run, callback, body)

    def _run(self, job_id: str) -> Run:
        if job_id not in self._runs:
            raise HTTPException(404, "No such job.")
        return self._runs[job_id]


def _refusal(run: Run, callback: str, node: str, attempt_no: object) -> Response | None:
    run.calls.append(callback)
    if (node, attempt_no) != (run.assignment.node_code, run.assignment.attempt_no):
        return _breach(run, 404, f"{callback} did not name the assignment's node and attemptNo")
    if statuses := run.refusals.get(callback):
        return _answer(None, statuses.pop(0), "Refused as part of the trial.")
    if callback != "start" and not run.started:
        return _breach(run, 409, f"{callback} came although no start had been granted")
    return None


def _ending(run: Run, callback: str, body: dict[str, Any]) -> Response:
    shape = Failed if callback == "fail" else Matches if run.assignment.purpose == "VERIFY" else Found
    kind, screenshot = run.evidence.get(str(body.pop("screenshotFileId", None)), (None, None))
    try:
        outcome: Outcome = shape.model_validate(body)
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        return _breach(run, 400, f"the body of {callback} is wrong ({problems})")
    if callback == "complete" and kind != "SCREENSHOT":
        return _breach(run, 400, "complete did not name an uploaded screenshot")
    if run.outcome not in (None, outcome):
        return _breach(run, 409, "it reported two different outcomes")
    run.outcome, run.screenshot, run.over = outcome, screenshot, True
    return _answer({})


def _breach(run: Run, status: int, what: str) -> Response:
    run.breaches.append(what)
    return _answer(None, status, what)


def _answer(data: object, status: int = 200, message: str = "") -> Response:
    return JSONResponse({"code": 0 if status == 200 else status * 100, "message": message, "data": data}, status)
