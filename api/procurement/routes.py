from datetime import datetime
from typing import Any
from uuid import UUID

from fastapi import APIRouter

from api.dependencies import Paged, Read, Words, Write
from api.envelope import Envelope, Listing, Receipt, listing, ok
from api.tasks.kind import Kind
from domain.core.queries import page_of
from domain.core.values import Input, Shape
from domain.procurement import intake, queries
from domain.procurement.rules.contract import Contract
from domain.procurement.rules.nodes import BotError, JobState, Node
from domain.procurement.tables import Job

router = APIRouter(prefix="/api/jobs", tags=["procurement"])


class NewJob(Input):
    file_id: UUID


class JobSummary(Shape):
    id: UUID
    number: str
    status: str
    node: Node
    file_name: str
    contract_no: str | None
    supplier_name: str | None
    documents: dict[Node, str]
    created_at: datetime


class AttemptView(Shape):
    node: Node
    attempt_no: int
    status: str
    reference: str
    bot_name: str | None
    started_at: datetime | None
    ended_at: datetime | None
    document_no: str | None
    error: BotError | None
    message: str | None
    screenshot_id: UUID | None


class JobView(JobSummary):
    file_id: UUID
    reading: dict[str, Any] | None
    contract: Contract | None
    attempts: list[AttemptView] = []


@router.post("")
async def create_job(body: NewJob, write: Write) -> Envelope[Receipt]:
    """From a scan that the caller uploaded with the purpose `contract`."""
    return await write(Receipt, intake.take_in_upload, body.file_id)


@router.get("")
async def list_jobs(
    tx: Read, paging: Paged, words: Words = "", status: JobState | None = None
) -> Envelope[Listing[JobSummary]]:
    return listing(await page_of(tx, queries.jobs(tx, words, status), paging, "number"), JobSummary.model_validate)


@router.get("/{job_id}")
async def get_job(job_id: UUID, tx: Read) -> Envelope[JobView]:
    job = await tx.get(Job, job_id)
    view = JobView.model_validate(job)
    view.attempts = [AttemptView.model_validate(attempt) for attempt in await queries.attempts(tx, job)]
    return ok(view)


ROUTERS = [router]
TASK_KINDS: dict[str, Kind] = {}
