"""The receivables and ageing overview."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Literal
from uuid import UUID

from anyio import to_thread
from fastapi import APIRouter, Depends, Query, Response

from api.dependencies import BLANK_IS_NONE, Paged, Read, Words
from api.envelope import Envelope, Listing, listing
from api.files.routes import as_file
from api.pages import Render
from api.statements.console import console_router
from domain.core.queries import page_from
from domain.core.values import Day, Shape
from domain.files.rules import XLSX
from domain.statements import customers, receivables
from domain.statements.ageing_workbook import workbook
from domain.statements.receivables import Balance
from domain.statements.rules.ageing import BANDS, Ageing
from domain.statements.tables import READERS, Customer

router = APIRouter(prefix="/api/statements/receivables", tags=["statements"])
pages = console_router("/receivables")

Part = Literal["0", "1", "2", "3", "4", "5", "credit", "overdue"]


class BalanceView(Shape):
    customer_id: UUID
    customer_code: str
    customer_name: str
    # These four are null while the customer's ledger contradicts itself, and `fault` says how.
    balance: int | None = None
    bands: Sequence[int] | None = None
    credit: int | None = None
    overdue: int | None = None
    fault: str | None

    @classmethod
    def of(cls, found: Balance) -> "BalanceView":
        customer, ageing = found.customer, found.ageing
        view = cls(customer_id=customer.id, customer_code=customer.code, customer_name=customer.name, fault=found.fault)
        if not found.fault:
            view.balance, view.bands = ageing.total, ageing.bands
            view.credit, view.overdue = ageing.credit, found.overdue
        return view


@dataclass(frozen=True)
class Overview:
    day: date
    # Everyone who matches the words, and those of them who have something in the chosen part.
    everyone: list[Balance]
    chosen: list[Balance]


async def _day(
    tx: Read, day: Annotated[Day | None, BLANK_IS_NONE, Query(description="Today by default.")] = None
) -> date:
    tx.actor.require(*READERS)
    return day or await tx.today()


AsOf = Annotated[date, Depends(_day)]


async def _overview(
    tx: Read,
    day: AsOf,
    words: Words = "",
    part: Annotated[Part | None, BLANK_IS_NONE, Query(description="A band, counted from 0, or another part.")] = None,
) -> Overview:
    found = await receivables.balances(tx, await tx.all(customers.search(tx, words)), day)
    everyone = [each for each in found if each.debts or each.ageing.credit or each.fault]
    amount = _amount_in(part)
    chosen = [each for each in everyone if not part or amount(each)]
    return Overview(day, everyone, sorted(chosen, key=lambda each: (not each.fault, -amount(each), each.customer.code)))


Overviewed = Annotated[Overview, Depends(_overview)]


def _amount_in(part: Part | None) -> Callable[[Balance], int]:
    if part is None:
        return lambda balance: balance.ageing.total
    if part == "credit":
        return lambda balance: -balance.ageing.credit
    if part == "overdue":
        return lambda balance: balance.overdue
    return lambda balance: balance.ageing.bands[int(part)]


@router.get("")
async def list_receivables(overview: Overviewed, paging: Paged) -> Envelope[Listing[BalanceView]]:
    """Largest first, in fen. The bands end at 30, 60, 90, 180 and 365 days; with the credit they sum to the balance."""
    return listing(page_from(overview.chosen, paging), BalanceView.of)


@router.get("/export", response_class=Response)
async def export_receivables(overview: Overviewed) -> Response:
    content = await to_thread.run_sync(workbook, overview.chosen, overview.day)
    return as_file(f"应收账龄-{overview.day}.xlsx", XLSX, content)


@pages.get("")
async def receivables_page(render: Render, overview: Overviewed, paging: Paged) -> Response:
    return await render(
        "statements/receivables.html",
        day=overview.day,
        total=sum((each.ageing for each in overview.everyone), Ageing()),
        overdue=sum(each.overdue for each in overview.everyone),
        debtors=sum(each.ageing.total > 0 for each in overview.everyone),
        faults=sum(bool(each.fault) for each in overview.everyone),
        page=page_from(overview.chosen, paging),
        bands=BANDS,
    )


@pages.get("/{customer_id}")
async def debts_page(customer_id: UUID, render: Render, tx: Read, day: AsOf, paging: Paged) -> Response:
    [balance] = await receivables.balances(tx, [await tx.get(Customer, customer_id)], day)
    return await render("statements/debts.html", balance=balance, page=page_from(balance.debts, paging), bands=BANDS)
