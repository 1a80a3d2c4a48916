"""Reading jobs: the search, one job's trace, and the summary."""

from datetime import datetime, timedelta
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Depends, Query

from api.dependencies import BLANK_IS_NONE, Paged, Read, Words
from api.envelope import Envelope, Listing, listing, ok
from domain.core.actor import Role
from domain.core.queries import page_of
from domain.core.values import Day, Shape
from domain.procurement import queries
from domain.procurement.artifacts import Kind
from domain.procurement.overview import search, trace
from domain.procurement.overview.search import Search
from domain.procurement.overview.summary import Summary, summary
from domain.procurement.overview.trace import NodeTrace
from domain.procurement.rules.contract import Contract
from domain.procurement.rules.nodes import ApprovalState, BotError, Errand, JobState, Node, Stop
from domain.procurement.rules.outcomes import Batch
from domain.procurement.tables import Job

router = APIRouter(prefix="/api/jobs", tags=["procurement"])

DayFilter = Annotated[Day | None, BLANK_IS_NONE]
_SUMMARY_DAYS = 30


class JobSummary(Shape):
    id: UUID
    number: str
    status: str
    node: Node
    file_name: str
    contract_no: str | None
    supplier_name: str | None
    documents: dict[Node, str]
    parent_id: UUID | None
    created_at: datetime
    ended_at: datetime | None


class AttemptView(Shape):
    node: Node
    attempt_no: int
    purpose: Errand
    status: str
    reference: str
    platform: str | None
    run_id: str | None
    rows: list[int]
    bot_name: str | None
    started_at: datetime | None
    ended_at: datetime | None
    document_no: str | None
    key_fields: dict[str, Any] | None
    error: BotError | None
    message: str | None
    screenshot_id: UUID | None


class TaskLine(Shape):
    id: UUID
    kind: str
    status: str
    title: str
    routed_role: Role
    assignee_name: str | None
    action: str | None
    created_at: datetime


class ArtifactView(Shape):
    kind: Kind
    node: Node
    file_id: UUID
    name: str
    created_at: datetime
    purged: bool
    kept_until: datetime | None


class JobView(JobSummary):
    file_id: UUID
    planner_id: UUID | None
    mapping_version: int
    platform: str | None
    reading: dict[str, Any] | None
    contract: Contract | None
    trouble: BotError | None
    approval_state: ApprovalState | None
    approved_at: datetime | None
    rejection_reason: str | None
    batches: list[Batch]
    stop: Stop | None
    stops_at: datetime | None
    nodes: list[NodeTrace] = []
    attempts: list[AttemptView] = []
    tasks: list[TaskLine] = []
    artifacts: list[ArtifactView] = []


async def _search(
    words: Words = "",
    supplier: Annotated[str, Query(max_length=100, description="Its name or its code.")] = "",
    status: Annotated[JobState | None, BLANK_IS_NONE] = None,
    node: Annotated[Node | None, BLANK_IS_NONE] = None,
    since: DayFilter = None,
    until: DayFilter = None,
) -> Search:
    return Search(words, supplier, status, node, since, until)


async def _summary(tx: Read, since: DayFilter = None, until: DayFilter = None) -> Summary:
    until = until or await tx.today()
    return await summary(tx, since or until - timedelta(days=_SUMMARY_DAYS - 1), until)


Searching = Annotated[Search, Depends(_search)]
Summarised = Annotated[Summary, Depends(_summary)]


@router.get("")
async def list_jobs(tx: Read, paging: Paged, wanted: Searching) -> Envelope[Listing[JobSummary]]:
    """`q` finds a job's, a contract's or a document's number. `since` and `until` are days of intake, both included."""
    return listing(await page_of(tx, await search.jobs(tx, wanted), paging, "number"), JobSummary.model_validate)


@router.get("/summary")
async def summarise_jobs(figures: Summarised) -> Envelope[Summary]:
    """Of the jobs taken in from `since` to `until`: by default, in the last 30 days."""
    return ok(figures)


@router.get("/{job_id}")
async def get_job(job_id: UUID, tx: Read) -> Envelope[JobView]:
    job = await tx.get(Job, job_id)
    attempts, tasks = await queries.attempts(tx, job), await trace.tasks_of(tx, job)
    view = JobView.model_validate(job)
    view.nodes = await trace.nodes(tx, job, attempts, tasks)
    view.attempts = [AttemptView.model_validate(attempt) for attempt in attempts]
    view.tasks = [TaskLine.model_validate(task) for task in tasks]
    view.artifacts = [
        ArtifactView(**dict(artifact), name=file.name, purged=file.purged, kept_until=until)
        for artifact, file, _, until in await trace.files_of(tx, job)
    ]
    return ok(view)
