"""The dispatch desk."""

from uuid import UUID

from fastapi import Response

from api.care.eta import delays
from api.care.orders import Filtered
from api.dependencies import Paged
from api.pages import Render, page_router
from api.repair.desk_pages import needing_the_desk
from domain.care.patients.rules import OFFICE, WATCHERS
from domain.care.visits import choosing, queries
from domain.care.visits.rules.lifecycles import ORDER, AcceptanceState, OrderState
from domain.care.visits.tables import WorkOrder
from domain.core.queries import count, page_of
from domain.dispatch import staff, terms
from domain.dispatch.tables import Skill
from domain.people import flags

router = page_router("/console/care")

_WATCHED = (
    OrderState.EXCEPTION,
    OrderState.CREATED,
    OrderState.ASSIGNED,
    OrderState.IN_SERVICE,
    AcceptanceState.PENDING,
)


@router.get("")
async def desk(render: Render, paging: Paged, query: Filtered) -> Response:
    tx = render.tx
    tx.actor.require(*OFFICE)
    asked = {name for name, value in render.request.query_params.items() if value} - {"page", "size", "sort"}
    shown = query if asked else query.where(queries.is_open())
    # What is still to be done reads from the soonest; a search through the past, from the latest.
    history = "q" in asked or render.request.query_params.get("status") in (*ORDER.final, *AcceptanceState)
    page = await page_of(tx, shown, paging, "createdAt", default="startsAt,desc" if history else "startsAt,asc")
    return await render(
        "care/desk/desk.html",
        page=page,
        visits=await queries.visits_of(tx, page.items),
        filtered=bool(asked),
        stages=[(stage, stage.label) for stage in (*OrderState, *AcceptanceState)],
        counts={stage: await count(tx, await queries.orders(tx, stage)) for stage in _WATCHED},
        overdue=await count(tx, tx.select(WorkOrder).where(queries.is_overdue())),
        delays=await delays(tx) if tx.actor.has(*WATCHERS) else [],
        repairs=await needing_the_desk(tx),
        lapsing=await staff.lapsing(tx),
        offers=lambda state: ORDER.offers(state, tx.actor.roles & OFFICE),
        may_plan=tx.actor.has(*WATCHERS) and await flags.enabled(tx, flags.Flag.RECOMMENDATIONS, tx.actor.org_id),
    )


@router.get("/orders/{order_id}/carers")
async def carers_for_an_order(order_id: UUID, render: Render) -> Response:
    tx = render.tx
    tx.actor.require(*WATCHERS)
    order, skills = await tx.get(WorkOrder, order_id), await terms.names(tx, Skill)
    offers = ORDER.offers(order.state, tx.actor.roles & OFFICE)
    return await render(
        "care/desk/carers.html",
        visit=await queries.visit_of(tx, order),
        ranking=await choosing.ranking_for(tx, order),
        skills=[skills.get(code, code) for code in order.required_skills],
        move=offers.get("assign") or offers.get("reassign"),
    )
