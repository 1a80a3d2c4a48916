"""Day plans: their routes and pages."""

from datetime import date, datetime
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Response
from pydantic import Field
from sqlalchemy.orm import defer
from sqlmodel import col
from sqlmodel.sql.expression import SelectOfScalar

from api.care.desk import DayAhead
from api.dependencies import BLANK_IS_NONE, Paged, Read, Write
from api.envelope import Envelope, Listing, Receipt, ok
from api.pages import Render, page_router
from domain.care.patients.rules import WATCHERS
from domain.care.planning import applying, asking, modes, queries
from domain.care.planning.rules.lifecycles import DAY_PLAN, DayPlanState, Mode
from domain.care.planning.rules.proposal import Comparison, Proposal, Totals
from domain.care.planning.tables import DayPlan
from domain.care.visits.queries import visits_of
from domain.care.visits.tables import WorkOrder
from domain.core.queries import among, count, page_of
from domain.core.transaction import Tx
from domain.core.values import Day, Grounds, Shape
from domain.people import flags
from domain.people.tables import Organisation

router = APIRouter(prefix="/api/hss/admin/dispatch", tags=["home care: day plans"])
pages = page_router("/console/care")


class DayPlanSummary(Receipt):
    number: str
    org_id: UUID
    day: date
    mode: Mode
    nightly: bool
    deadline: datetime | None
    note: str | None = Field(description="Where its travel times came from or, if it failed, why.")
    totals: Totals | None
    assigned: int


class DayPlanView(DayPlanSummary):
    proposal: Proposal
    skipped: dict[UUID, str] = Field(description="By order: why applying left it alone.")
    comparison: Comparison | None = Field(description="In shadow mode. It stops changing when the day is over.")


class ModeView(Shape):
    org_id: UUID
    name: str
    mode: Mode | None = Field(description="Null where planning is switched off.")


async def _admit(tx: Tx) -> None:
    tx.actor.require(*WATCHERS)
    await flags.require(tx, flags.Flag.RECOMMENDATIONS)


def _listed(tx: Tx, day: date | None = None) -> SelectOfScalar[DayPlan]:
    query = tx.select(DayPlan).options(defer(DayPlan.proposal))  # type: ignore[arg-type]
    return query.filter_by(day=day) if day else query


async def _modes(tx: Tx) -> list[ModeView]:
    own = tx.select(Organisation).where(Organisation.in_scope(tx.actor)).order_by(col(Organisation.created_at))
    return [ModeView(org_id=each.id, name=each.name, mode=await modes.mode_of(tx, each)) for each in await tx.all(own)]


@router.post("/day-plans")
async def plan_a_day(body: asking.PlanRequest, write: Write) -> Envelope[asking.Begun]:
    """Answers at once. Each plan is `PLANNING` until it has been worked out."""
    return await write(asking.Begun, asking.plan_now, body)


@router.get("/day-plans")
async def list_day_plans(
    tx: Read, paging: Paged, day: Annotated[Day | None, BLANK_IS_NONE] = None
) -> Envelope[Listing[DayPlanSummary]]:
    await _admit(tx)
    return ok(Listing[DayPlanSummary].model_validate(await page_of(tx, _listed(tx, day), paging, "day")))


@router.get("/day-plans/{plan_id}")
async def get_day_plan(plan_id: UUID, tx: Read) -> Envelope[DayPlanView]:
    await _admit(tx)
    plan = await tx.get(DayPlan, plan_id)
    comparison = await queries.comparison_shown(tx, plan)
    return ok(DayPlanView.model_validate(plan).model_copy(update={"comparison": comparison}))


@router.post("/day-plans/{plan_id}/confirm")
async def confirm_day_plan(plan_id: UUID, write: Write) -> Envelope[Receipt]:
    """Its workflow then assigns the orders, and skips any that have changed."""
    return await write(Receipt, applying.confirm, plan_id)


@router.post("/day-plans/{plan_id}/discard")
async def discard_day_plan(plan_id: UUID, body: Grounds, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, applying.discard, plan_id, body.reason)


@router.get("/modes")
async def list_planning_modes(tx: Read) -> Envelope[list[ModeView]]:
    tx.actor.require(*WATCHERS)
    return ok(await _modes(tx))


@router.put("/modes")
async def set_planning_mode(body: modes.NewMode, write: Write) -> Envelope[Receipt]:
    """For an organisation, and those below it that have none of their own."""
    return await write(Receipt, modes.set_mode, body)


@pages.get("/day")
async def day_plans_page(render: Render, day: DayAhead, paging: Paged) -> Response:
    tx = render.tx
    await _admit(tx)
    organisations = await _modes(tx)
    return await render(
        "care/day_plans/list.html",
        day=day,
        waiting=await count(tx, asking.to_place(tx, day)),
        page=await page_of(tx, _listed(tx, day if render.request.query_params.get("day") else None), paging),
        organisations=organisations,
        names={each.org_id: each.name for each in organisations},
        modes=[(mode, mode.label) for mode in Mode],
    )


@pages.get("/day-plans/{plan_id}")
async def day_plan_page(plan_id: UUID, render: Render) -> Response:
    tx = render.tx
    await _admit(tx)
    plan = await tx.get(DayPlan, plan_id)
    entries = {entry.order_id: entry for entry in plan.proposal.entries}
    shown = entries.keys() | {call.order_id for each in plan.proposal.rounds for call in each.calls}
    orders = await tx.all(tx.select(WorkOrder).where(among(WorkOrder.id, shown)))
    return await render.case(
        "care/day_plans/plan.html",
        plan,
        organisation=await tx.get(Organisation, plan.org_id),
        entries=entries,
        visits={visit.order.id: visit for visit in await visits_of(tx, orders)},
        comparison=await queries.comparison_shown(tx, plan),
        offers=DAY_PLAN.offers(plan.state, tx.actor.roles),
        busy=plan.state in (DayPlanState.PLANNING, DayPlanState.APPLYING),
    )
