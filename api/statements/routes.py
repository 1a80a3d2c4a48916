from dataclasses import asdict
from typing import Annotated, Literal
from uuid import UUID

from fastapi import APIRouter, Form, Query, UploadFile
from sqlmodel import col

from api.dependencies import Paged, Read, Words, Write
from api.envelope import Envelope, Listing, Receipt, listing, ok
from api.files.routes import receive
from api.statements import views
from domain.core.money import in_capitals
from domain.core.queries import page_of
from domain.files.rules import Purpose
from domain.statements import customers, ledger, queries, strategies
from domain.statements.reader import read_apart
from domain.statements.rules.faults import BadLedger
from domain.statements.rules.states import CycleState
from domain.statements.tables import Customer, Cycle, LedgerImport, Statement

router = APIRouter(prefix="/api/statements", tags=["statements"])

Switch = Literal["enable", "disable"]
OfStrategy = Annotated[UUID | None, Query(alias="strategyId")]


@router.post("/imports")
async def import_ledger(
    file: UploadFile,
    write: Write,
    org_id: Annotated[UUID | None, Form(alias="orgId")] = None,
    accept_corrections: Annotated[bool, Form(alias="acceptCorrections")] = False,
) -> Envelope[views.ImportView]:
    """A CSV or Excel ledger, applied whole or not at all. Documents that are already there are not added again.

    A document that differs from the stored one is refused, unless `acceptCorrections` says that it is meant to.
    """
    stored = await receive(write, Purpose.LEDGER, file)
    async with write.services.database.begin(write.actor) as tx:
        zone = (await tx.site()).calendar.zone
    await file.seek(0)
    try:
        read = await read_apart(await file.read(), zone)
    except BadLedger as bad:
        raise ledger.refusal(bad.faults) from None
    return await write(
        views.ImportView, ledger.import_ledger, org_id, stored, read, accept_corrections=accept_corrections
    )


@router.get("/imports")
async def list_imports(tx: Read, paging: Paged) -> Envelope[Listing[views.ImportView]]:
    return listing(await page_of(tx, tx.select(LedgerImport), paging), views.ImportView.model_validate)


@router.get("/customers")
async def list_customers(
    tx: Read, paging: Paged, words: Words = "", strategy_id: OfStrategy = None
) -> Envelope[Listing[views.CustomerView]]:
    """With `strategyId`, those bound to that strategy."""
    query = customers.search(tx, words)
    if strategy_id:
        query = query.where(col(Customer.id).in_(strategies.bound_to(strategy_id)))
    found = await page_of(tx, query, paging, "name", default="code,asc")
    targets = await customers.targets_of(tx, [customer.id for customer in found.items])
    return listing(found, lambda each: views.CustomerView.model_validate(dict(each, targets=targets[each.id])))


@router.post("/customers/{customer_id}/targets")
async def add_target(customer_id: UUID, body: customers.NewTarget, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, customers.add_target, customer_id, body)


@router.post("/targets/{target_id}/{switch}")
async def switch_target(target_id: UUID, switch: Switch, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, customers.switch_target, target_id, switch)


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
