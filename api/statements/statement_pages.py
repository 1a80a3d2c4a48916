"""The console's pages of cycles and statements."""

from typing import Annotated, Any
from uuid import UUID

from fastapi import Query, Response
from sqlmodel import col, select

from api.dependencies import BLANK_IS_NONE, Paged, Read, Words
from api.pages import Render
from api.statements.console import console_router, options
from api.statements.replies import reply_card
from api.statements.send_pages import sends_card
from api.statements.statements import Filtered
from domain.core.money import in_capitals
from domain.core.queries import Paging, count, page_from, page_of
from domain.core.tables import AuditEntry
from domain.core.transaction import Tx
from domain.statements import checking, customers, payable, series
from domain.statements.cycles.results import page_of_results, totals_in
from domain.statements.listing import Filter, Kind, matching
from domain.statements.queries import receive_statuses, sheets_of
from domain.statements.rules.documents import DocumentType
from domain.statements.rules.states import CLERKS, CycleState, StatementState
from domain.statements.tables import Customer, Cycle, Statement, Strategy

_LINES_A_PAGE = 100

router = console_router()


@router.get("")
async def cycles_page(
    render: Render, tx: Read, paging: Paged, status: Annotated[CycleState | None, BLANK_IS_NONE] = None
) -> Response:
    return await render(
        "statements/cycles.html",
        page=await page_of(tx, tx.select(Cycle).where(Cycle.in_state(status)), paging, default="startsAt,desc"),
        strategies=await _strategy_names(tx),
        has_customers=bool(await tx.first(tx.select(Customer))),
        states=options(CycleState),
    )


@router.get("/cycles/{cycle_id}")
async def cycle_page(
    cycle_id: UUID,
    render: Render,
    tx: Read,
    paging: Paged,
    words: Words = "",
    failed: Annotated[bool | None, BLANK_IS_NONE] = None,
) -> Response:
    cycle = await tx.get(Cycle, cycle_id)
    page = await page_of_results(tx, cycle, paging, words, failed_only=bool(failed))
    return await render.case(
        "statements/cycle.html",
        cycle,
        window=cycle.window.in_words((await tx.site()).calendar.zone),
        strategy=await tx.get(Strategy, cycle.strategy_id),
        totals=await totals_in(tx, cycle),
        page=page,
        received=await receive_statuses(tx, [result.statement for result in page.items if result.statement]),
    )


@router.get("/list")
async def list_page(render: Render, tx: Read, paging: Paged, wanted: Filtered) -> Response:
    page = await page_of(tx, await matching(tx, wanted), paging, "number", default="createdAt,desc")
    return await render(
        "statements/statement_list.html",
        page=page,
        received=await receive_statuses(tx, page.items),
        stale=await count(tx, await matching(tx, Filter(stale=True))),
        strategies=await _strategy_names(tx),
        zone=(await tx.site()).calendar.zone,
        kinds=options(Kind),
        states=options(StatementState),
    )


@router.get("/new")
async def manual_page(
    render: Render, tx: Read, words: Words = "", customer_id: Annotated[UUID | None, Query(alias="customerId")] = None
) -> Response:
    tx.actor.require(*CLERKS)
    found = customers.search(tx, words)
    if customer_id:
        found = found.where(col(Customer.id) == customer_id)
    return await render(
        "statements/statement_new.html",
        page=await page_of(tx, found, Paging(size=12), default="code,asc"),
        today=await tx.today(),
    )


@router.get("/{statement_id}")
async def statement_page(statement_id: UUID, render: Render, tx: Read, paging: Paged) -> Response:
    statement = await tx.get(Statement, statement_id)
    sheet = (await sheets_of(tx, [statement]))[statement.id]
    lines = [(entry, line) for (entry, _), line in zip(sheet.entries, sheet.lines(), strict=True)]
    shown = page_from(lines, Paging(paging.page, _LINES_A_PAGE))
    numbers = [entry.number for entry, _ in shown.items if entry.type is DocumentType.SALE]
    return await render(
        "statements/statement.html",
        statement=statement,
        sheet=sheet,
        capitals=in_capitals(statement.closing),
        lines=shown,
        sales={sale.number: sale for sale in await checking.sales_of(tx, statement.customer_id, numbers)},
        received=await receive_statuses(tx, [statement]),
        payable=await payable.of(tx, statement),
        history=await _history(tx, statement),
        **await _neighbours(tx, statement),
        **await sends_card(tx, statement),
        **await reply_card(render, tx, statement),
    )


async def statements_card(tx: Tx, customer: Customer) -> dict[str, Any]:
    """The context of `statements/statements_card.html`."""
    theirs = await matching(tx, Filter(customer_id=customer.id))
    latest = await page_of(tx, theirs, Paging(size=5), default="endsAt,desc")
    return {"latest": latest, "zone": (await tx.site()).calendar.zone}


async def _neighbours(tx: Tx, statement: Statement) -> dict[str, Any]:
    previous, following = await series.around(tx, statement)
    return {
        "previous": previous,
        "following": following,
        "stale": await series.stale_in(tx, statement),
        "replacement": statement.replaced_by_id and await tx.get(Statement, statement.replaced_by_id),
        "cycle": statement.cycle_id and await tx.get(Cycle, statement.cycle_id),
    }


async def _history(tx: Tx, statement: Statement) -> list[dict[str, Any]]:
    entries = await tx.all(
        select(AuditEntry).where(col(AuditEntry.record_id) == statement.id).order_by(col(AuditEntry.id))
    )
    return [dict(entry, subject="") for entry in entries]


async def _strategy_names(tx: Tx) -> dict[UUID, str]:
    return {strategy.id: strategy.name for strategy in await tx.all(tx.select(Strategy))}
