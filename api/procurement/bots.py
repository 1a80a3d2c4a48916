"""The bots' protocol. A callback needs no `Idempotency-Key`: its job, node, attempt and kind are the key."""

import time
from typing import Annotated, Any, Literal
from uuid import UUID

from fastapi import APIRouter, Body, Form, UploadFile
from pydantic import BeforeValidator, Field

from api.dependencies import Call, Calling, Writer
from api.envelope import Envelope, Receipt, ok
from api.files.routes import FileFacts, receive
from domain.core.listener import Doorbell, wait_for
from domain.core.validation import parse
from domain.core.values import Input, Name
from domain.files.rules import Purpose
from domain.procurement import bots
from domain.procurement.artifacts import Kind
from domain.procurement.rules.nodes import Node
from domain.procurement.rules.protocol import Assignment, Failure, Lease, Report, Search, Start, Success

router = APIRouter(prefix="/api", tags=["bots"])

_POLL_SECONDS = 2
EvidenceKind = Literal["SCREENSHOT", "LOG", "RECORDING"]
PURPOSES = {"SCREENSHOT": Purpose.EVIDENCE, "LOG": Purpose.LOG, "RECORDING": Purpose.RECORDING}


class Claim(Input):
    wait_seconds: float = Field(default=0, ge=0, le=30)
    platform: Name | None = None
    capabilities: list[Name] | None = Field(default=None, max_length=50)


def _success_or_search(body: Any) -> Success | Search:
    """Told apart here, so that a refusal names the fields of the one that was meant."""
    return parse(Search, body) if isinstance(body, dict) and "matches" in body else parse(Success, body)


@router.post("/bots/claim")
async def claim_a_node(body: Claim, call: Calling) -> Envelope[Assignment | None]:
    """Waits up to `waitSeconds` for work, and answers null if there is none."""
    doorbell: Doorbell = call.request.app.state.nodes_offered
    gives_up_at = time.monotonic() + body.wait_seconds
    async with call.services.database.begin(call.actor, call.origin) as tx:
        await bots.announce(tx, body.platform, body.capabilities)
    while True:
        ring = doorbell.next_ring()
        async with call.services.database.begin(call.actor, call.origin) as tx:
            assignment = await bots.claim(tx)
        if assignment or doorbell.closed or time.monotonic() >= gives_up_at:
            return ok(assignment)
        await wait_for(ring, min(_POLL_SECONDS, gives_up_at - time.monotonic()))
        if doorbell.closed or await call.request.is_disconnected():
            return ok(None)


@router.post("/jobs/{job_id}/nodes/{node}/start")
async def report_start(job_id: UUID, node: Node, body: Start, call: Calling) -> Envelope[Receipt]:
    """The bot must write nothing unless this answers 200."""
    return await _once(call, body)(Receipt, bots.start, job_id, node, body)


@router.post("/jobs/{job_id}/nodes/{node}/heartbeat")
async def renew_lease(job_id: UUID, node: Node, body: Report, call: Calling) -> Envelope[Lease]:
    """On 409 the bot must stop."""
    async with call.services.database.begin(call.actor, call.origin) as tx:
        return ok(await bots.heartbeat(tx, job_id, node, body))


@router.post("/jobs/{job_id}/nodes/{node}/evidence")
async def upload_evidence(
    job_id: UUID,
    node: Node,
    attempt_no: Annotated[int, Form(alias="attemptNo")],
    kind: Annotated[EvidenceKind, Form()],
    file: UploadFile,
    call: Calling,
) -> Envelope[FileFacts]:
    report = parse(Report, {"attemptNo": attempt_no})
    stored = await receive(call, PURPOSES[kind], file)
    write = _once(call, report, kind, stored.sha256, stored.name)
    return await write(FileFacts, bots.keep_evidence, job_id, node, report, Kind(kind), stored)


@router.post("/jobs/{job_id}/nodes/{node}/complete")
async def report_success(
    job_id: UUID,
    node: Node,
    body: Annotated[Success | Search, BeforeValidator(_success_or_search), Body()],
    call: Calling,
) -> Envelope[Receipt]:
    """With `matches` if the purpose was VERIFY, and otherwise with the document."""
    return await _once(call, body)(Receipt, bots.complete, job_id, node, body)


@router.post("/jobs/{job_id}/nodes/{node}/fail")
async def report_failure(job_id: UUID, node: Node, body: Failure, call: Calling) -> Envelope[Receipt]:
    return await _once(call, body)(Receipt, bots.fail, job_id, node, body)


def _once(call: Call, report: Report, *more: str) -> Writer:
    return call.keyed("/".join((call.request.url.path, str(report.attempt_no), *more)))
