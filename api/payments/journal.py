"""The journal and the balances: the routes, the pages and the exports."""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Query, Response
from sqlmodel import col

from api.dependencies import BLANK_IS_NONE, Paged, Read, Words
from api.envelope import Envelope, Listing, listing, ok
from api.pages import Render, page_router
from api.payments.exports import MOST_ROWS, export, exportable, require_exportable
from domain.core.money import to_yuan
from domain.core.queries import Paging, page_of
from domain.core.values import Day, Shape
from domain.payments import balances, corrections, journal
from domain.payments.balances import Search
from domain.payments.rules.corrections import BY_HAND, CorrectionState
from domain.payments.rules.journal import Account, Line
from domain.payments.rules.parties import Part, PartyKind
from domain.payments.tables.corrections import Correction
from domain.payments.tables.journal import Entry
from domain.payments.tables.payouts import Split

router = APIRouter(prefix="/api/payments", tags=["payments"])
pages = page_router("/console/payments")

# The console page of the record that an entry books, by its subject.
_SOURCES = {
    "charge": "/console/payments/charges/{}",
    "payment": "/console/payments/payments/{}",
    "refund": "/console/payments/refunds/{}",
    "correction": "/console/payments/corrections/{}",
    "split": "/console/payments/charges/{}",
    "payout": "/console/payments/payouts/{}",
    "reconciliation": "/console/payments/reconciliations/{}",
    "payslip": "/console/care/performance/{}",
}
_NEWEST_FIRST = "serial,desc"


class EntryView(Shape):
    """A line's `fen` is positive for a debit."""

    id: UUID
    number: str
    reference: str
    memo: str
    subject: str
    about_id: UUID
    reverses_id: UUID | None
    created_at: datetime
    lines: list[Line] = []

    @classmethod
    def of(cls, entry: Entry, lines: dict[UUID, list[Line]]) -> "EntryView":
        return cls.model_validate(entry).model_copy(update={"lines": lines[entry.id]})


class BalanceView(Shape):
    """In fen. A party with a positive balance owes it, and one with a negative balance is owed."""

    name: str
    account: Account | None
    party_id: UUID | None
    debits: int
    credits: int
    balance: int


async def _search(
    words: Words = "",
    account: Annotated[Account | None, BLANK_IS_NONE] = None,
    party_id: Annotated[UUID | None, BLANK_IS_NONE, Query(alias="partyId")] = None,
    since: Annotated[Day | None, BLANK_IS_NONE] = None,
    until: Annotated[Day | None, BLANK_IS_NONE] = None,
) -> Search:
    return Search(words, account, party_id, since, until)


Searched = Annotated[Search, Depends(_search)]


@router.get("/journal")
async def list_entries(tx: Read, search: Searched, paging: Paged) -> Envelope[Listing[EntryView]]:
    page = await page_of(tx, await balances.entries(tx, search), paging, default=_NEWEST_FIRST)
    lines = await journal.lines_of(tx, page.items)
    return listing(page, lambda entry: EntryView.of(entry, lines))


@router.get("/journal/export", response_class=Response)
async def export_journal(tx: Read, search: Searched) -> Response:
    """A row for each line of each entry found."""
    entries = await exportable(tx, (await balances.entries(tx, search)).order_by(col(Entry.serial)))
    lines = await journal.lines_of(tx, entries)
    rows = (
        (
            *(entry.number, entry.created_at, entry.memo, line.account),
            *((line.party.kind, line.party.name) if line.party else (None, None)),
            line.part,
            *((to_yuan(line.fen), None) if line.fen > 0 else (None, to_yuan(-line.fen))),
        )
        for entry in entries
        for line in lines[entry.id]
    )
    headings = ("分录号", "记账时间", "摘要", "科目", "对象类别", "往来对象", "费用类别", "借方", "贷方")
    return await export(tx, "账簿", headings, rows)


@router.get("/journal/{entry_id}")
async def get_entry(entry_id: UUID, tx: Read) -> Envelope[EntryView]:
    entry = await tx.get(Entry, entry_id)
    return ok(EntryView.of(entry, await journal.lines_of(tx, [entry])))


@router.get("/balances")
async def list_balances(
    tx: Read, paging: Paged, kind: PartyKind = PartyKind.PLATFORM, words: Words = ""
) -> Envelope[Listing[BalanceView]]:
    """Of each party of a kind or, for the platform, of each account."""
    return listing(await balances.of_kind(tx, kind, words, paging), BalanceView.model_validate)


@router.get("/balances/export", response_class=Response)
async def export_balances(tx: Read, kind: PartyKind = PartyKind.PLATFORM, words: Words = "") -> Response:
    found = await balances.of_kind(tx, kind, words, Paging(size=MOST_ROWS))
    require_exportable(found.total)
    rows = [(each.name, to_yuan(each.debits), to_yuan(each.credits), to_yuan(each.balance)) for each in found.items]
    return await export(tx, f"{kind.label}余额", ("名称", "借方合计", "贷方合计", "余额（借方为正）"), rows)


@pages.get("/journal")
async def journal_page(render: Render, tx: Read, search: Searched, paging: Paged) -> Response:
    page = await page_of(tx, await balances.entries(tx, search), paging, default=_NEWEST_FIRST)
    waiting = tx.select(Correction).where(Correction.in_state(CorrectionState.ASKED))
    return await render(
        "payments/journal.html",
        page=page,
        lines=await journal.lines_of(tx, page.items),
        search=search,
        total=await balances.total(tx, search),
        waiting=await tx.all(waiting.order_by(col(Correction.created_at))),
        accounts={account: account.label for account in Account},
        by_hand={account: account.label for account in BY_HAND},
        kinds_of_cost={part: part.label for part in Part},
    )


@pages.get("/journal/{entry_id}")
async def entry_page(entry_id: UUID, render: Render, tx: Read) -> Response:
    entry = await tx.get(Entry, entry_id)
    source, source_id = _SOURCES.get(entry.subject), entry.about_id
    if entry.subject == Split.lifecycle.subject:
        source_id = (await tx.system.get(Split, source_id)).charge_id
    return await render(
        "payments/entry.html",
        entry=entry,
        lines=await journal.lines_of(tx, [entry]),
        source=source and source.format(source_id),
        reversal=await journal.reversal_of(tx, entry),
        by_hand=corrections.is_by_hand(entry),
    )


@pages.get("/balances")
async def balances_page(
    render: Render, tx: Read, paging: Paged, kind: PartyKind = PartyKind.PLATFORM, words: Words = ""
) -> Response:
    page = await balances.of_kind(tx, kind, words, paging)
    kinds = sorted(PartyKind, key=lambda each: each is not PartyKind.PLATFORM)
    return await render("payments/balances.html", page=page, kind=kind, kinds=kinds)
