"""Jobs in the console."""

from typing import Any, Literal
from uuid import UUID

from fastapi import Response

from api.dependencies import Paged
from api.pages import Render, page_router
from api.procurement.routes import Searching, Summarised
from domain.core.actor import Role
from domain.core.queries import count, page_of
from domain.core.transaction import Tx
from domain.files.actions import accesses
from domain.files.rules import POLICIES, Purpose
from domain.procurement import control, queries, telling
from domain.procurement.intake.queries import arrivals, takes_a_new_scan
from domain.procurement.intake.rules import ArrivalState
from domain.procurement.mapping.queries import has_number_formats
from domain.procurement.overview import search, trace
from domain.procurement.overview.rules import in_words, readings
from domain.procurement.overview.summary import SAMPLE
from domain.procurement.rules import words
from domain.procurement.rules.naming import EXAMPLE
from domain.procurement.rules.nodes import JobState, Node
from domain.procurement.tables import Job
from domain.tasks.queries import waiting_by_case

router = page_router("/console/jobs")

_LATEST_VIEWS = 100


@router.get("")
async def job_list(render: Render, paging: Paged, wanted: Searching) -> Response:
    tx = render.tx
    page = await page_of(tx, await search.jobs(tx, wanted), paging)
    return await render(
        "procurement/jobs.html",
        page=page,
        tasks=await waiting_by_case(tx, [job.id for job in page.items]),
        states=[(state, state.label) for state in JobState],
        nodes=[(node, node.label) for node in Node],
        may_upload=_may_upload(tx),
        example=EXAMPLE,
        held=await count(tx, arrivals(tx, "", ArrivalState.WAITING_USER)),
        has_number_formats=await has_number_formats(tx),
    )


@router.get("/summary")
async def summary_page(render: Render, figures: Summarised) -> Response:
    return await render("procurement/summary.html", figures=figures, sample=SAMPLE, in_words=in_words)


@router.get("/{job_id}")
async def job_page(job_id: UUID, render: Render, tab: Literal["trace", "contract", "files"] = "trace") -> Response:
    tx = render.tx
    job = await tx.get(Job, job_id)
    attempts, tasks = await queries.attempts(tx, job), await trace.tasks_of(tx, job)
    nodes, files = await trace.nodes(tx, job, attempts, tasks), await trace.files_of(tx, job)
    audits = tab == "files" and tx.actor.has(Role.ADMIN)
    return await render.case(
        "procurement/job.html",
        job,
        tab=tab,
        standing=words.standing(job.state, job.node, job.contract_type),
        steps=[_step(job, entry) for entry in nodes],
        nodes=nodes,
        attempts=attempts,
        all_tasks=tasks,
        relatives=await trace.relatives(tx, job),
        readings=readings(job.reading or {}, job.draft.values),
        files={kept.file.id: kept for kept in files},
        views=await accesses(tx, [kept.file for kept in files if kept.visible], _LATEST_VIEWS) if audits else None,
        controls=await _controls(tx, job),
        left_behind=telling.left_behind(job),
        undo_seconds=(await tx.site()).procurement.undo_seconds,
        in_words=in_words,
    )


def _may_upload(tx: Tx) -> bool:
    return tx.actor.has(*POLICIES[Purpose.CONTRACT].uploaders)


async def _controls(tx: Tx, job: Job) -> set[str]:
    controls = control.offers(job, tx.actor)
    if await queries.heir(tx, job):
        controls -= {"reopen", "rerun"}
    if _may_upload(tx) and (job.node, job.state) == (Node.REBATE_LINES, JobState.FAILED_MANUAL):
        controls.add("workbook")
    if _may_upload(tx) and job.state is not JobState.CANCELLED:
        controls.add("add_file")
        if await takes_a_new_scan(tx, job):
            controls.add("replace_scan")
    return controls


def _step(job: Job, entry: trace.NodeTrace) -> dict[str, Any]:
    if entry.node is job.node:
        return {"label": entry.node.label, "tone": job.state.tone, "note": job.state.label}
    return {"label": entry.node.label, "tone": "good" if entry.status is JobState.SUCCESS else "neutral"}
