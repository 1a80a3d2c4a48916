"""The console's list of repair orders, and whom to send on one."""

from collections.abc import Set
from typing import Annotated, NamedTuple
from uuid import UUID

from fastapi import Query, Response
from sqlalchemy import or_
from sqlmodel import col
from sqlmodel.sql.expression import SelectOfScalar

from api.dependencies import BLANK_IS_NONE, Paged, Words
from api.pages import Render, page_router
from api.repair.desk import WATCHERS
from domain.core.queries import Page, Paging, among, count, page_of
from domain.core.transaction import Tx
from domain.dispatch import terms
from domain.dispatch.tables import Skill
from domain.repair.catalogue.tables import Agent
from domain.repair.dispatching import choosing
from domain.repair.orders import queries
from domain.repair.orders.rules.lifecycles import ENDED, OFFICE, OPEN, REPAIR_ORDER, RepairState
from domain.repair.orders.tables import RepairOrder

router = page_router("/console/repair/orders")

_WATCHED = (RepairState.CREATED, RepairState.ASSIGNED, RepairState.QUOTE_IN_REVIEW, RepairState.WAITING_FOR_PARTS)
# A state's own label, unless a quoted and a fixed-price order share it.
_STATES = {state: state.label for state in RepairState} | {RepairState.FINISHED: "待确认付款（一口价）"}
_ON_THE_DESK = 10


class Board(NamedTuple):
    page: Page[RepairOrder]
    overdue: Set[UUID]


async def needing_the_desk(tx: Tx) -> Board:
    """The soonest of the orders that wait for a dispatcher."""
    waiting = or_(RepairOrder.in_state(RepairState.CREATED), queries.is_overdue())
    return await _board(tx, queries.orders(tx).where(waiting), Paging(size=_ON_THE_DESK), "startsAt,asc")


@router.get("")
async def order_list(
    render: Render,
    paging: Paged,
    words: Words = "",
    status: Annotated[RepairState | None, BLANK_IS_NONE] = None,
    overdue: bool = False,
    agent_id: Annotated[UUID | None, Query(alias="agentId")] = None,
) -> Response:
    tx = render.tx
    tx.actor.require(*OFFICE)
    query, filtered = queries.orders(tx, status, words), bool(words or status or overdue or agent_id)
    if not filtered:
        query = query.where(col(RepairOrder.state).in_(OPEN))
    if overdue:
        query = query.where(queries.is_overdue())
    if agent_id:
        query = query.filter_by(agent_id=agent_id)
    # What is still to be done reads from the soonest; a search through the past, from the latest.
    history = words or agent_id or status in ENDED
    return await render(
        "repair/desk/orders.html",
        board=await _board(tx, query, paging, "startsAt,desc" if history else "startsAt,asc"),
        filtered=filtered,
        agent=agent_id and await tx.get(Agent, agent_id),
        states=_STATES,
        counts={state: await count(tx, queries.orders(tx, state)) for state in _WATCHED},
        overdue=await count(tx, queries.orders(tx).where(queries.is_overdue())),
    )


@router.get("/{order_id}/workers")
async def workers_for_an_order(order_id: UUID, render: Render) -> Response:
    tx = render.tx
    tx.actor.require(*WATCHERS)
    order, skills = await tx.get(RepairOrder, order_id), await terms.names(tx, Skill)
    return await render(
        "repair/desk/workers.html",
        order=order,
        ranking=await choosing.ranking_for(tx, order),
        skills=[skills[code] for code in order.required_skills],
        offers=REPAIR_ORDER.offers(order.state, tx.actor.roles),
    )


async def _board(tx: Tx, query: SelectOfScalar[RepairOrder], paging: Paging, by: str) -> Board:
    page = await page_of(tx, query, paging, "createdAt", default=by)
    shown = queries.orders(tx).where(among(RepairOrder.id, [order.id for order in page.items]))
    return Board(page, {order.id for order in await tx.all(shown.where(queries.is_overdue()))})
