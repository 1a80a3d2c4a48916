from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query
from pydantic import Field
from sqlmodel import col

from api.dependencies import Paged, Read, Words, Write
from api.envelope import Envelope, Listing, Receipt, listing, ok
from api.statements.statement_views import CycleView, ResultView
from domain.core.queries import page_of
from domain.core.values import Input
from domain.statements.cycles import closing
from domain.statements.cycles.results import page_of_results
from domain.statements.queries import receive_statuses
from domain.statements.rules.states import CycleState
from domain.statements.tables import Cycle

router = APIRouter(prefix="/api/statements/cycles", tags=["statements"])


class Retry(Input):
    customer_ids: set[UUID] | None = Field(default=None, max_length=5000, description="By default, all who failed.")


@router.get("")
async def list_cycles(
    tx: Read,
    paging: Paged,
    status: CycleState | None = None,
    strategy_id: Annotated[UUID | None, Query(alias="strategyId")] = None,
) -> Envelope[Listing[CycleView]]:
    query = tx.select(Cycle).where(Cycle.in_state(status))
    if strategy_id:
        query = query.where(col(Cycle.strategy_id) == strategy_id)
    return listing(await page_of(tx, query, paging, default="startsAt,desc"), CycleView.of)


@router.get("/{cycle_id}")
async def get_cycle(cycle_id: UUID, tx: Read) -> Envelope[CycleView]:
    return ok(CycleView.of(await tx.get(Cycle, cycle_id)))


@router.get("/{cycle_id}/results")
async def list_results(
    cycle_id: UUID, tx: Read, paging: Paged, words: Words = "", failed: bool = False
) -> Envelope[Listing[ResultView]]:
    """Each customer's statement, and how far it is made, sent and paid. With `failed`, those that need the clerk."""
    found = await page_of_results(tx, await tx.get(Cycle, cycle_id), paging, words, failed_only=failed)
    received = await receive_statuses(tx, [result.statement for result in found.items if result.statement])
    return listing(found, lambda result: ResultView.of(result, received))


@router.post("/{cycle_id}/retry")
async def retry_cycle(cycle_id: UUID, write: Write, body: Retry | None = None) -> Envelope[Receipt]:
    """Make and send what failed. A message that was sent, or may have been, is not repeated."""
    return await write(Receipt, closing.retry, cycle_id, body.customer_ids if body else None)
