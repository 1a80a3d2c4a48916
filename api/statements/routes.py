from dataclasses import asdict
from typing import Annotated, Literal
from uuid import UUID

from fastapi import APIRouter, Query
from sqlmodel import col

from api.dependencies import Paged, Read, Words
from api.envelope import Envelope, Listing, listing, ok
from api.statements import views
from domain.core.money import in_capitals
from domain.core.queries import page_of
from domain.statements import queries
from domain.statements.rules.states import CycleState
from domain.statements.tables import Cycle, Statement

router = APIRouter(prefix="/api/statements", tags=["statements"])

Switch = Literal["enable", "disable"]
OfStrategy = Annotated[UUID | None, Query(alias="strategyId")]


@router.get("/cycles")
async def list_cycles(
    tx: Read, paging: Paged, status: CycleState | None = None, strategy_id: OfStrategy = None
) -> Envelope[Listing[views.CycleView]]:
    query = tx.select(Cycle).where(Cycle.in_state(status))
    if strategy_id:
        query = query.where(col(Cycle.strategy_id) == strategy_id)
    return listing(await page_of(tx, query, paging, default="startsAt,desc"), views.CycleView.of)


@router.get("/cycles/{cycle_id}")
async def get_cycle(cycle_id: UUID, tx: Read) -> Envelope[views.CycleView]:
    return ok(views.CycleView.of(await tx.get(Cycle, cycle_id)))


@router.get("/cycles/{cycle_id}/results")
async def list_results(
    cycle_id: UUID, tx: Read, paging: Paged, words: Words = ""
) -> Envelope[Listing[views.ResultView]]:
    """Each customer's statement, and how far it is made, sent and paid."""
    found = await queries.page_of_results(tx, await tx.get(Cycle, cycle_id), paging, words)
    received = await queries.receive_statuses(tx, [result.statement for result in found.items if result.statement])
    return listing(found, lambda result: views.ResultView.of(result, received))


@router.get("/{statement_id}")
async def get_statement(statement_id: UUID, tx: Read) -> Envelope[views.StatementView]:
    """A frozen statement with its documents and their goods. `/api/files/{fileId}` gives a link to its PDF."""
    statement = await tx.get(Statement, statement_id)
    sheet = (await queries.sheets_of(tx, [statement]))[statement.id]
    return ok(
        views.StatementView(
            **dict(views.StatementSummary.model_validate(statement)),
            closing_capital=in_capitals(statement.closing),
            entries=[views.EntryView(**asdict(entry), goods=list(goods)) for entry, goods in sheet.entries],
        )
    )
