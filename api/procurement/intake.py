"""Files that come in: making a job of one, adding one to a job, and what became of each."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from api.dependencies import BLANK_IS_NONE, Paged, Read, Words, Write
from api.envelope import Envelope, Listing, listing, ok
from api.pages import Render, page_router
from api.tasks.kind import Kind
from domain.core.queries import page_of
from domain.core.transaction import Tx
from domain.core.values import Input, Shape
from domain.files.tables import StoredFile
from domain.procurement.intake import asking, queries, receiving
from domain.procurement.intake.rules import TASK_KIND, UNSETTLED, ArrivalState, Snag
from domain.procurement.intake.tables import Arrival
from domain.procurement.rules.naming import FileKind
from domain.procurement.tables import Job

router = APIRouter(prefix="/api", tags=["procurement"])
pages = page_router("/console/jobs/arrivals")

StateFilter = Annotated[ArrivalState | None, BLANK_IS_NONE]


class NewFile(Input):
    file_id: UUID


class Addition(NewFile):
    kind: Literal["ATTACHMENT", "IMPORT_TEMPLATE", "SCAN"]


class ArrivalView(Shape):
    id: UUID
    number: str
    status: str
    name: str
    came_as: str
    file_id: UUID
    job_id: UUID | None
    snag: Snag | None
    created_at: datetime


class Taken(Shape):
    """The job that the file opened or joined. All but `arrival` is null while the file is held."""

    id: UUID | None = None
    number: str | None = None
    status: str | None = None
    arrival: ArrivalView


@router.post("/jobs")
async def create_job(body: NewFile, write: Write) -> Envelope[Taken]:
    """From a file that the caller uploaded with the purpose `contract`. Its name says what it is."""

    async def take(tx: Tx) -> Taken:
        return await _taken(tx, await receiving.from_upload(tx, body.file_id))

    return await write(Taken, take)


@router.post("/jobs/{job_id}/files")
async def add_file_to_job(job_id: UUID, body: Addition, write: Write) -> Envelope[Taken]:
    """Under any name. A `SCAN` replaces the job's own, which is refused once a bot has started."""

    async def add(tx: Tx) -> Taken:
        kind = None if body.kind == "SCAN" else FileKind(body.kind)
        return await _taken(tx, await receiving.for_job(tx, job_id, body.file_id, kind))

    return await write(Taken, add)


@router.get("/arrivals")
async def list_arrivals(
    tx: Read, paging: Paged, words: Words = "", status: StateFilter = None
) -> Envelope[Listing[ArrivalView]]:
    return listing(await page_of(tx, queries.arrivals(tx, words, status), paging), ArrivalView.model_validate)


@router.get("/arrivals/{arrival_id}")
async def get_arrival(arrival_id: UUID, tx: Read) -> Envelope[ArrivalView]:
    return ok(ArrivalView.model_validate(await tx.get(Arrival, arrival_id)))


async def _taken(tx: Tx, arrival: Arrival) -> Taken:
    view = ArrivalView.model_validate(arrival)
    if arrival.job_id is None:
        return Taken(arrival=view)
    job = await tx.system.get(Job, arrival.job_id)
    return Taken(id=job.id, number=job.number, status=job.state, arrival=view)


@pages.get("")
async def arrival_list(render: Render, paging: Paged, words: Words = "", status: StateFilter = None) -> Response:
    page = await page_of(render.tx, queries.arrivals(render.tx, words, status), paging)
    return await render(
        "procurement/arrivals.html",
        page=page,
        jobs=await queries.jobs_of(render.tx, page.items),
        states=[(state, state.label) for state in ArrivalState],
        unsettled=UNSETTLED,
    )


@pages.get("/{arrival_id}")
async def arrival_page(arrival_id: UUID, render: Render, onward: bool = False) -> Response:
    """`onward` follows an upload to its job, if it has one."""
    tx = render.tx
    arrival = await tx.get(Arrival, arrival_id)
    job = next(iter((await queries.jobs_of(tx, [arrival])).values()), None)
    if onward and job:
        return RedirectResponse(f"/console/jobs/{job.id}", 303)
    file = await tx.first(tx.select(StoredFile).filter_by(id=arrival.file_id))
    return await render.case("procurement/arrival.html", arrival, job=job, file=file)


TASK_KINDS = {TASK_KIND: Kind(Arrival, asking.apply, "/console/jobs/arrivals/{}")}
