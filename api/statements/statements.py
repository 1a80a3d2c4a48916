from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Query
from pydantic import Field

from api.dependencies import BLANK_IS_NONE, Paged, Read, Words, Write
from api.envelope import Envelope, Listing, Receipt, listing, ok
from api.statements import statement_views as views
from domain.core.errors import Invalid
from domain.core.queries import page_of
from domain.core.transaction import Tx
from domain.core.values import Day, Grounds, Input, Name
from domain.statements import checking, manual, queries, series
from domain.statements.listing import Filter, Kind, matching
from domain.statements.rules.states import SentStatus, StatementState
from domain.statements.tables import Statement

router = APIRouter(prefix="/api/statements", tags=["statements"])

MOST_AT_ONCE = 100


class Chosen(Input):
    statement_ids: list[UUID] = Field(max_length=MOST_AT_ONCE)


class Sales(Input):
    numbers: list[Name] = Field(min_length=1, max_length=MOST_AT_ONCE)


async def _filter(
    words: Words = "",
    status: Annotated[StatementState | None, BLANK_IS_NONE] = None,
    kind: Annotated[Kind | None, BLANK_IS_NONE] = None,
    sent: Annotated[SentStatus | None, BLANK_IS_NONE, Query(alias="sentStatus")] = None,
    stale: Annotated[bool | None, BLANK_IS_NONE] = None,
    customer_id: Annotated[UUID | None, BLANK_IS_NONE, Query(alias="customerId")] = None,
    document: Annotated[str, Query(max_length=100, description="The number of a document that it lists.")] = "",
    day: Annotated[Day | None, BLANK_IS_NONE, Query(description="A day that its window touches.")] = None,
) -> Filter:
    return Filter(words, status, kind, sent, stale, customer_id, document, day)


Filtered = Annotated[Filter, Depends(_filter)]


@router.get("")
async def list_statements(tx: Read, paging: Paged, wanted: Filtered) -> Envelope[Listing[views.StatementSummary]]:
    """Drafts and checked statements, unless `status` asks for others."""
    found = await page_of(tx, await matching(tx, wanted), paging, "number", "endsAt", "closing")
    received = await queries.receive_statuses(tx, found.items)
    return listing(found, lambda statement: views.StatementSummary.of(statement, received))


@router.post("")
async def draw_manual_statement(body: manual.Range, write: Write) -> Envelope[Receipt]:
    """A draft for any range of days. It counts every document, and is in no series."""
    return await write(Receipt, manual.draw_range, body)


@router.post("/check")
async def check_statements(body: Chosen, write: Write) -> Envelope[views.Switched]:
    """Those that are not drafts, or are stale, are skipped. It is refused if that leaves none."""
    return await write(views.Switched, checking.switch_all, _some(body), "check")


@router.post("/uncheck")
async def uncheck_statements(body: Chosen, write: Write) -> Envelope[views.Switched]:
    return await write(views.Switched, checking.switch_all, _some(body), "uncheck")


@router.get("/customers/{customer_id}/sales")
async def get_sales(
    customer_id: UUID, tx: Read, numbers: Annotated[list[str], Query(alias="number", max_length=MOST_AT_ONCE)]
) -> Envelope[list[views.SaleView]]:
    """A sale is checked while a checked statement lists it."""
    return ok([views.SaleView.model_validate(sale) for sale in await checking.sales_of(tx, customer_id, numbers)])


@router.post("/customers/{customer_id}/sales/check")
async def check_by_sale(customer_id: UUID, body: Sales, write: Write) -> Envelope[views.Switched]:
    """Every draft that lists one of these sales."""
    return await write(views.Switched, checking.switch_by_sale, customer_id, body.numbers, "check")


@router.post("/customers/{customer_id}/sales/uncheck")
async def uncheck_by_sale(customer_id: UUID, body: Sales, write: Write) -> Envelope[views.Switched]:
    """Every checked statement that lists one of these sales."""
    return await write(views.Switched, checking.switch_by_sale, customer_id, body.numbers, "uncheck")


@router.get("/{statement_id}")
async def get_statement(statement_id: UUID, tx: Read) -> Envelope[views.StatementView]:
    """A frozen statement with its documents and their goods."""
    statement = await tx.get(Statement, statement_id)
    sheet = (await queries.sheets_of(tx, [statement]))[statement.id]
    return ok(views.StatementView.with_entries(statement, await queries.receive_statuses(tx, [statement]), sheet))


@router.post("/{statement_id}/check")
async def check_statement(statement_id: UUID, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, checking.switch, statement_id, "check")


@router.post("/{statement_id}/uncheck")
async def uncheck_statement(statement_id: UUID, write: Write) -> Envelope[Receipt]:
    """Nothing that was sent is recalled."""
    return await write(Receipt, checking.switch, statement_id, "uncheck")


@router.post("/{statement_id}/regenerate")
async def regenerate_statement(statement_id: UUID, write: Write) -> Envelope[Receipt]:
    """Answers with the new draft. If it counts anything otherwise, the later statements of its series become stale."""
    return await write(Receipt, series.regenerate, statement_id)


@router.post("/{statement_id}/regenerate-stale")
async def regenerate_stale_statements(statement_id: UUID, write: Write) -> Envelope[views.Regenerated]:
    """Every stale statement of this one's series, oldest first."""
    return await write(views.Regenerated, _regenerate_stale, statement_id)


@router.post("/{statement_id}/delete")
async def delete_statement(statement_id: UUID, body: Grounds, write: Write) -> Envelope[Receipt]:
    """The later statements of its series become stale. The next one takes over its window."""
    return await write(Receipt, series.delete, statement_id, body.reason)


def _some(chosen: Chosen) -> list[UUID]:
    if not chosen.statement_ids:
        raise Invalid("请先勾选对账单")
    return chosen.statement_ids


async def _regenerate_stale(tx: Tx, statement_id: UUID) -> views.Regenerated:
    return views.Regenerated(statement_ids=[new.id for new in await series.regenerate_stale(tx, statement_id)])
