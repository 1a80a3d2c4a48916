from typing import Annotated
from uuid import UUID

from fastapi import Response

from api.dependencies import BLANK_IS_NONE, Paged, Words
from api.pages import Render, page_router
from domain.core.queries import page_of
from domain.files.tables import StoredFile
from domain.procurement import queries
from domain.procurement.mapping.queries import has_number_formats
from domain.procurement.rules.nodes import JOB, JobState, Node, nodes_of
from domain.procurement.tables import Job
from domain.procurement.telling import documents_made

router = page_router("/console/jobs")


@router.get("")
async def job_list(
    render: Render, paging: Paged, words: Words = "", status: Annotated[JobState | None, BLANK_IS_NONE] = None
) -> Response:
    tx = render.tx
    return await render(
        "procurement/jobs.html",
        page=await page_of(tx, queries.jobs(tx, words, status), paging),
        states=[(state, state.label) for state in JobState],
        may_upload="create" in JOB.offers(None, tx.actor.roles),
        has_number_formats=await has_number_formats(tx),
        order_node=Node.M5_ORDER,
    )


@router.get("/{job_id}")
async def job_page(job_id: UUID, render: Render) -> Response:
    tx = render.tx
    job = await tx.get(Job, job_id)
    # Those who may read a job do not all get to see the contract itself.
    scan = await tx.first(tx.select(StoredFile).filter_by(id=job.file_id))
    return await render.case(
        "procurement/job.html",
        job,
        steps=_steps(job),
        scan=scan,
        documents=[(fact.label, fact.value) for fact in documents_made(job)],
        attempts=await queries.attempts(tx, job),
    )


def _steps(job: Job) -> list[dict[str, str]]:
    nodes = nodes_of(job.contract_type)
    done, ahead = nodes[: nodes.index(job.node)], nodes[nodes.index(job.node) + 1 :]
    return [
        *({"label": node.label, "tone": "good"} for node in done),
        {"label": job.node.label, "tone": job.state.tone, "note": job.state.label},
        *({"label": node.label, "tone": "neutral"} for node in ahead),
    ]


ROUTERS = [router]
