"""What people can do to a job."""

from uuid import UUID

from fastapi import APIRouter

from api.dependencies import Write
from api.envelope import Envelope, Receipt
from domain.core.actor import Role
from domain.core.values import Input, Name, Note, Reason
from domain.procurement import control

router = APIRouter(prefix="/api/jobs/{job_id}", tags=["procurement"])


class Remark(Input):
    note: Note | None = None


class Stopping(Input):
    note: Reason


class Handoff(Stopping):
    role: Role | None = None


class Again(Remark):
    latest_mapping: bool = False


class Adoption(Remark):
    document_no: Name
    approved: bool = False


@router.post("/retry")
async def retry_node(job_id: UUID, body: Again, write: Write) -> Envelope[Receipt]:
    """Run the node that is held up again. A write whose outcome is unknown is searched for first."""
    return await write(Receipt, control.retry, job_id, body.note, latest_mapping=body.latest_mapping)


@router.post("/confirm-stopped")
async def confirm_bot_stopped(job_id: UUID, body: Remark, write: Write) -> Envelope[Receipt]:
    """Ops vouch that the bot which fell silent has stopped. The job searches once more, then writes."""
    return await write(Receipt, control.confirm_stopped_and_retry, job_id, body.note)


@router.post("/adopt")
async def enter_document_number(job_id: UUID, body: Adoption, write: Write) -> Envelope[Receipt]:
    """Go on with a document that exists. After a takeover in the contract system, `approved` vouches for it."""
    return await write(Receipt, control.adopt, job_id, body.document_no, body.note, approved=body.approved)


@router.post("/handoff")
async def hand_job_over(job_id: UUID, body: Handoff, write: Write) -> Envelope[Receipt]:
    """Takes effect like a termination. With `role`, the job's task goes to that role instead, at once."""
    if body.role:
        return await write(Receipt, control.pass_to_role, job_id, body.role, body.note)
    return await write(Receipt, control.hand_over, job_id, body.note)


@router.post("/terminate")
async def terminate_job(job_id: UUID, body: Stopping, write: Write) -> Envelope[Receipt]:
    """Takes effect once the undo window has closed and no bot is writing."""
    return await write(Receipt, control.terminate, job_id, body.note)


@router.post("/undo")
async def undo_stop(job_id: UUID, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, control.undo, job_id)


@router.post("/reopen")
async def reopen_job(job_id: UUID, body: Remark, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, control.reopen, job_id, body.note)


@router.post("/rerun")
async def rerun_job(job_id: UUID, body: Again, write: Write) -> Envelope[Receipt]:
    """Answers with the new job, which names this one as its parent and inherits its documents."""
    return await write(Receipt, control.rerun, job_id, body.note, latest_mapping=body.latest_mapping)
