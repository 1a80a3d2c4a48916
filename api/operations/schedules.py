import asyncio
from datetime import date
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Response
from pydantic import Field

from activities.schedules import JOBS
from api.dependencies import BLANK_IS_NONE, Call, Calling, Write
from api.envelope import Envelope, Receipt, ok
from api.operations.schedule_views import ScheduleView, view_of
from api.pages import Render, page_router
from domain.core.actor import Role
from domain.core.errors import Refusal
from domain.core.values import Day, Grounds, Input, Shape
from domain.operations import schedules
from domain.operations.rules import ensure_runnable

router = APIRouter(prefix="/api/schedules", tags=["operations"])
pages = page_router("/console/schedules")

_RUNS_SHOWN, _LINES_SHOWN = 20, 200


class ForDay(Input):
    day: Day | None = Field(default=None, description="Today, if it is left out.")


class DryRun(Shape):
    day: date
    total: int
    lines: list[str] | None = Field(description=f"The first {_LINES_SHOWN}. Null for ops, if they name people.")


async def _schedule_id(job: str, record: UUID) -> str:
    return f"{job}/{record}"


ScheduleId = Annotated[str, Depends(_schedule_id)]


@router.get("")
async def list_schedules(call: Calling) -> Envelope[list[ScheduleView]]:
    """Every Schedule of the tenant, each with its latest run."""
    return ok(await _all(call))


@router.get("/{job}/{record}")
async def get_schedule(schedule_id: ScheduleId, call: Calling) -> Envelope[ScheduleView]:
    return ok(await _one(call, schedule_id))


@router.get("/{job}/{record}/dry-run")
async def dry_run_schedule(schedule_id: ScheduleId, call: Calling, day: Day | None = None) -> Envelope[DryRun]:
    """What a run for this day would do. Nothing is changed."""
    return ok(await _dry_run(call, schedule_id, day))


@router.post("/{job}/{record}/rerun")
async def rerun_schedule(schedule_id: ScheduleId, body: ForDay, write: Write) -> Envelope[Receipt]:
    """Does what that day's run should have done, and nothing that is done already."""
    return await write(Receipt, schedules.rerun, JOBS, schedule_id, body.day)


@router.post("/{job}/{record}/pause")
async def pause_schedule(schedule_id: ScheduleId, body: Grounds, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, schedules.pause, JOBS, schedule_id, body.reason)


@router.post("/{job}/{record}/resume")
async def resume_schedule(schedule_id: ScheduleId, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, schedules.resume, JOBS, schedule_id)


@pages.get("")
async def schedules_page(render: Render) -> Response:
    return await render("operations/schedules.html", schedules=await _all(render))


@pages.get("/{job}/{record}")
async def schedule_page(schedule_id: ScheduleId, render: Render) -> Response:
    return await render("operations/schedule.html", schedule=await _one(render, schedule_id))


@pages.get("/{job}/{record}/dry-run")
async def dry_run_page(
    schedule_id: ScheduleId, render: Render, day: Annotated[Day | None, BLANK_IS_NONE] = None
) -> Response:
    """Apart from the Schedule's page, which would repeat the dry run each time it refreshed itself."""
    trial, refusal = None, None
    try:
        trial = await _dry_run(render, schedule_id, day)
    except Refusal as error:
        refusal = error.message
    entry, today = await schedules.entry(render.tx, JOBS, schedule_id), await render.tx.today()
    return await render(
        "operations/dry_run.html", entry=entry, trial=trial, refusal=refusal, day=day or today, today=today
    )


async def _all(call: Call) -> list[ScheduleView]:
    async with call.services.database.begin(call.actor, call.origin) as tx:
        found = [(each, await schedules.latest_reruns(tx, each.id, 1)) for each in await schedules.entries(tx, JOBS)]
    return await asyncio.gather(*(view_of(call.services, entry, reruns, 1) for entry, reruns in found))


async def _one(call: Call, schedule_id: str) -> ScheduleView:
    async with call.services.database.begin(call.actor, call.origin) as tx:
        entry = await schedules.entry(tx, JOBS, schedule_id)
        reruns = await schedules.latest_reruns(tx, entry.id, _RUNS_SHOWN)
    return await view_of(call.services, entry, reruns, _RUNS_SHOWN)


async def _dry_run(call: Call, schedule_id: str, day: date | None) -> DryRun:
    async with call.services.database.rehearse(call.actor) as tx:
        entry, today = await schedules.entry(tx, JOBS, schedule_id), await tx.today()
        day = day if day and entry.job.dated else today
        ensure_runnable(day, today, dry=True)
        lines = await entry.job.dry_run(tx.system, entry.timetable.record_id, day)
    hidden = entry.job.names_people and not call.actor.has(Role.ADMIN)
    return DryRun(day=day, total=len(lines), lines=None if hidden else list(lines[:_LINES_SHOWN]))
