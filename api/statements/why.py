"""The clerk's five questions about one customer and day."""

from datetime import date, timedelta
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query, Response
from sqlmodel import col

from api.dependencies import BLANK_IS_NONE, Paged, Read, Words
from api.envelope import Envelope, ok
from api.pages import Render
from api.statements.console import console_router
from domain.core.queries import page_of
from domain.core.transaction import Tx
from domain.core.values import Day
from domain.statements import customers
from domain.statements.tables import Customer, Statement
from domain.statements.why.answers import Answer, explain

router = APIRouter(prefix="/api/statements", tags=["statements"])
pages = console_router("/why")

Document = Annotated[str, Query(max_length=100, description="The number of a document that seems to be missing.")]


@router.get("/customers/{customer_id}/why")
async def explain_a_period(customer_id: UUID, tx: Read, day: Day, document: Document = "") -> Envelope[list[Answer]]:
    """What became of the periods that hold `day`: generation, the statement, its documents, sending and payment."""
    return ok(await explain(tx, customer_id, day, document))


@pages.get("")
async def choose_a_customer(render: Render, tx: Read, paging: Paged, words: Words = "") -> Response:
    page = await page_of(tx, customers.search(tx, words), paging, default="code,asc")
    return await render("statements/why_whom.html", page=page)


@pages.get("/{customer_id}")
async def why_page(
    customer_id: UUID,
    render: Render,
    tx: Read,
    day: Annotated[Day | None, BLANK_IS_NONE] = None,
    document: Document = "",
) -> Response:
    customer = await tx.get(Customer, customer_id)
    day = day or await _likeliest_day(tx, customer)
    answers = await explain(tx, customer.id, day, document)
    return await render("statements/why.html", customer=customer, day=day, answers=answers)


async def _likeliest_day(tx: Tx, customer: Customer) -> date:
    """The last day of their latest statement or, with none, of last month."""
    theirs = tx.select(Statement).filter_by(customer_id=customer.id).order_by(col(Statement.ends_at).desc())
    if latest := await tx.first(theirs):
        return latest.window.last_day((await tx.site()).calendar.zone)
    return (await tx.today()).replace(day=1) - timedelta(days=1)
