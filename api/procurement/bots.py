"""The bots' protocol. A callback needs no `Idempotency-Key`: its job, node, attempt and kind are the key."""

import time
from uuid import UUID

from fastapi import APIRouter
from pydantic import Field

from api.dependencies import Call, Calling, Writer
from api.envelope import Envelope, Receipt, ok
from domain.core.listener import Doorbell, wait_for
from domain.core.values import Input
from domain.procurement import bots
from domain.procurement.rules.nodes import Node

router = APIRouter(prefix="/api", tags=["bots"])

_POLL_SECONDS = 2


class Claim(Input):
    wait_seconds: float = Field(default=0, ge=0, le=30)


@router.post("/bots/claim")
async def claim_a_node(body: Claim, call: Calling) -> Envelope[bots.Assignment | None]:
    """Waits up to `waitSeconds` for work, and answers null if there is none."""
    doorbell: Doorbell = call.request.app.state.nodes_offered
    gives_up_at = time.monotonic() + body.wait_seconds
    while True:
        ring = doorbell.next_ring()
        async with call.services.database.begin(call.actor, call.origin) as tx:
            assignment = await bots.claim(tx)
        if assignment or time.monotonic() >= gives_up_at:
            return ok(assignment)
        await wait_for(ring, min(_POLL_SECONDS, gives_up_at - time.monotonic()))
        if await call.request.is_disconnected():
            return ok(None)


@router.post("/jobs/{job_id}/nodes/{node}/start")
async def report_start(job_id: UUID, node: Node, body: bots.Report, call: Calling) -> Envelope[Receipt]:
    """The bot must write nothing unless this answers 200."""
    return await _once(call, body)(Receipt, bots.start, job_id, node, body)


@router.post("/jobs/{job_id}/nodes/{node}/complete")
async def report_success(job_id: UUID, node: Node, body: bots.Success, call: Calling) -> Envelope[Receipt]:
    return await _once(call, body)(Receipt, bots.complete, job_id, node, body)


@router.post("/jobs/{job_id}/nodes/{node}/fail")
async def report_failure(job_id: UUID, node: Node, body: bots.Failure, call: Calling) -> Envelope[Receipt]:
    return await _once(call, body)(Receipt, bots.fail, job_id, node, body)


def _once(call: Call, report: bots.Report) -> Writer:
    return call.keyed(f"{call.request.url.path}/{report.attempt_no}")


ROUTERS = [router]
