"""The pages of customers and of imports."""

from typing import Annotated, Any
from uuid import UUID

from fastapi import Response

from api.dependencies import BLANK_IS_NONE, Calling, Paged, Read, Words
from api.pages import Render, Renderer
from api.statements.console import console_router, options, organisation_names
from api.statements.imports import Uploaded, preview_of, roster_in
from api.statements.statement_pages import statements_card
from domain.core.lifecycle import Standing
from domain.core.queries import count, page_of
from domain.core.transaction import Tx
from domain.files.tables import StoredFile
from domain.files.tabular.faults import MOST_FAULTS, BadTable
from domain.statements import customers, ledger, rosters
from domain.statements.reader import MOST_MEGABYTES
from domain.statements.rules.documents import DocumentType
from domain.statements.rules.ledger import MOST_ROWS
from domain.statements.tables import Customer, LedgerImport
from domain.statements.targets import targets_of

router = console_router()


@router.get("/customers")
async def customers_page(
    render: Render,
    tx: Read,
    paging: Paged,
    words: Words = "",
    status: Annotated[Standing | None, BLANK_IS_NONE] = None,
    lacking: str = "",
) -> Response:
    query = customers.search(tx, words).where(Customer.in_state(status))
    if lacking in (lacks := customers.lacks(tx)):
        query = query.where(lacks[lacking])
    page = await page_of(tx, query, paging, default="code,asc")
    ids = [customer.id for customer in page.items]
    return await render(
        "statements/customers.html",
        page=page,
        targets=await targets_of(tx, ids),
        strategies=await customers.strategies_of(tx, ids),
        organisations=await organisation_names(tx),
    )


@router.get("/customers/{customer_id}")
async def customer_page(customer_id: UUID, render: Render, tx: Read, paging: Paged, words: Words = "") -> Response:
    customer = await tx.get(Customer, customer_id)
    return await render(
        "statements/customer.html",
        customer=customer,
        organisations=await organisation_names(tx),
        strategies=(await customers.strategies_of(tx, [customer.id]))[customer.id],
        targets=(await targets_of(tx, [customer.id]))[customer.id],
        page=await page_of(tx, ledger.versions(customer, words), paging, default="at,desc"),
        **await _balance(tx, customer),
        **await statements_card(tx, customer),
    )


@router.get("/imports")
async def imports_page(render: Render, tx: Read, paging: Paged) -> Response:
    active = tx.select(Customer).where(Customer.in_state(Standing.ACTIVE))
    return await render(
        "statements/imports.html",
        page=await page_of(tx, tx.select(LedgerImport), paging),
        organisations=await organisation_names(tx),
        limits=f"不超过 {MOST_MEGABYTES} MB、{MOST_ROWS:,} 行",
        lacking={name: await count(tx, active.where(lack)) for name, lack in customers.lacks(tx).items()},
    )


@router.get("/imports/{file_id}/ledger")
async def ledger_preview_page(file: Uploaded, call: Calling, render: Render) -> Response:
    try:
        preview = await preview_of(call, file)
    except BadTable as bad:
        return await _faults_page(render, file, bad)
    return await render(
        "statements/import_ledger.html",
        file=file,
        preview=preview,
        types=options(DocumentType),
        organisations=await organisation_names(render.tx),
    )


@router.get("/imports/{file_id}/customers")
async def roster_preview_page(file: Uploaded, call: Calling, render: Render) -> Response:
    try:
        roster = await roster_in(call, file)
    except BadTable as bad:
        return await _faults_page(render, file, bad)
    return await render(
        "statements/import_customers.html",
        file=file,
        preview=await rosters.preview(render.tx, file.org_id, roster),
        roster=roster,
        organisations=await organisation_names(render.tx),
    )


async def _faults_page(render: Renderer, file: StoredFile, bad: BadTable) -> Response:
    return await render("statements/import_faults.html", file=file, faults=bad.faults, most=MOST_FAULTS)


async def _balance(tx: Tx, customer: Customer) -> dict[str, Any]:
    account = (await ledger.accounts(tx, [customer.id]))[customer.id]
    found = {"current": set(account.row_ids(await ledger.latest_edition(tx, customer.org_id)).values())}
    try:
        return found | {"balance": sum(posting.change for posting in account.postings().values()), "fault": None}
    except BadTable as bad:
        return found | {"balance": None, "fault": bad.faults[0].chinese}
