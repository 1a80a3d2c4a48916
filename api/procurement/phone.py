"""Contracts on the phone: where each stands, and the tasks that they open."""

from math import ceil
from uuid import UUID

from fastapi import Response
from sqlalchemy import or_
from sqlmodel import col

from api.dependencies import Paged, Words
from api.pages import Render, page_router
from api.tasks.kind import Kind, Standing
from domain.core.actor import Role
from domain.core.queries import page_of
from domain.core.transaction import Tx
from domain.procurement import answers, asking, control, telling
from domain.procurement.overview import search
from domain.procurement.rules import forms
from domain.procurement.rules.nodes import JOB, Stop
from domain.procurement.tables import Job
from domain.tasks.queries import waiting_by_case, waiting_in

router = page_router("/h5/contracts")

_STOPS = {Stop.HAND_OVER: forms.HAND_OVER, Stop.TERMINATE: forms.TERMINATE}


@router.get("")
async def contract_list(
    render: Render, paging: Paged, words: Words = "", ended: bool = False, everyones: bool = False
) -> Response:
    """A planner's own include those whose planner is not known yet, since any of them may be."""
    tx = render.tx
    query = await search.jobs(tx, search.Search(words))
    query = query.where(col(Job.state).in_(JOB.final) if ended else Job.owes_work())
    is_planner = tx.actor.has(Role.PLANNER)
    if is_planner and not everyones:
        query = query.where(or_(col(Job.planner_id) == tx.actor.id, col(Job.planner_id).is_(None)))
    page = await page_of(tx, query, paging)
    tasks = await waiting_by_case(tx, [job.id for job in page.items])
    return await render(
        "procurement/contracts.html",
        page=page,
        standings={job.id: telling.standing(job, tasks[job.id]) for job in page.items},
        ended=ended,
        everyones=everyones,
        is_planner=is_planner,
    )


@router.get("/{job_id}")
async def contract_page(job_id: UUID, render: Render) -> Response:
    tx = render.tx
    job = await tx.get(Job, job_id)
    offered = control.offers(job, tx.actor)
    return await render.case(
        "procurement/contract.html",
        job,
        standing=await _standing(tx, job_id),
        facts=[(fact.label, fact.value) for fact in telling.key_facts(job)],
        steps=telling.steps(job),
        stops=[telling.warned(choice, job) for stop, choice in _STOPS.items() if stop in offered],
    )


async def _standing(tx: Tx, job_id: UUID) -> Standing:
    job = await tx.get(Job, job_id)
    undo = None
    if job.stops_at and "undo" in control.offers(job, tx.actor):
        undo = f"/api/jobs/{job.id}/undo", ceil((job.stops_at - tx.now).total_seconds())
    return Standing(telling.standing(job, await waiting_in(tx, job.id)), f"/h5/contracts/{job.id}", undo)


TASK_KINDS = dict.fromkeys(forms.KINDS, Kind(Job, answers.apply, "/console/jobs/{}", asking.instead, _standing))
