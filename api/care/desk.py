"""The dispatcher's routes."""

from datetime import date, timedelta
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Query
from pydantic import Field
from sqlmodel import col
from sqlmodel.sql.expression import SelectOfScalar

from api.dependencies import BLANK_IS_NONE, Read, Write
from api.envelope import Envelope, Receipt, ok
from domain.care.patients.rules import WATCHERS
from domain.care.visits import choosing, dispatching, queries
from domain.care.visits.rules.inputs import Assignment, NewOrder, Placement
from domain.care.visits.rules.lifecycles import OrderState
from domain.care.visits.tables import WorkOrder
from domain.core.transaction import Tx
from domain.core.values import Day, Grounds, Input, Shape
from domain.dispatch.rules.ranking import Candidate, Ranking
from domain.people import flags

router = APIRouter(prefix="/api/hss/admin", tags=["home care: dispatch"])

MOST_AT_ONCE = 100


class Opened(Receipt):
    number: str


class Placements(Input):
    orders: list[Placement] = Field(min_length=1, max_length=MOST_AT_ONCE)


class Proposal(Shape):
    order_id: UUID
    number: str
    carers_needed: int
    # The first `carers_needed` are the choice, if there are that many.
    recommended: list[Candidate]


async def _day(
    tx: Read, day: Annotated[Day | None, BLANK_IS_NONE, Query(description="By default, tomorrow.")] = None
) -> date:
    return day or await tx.today() + timedelta(1)


DayAhead = Annotated[date, Depends(_day)]


async def unassigned_on(tx: Tx, day: date) -> SelectOfScalar[WorkOrder]:
    tx.actor.require(*WATCHERS)
    query = await queries.orders(tx, OrderState.CREATED, day)
    return query.where(col(WorkOrder.ends_at) > tx.now)


async def propose(tx: Tx, day: date) -> list[tuple[WorkOrder, Ranking]]:
    await flags.require(tx, flags.Flag.RECOMMENDATIONS)
    query = (await unassigned_on(tx, day)).order_by(col(WorkOrder.starts_at), col(WorkOrder.id))
    orders = await tx.all(query.limit(MOST_AT_ONCE))
    rankings = await choosing.rankings_for(tx, orders)
    return [(order, rankings[order.id]) for order in orders]


@router.post("/work-orders")
async def create_order(body: NewOrder, write: Write) -> Envelope[Opened]:
    return await write(Opened, dispatching.create, body)


@router.get("/work-orders/{order_id}/candidates")
async def rank_carers(order_id: UUID, tx: Read) -> Envelope[Ranking]:
    """The best five with their reasons, the rest who are allowed, and why each other is not."""
    tx.actor.require(*WATCHERS)
    return ok(await choosing.ranking_for(tx, await tx.get(WorkOrder, order_id)))


@router.post("/work-orders/{order_id}/assign")
async def assign_order(order_id: UUID, body: Assignment, write: Write) -> Envelope[Receipt]:
    """A carer who breaks a hard rule is refused with code 42210."""
    return await write(Receipt, dispatching.assign, order_id, body)


@router.post("/work-orders/{order_id}/reassign")
async def reassign_order(order_id: UUID, body: Assignment, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, dispatching.reassign, order_id, body)


@router.post("/work-orders/{order_id}/cancel")
async def cancel_order(order_id: UUID, body: Grounds, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, dispatching.cancel, order_id, body.reason)


@router.get("/dispatch/recommendations")
async def recommend_for_a_day(tx: Read, day: DayAhead) -> Envelope[list[Proposal]]:
    """For the day's first 100 unassigned orders. All the first choices can be taken together."""
    return ok(
        [
            Proposal(
                order_id=order.id,
                number=order.number,
                carers_needed=order.carers_needed,
                recommended=ranking.recommended,
            )
            for order, ranking in await propose(tx, day)
        ]
    )


@router.post("/dispatch/assignments")
async def assign_many(body: Placements, write: Write) -> Envelope[dispatching.Placed]:
    """An order that can no longer be assigned so is skipped, with the reason."""
    return await write(dispatching.Placed, dispatching.assign_all, body.orders)
