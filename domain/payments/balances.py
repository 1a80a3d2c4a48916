"""Reading the journal. Everything is summed from the lines that the actor may see; no balance is stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, tzinfo
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import ColumnElement, Select, Text, and_, func, select, true
from sqlalchemy.dialects.postgresql import ARRAY, aggregate_order_by
from sqlmodel import col
from sqlmodel.sql.expression import SelectOfScalar

from domain.core.queries import Page, Paging, mentions
from domain.core.transaction import Tx
from domain.payments.periods import on_days
from domain.payments.rules.journal import PERSONAL, Account
from domain.payments.rules.parties import PartyKind
from domain.payments.tables.journal import Entry, EntryLine

_FEN = col(EntryLine.fen)
_SUMS = (func.coalesce(func.sum(_FEN).filter(_FEN > 0), 0), func.coalesce(-func.sum(_FEN).filter(_FEN < 0), 0))


class Balance(NamedTuple):
    """Of a party or, for the platform, of an account."""

    name: str
    debits: int
    credits: int
    account: Account | None = None
    party_id: UUID | None = None

    @property
    def balance(self) -> int:
        return self.debits - self.credits


@dataclass(frozen=True)
class Search:
    """Both days are included."""

    words: str = ""
    account: Account | None = None
    party_id: UUID | None = None
    since: date | None = None
    until: date | None = None

    @property
    def of_lines(self) -> ColumnElement[bool]:
        """With a party and no account: the lines that make up the party's balance."""
        accounts = [self.account] if self.account else PERSONAL if self.party_id else list(Account)
        whose = col(EntryLine.party_id) == self.party_id if self.party_id else true()
        return and_(col(EntryLine.account).in_(accounts), whose)

    def of_entries(self, zone: tzinfo) -> ColumnElement[bool]:
        serial = self.words.strip().upper().removeprefix("JZ")
        is_number = self.words.strip().upper().startswith("JZ") and serial.isdecimal() and len(serial) < 18
        named = col(Entry.serial) == int(serial) if is_number else mentions(self.words, col(Entry.memo))
        return and_(named, on_days(Entry.created_at, self.since, self.until, zone))


async def entries(tx: Tx, search: Search) -> SelectOfScalar[Entry]:
    tx.actor.require(*Entry.readers)
    query = tx.select(Entry).where(search.of_entries((await tx.site()).calendar.zone))
    if search.account or search.party_id:
        query = query.where(col(Entry.id).in_(select(col(EntryLine.entry_id)).where(search.of_lines)))
    return query


async def total(tx: Tx, search: Search) -> Balance:
    query = _lines(tx, *_SUMS).where(search.of_lines, search.of_entries((await tx.site()).calendar.zone))
    [(debits, credits)] = await _rows(tx, query)
    return Balance("合计", int(debits), int(credits))


async def of_kind(tx: Tx, kind: PartyKind, words: str, paging: Paging) -> Page[Balance]:
    """The largest first. The platform's are all the accounts, so they add up to nothing."""
    if kind is PartyKind.PLATFORM:
        by_account = _lines(tx, col(EntryLine.account), *_SUMS).group_by(col(EntryLine.account))
        sums = {account: (int(debits), int(credits)) for account, debits, credits in await _rows(tx, by_account)}
        every = [Balance(account.label, *sums.get(account, (0, 0)), account=account) for account in Account]
        return Page(every, 1, len(every), len(every))
    names = aggregate_order_by(col(EntryLine.party_name), col(Entry.serial).desc())
    latest_name = func.array_agg(names, type_=ARRAY(Text))[1]
    query = (
        _lines(tx, col(EntryLine.party_id), latest_name, *_SUMS, func.count().over())
        .where(col(EntryLine.party_kind) == kind, col(EntryLine.account).in_(PERSONAL))
        .group_by(col(EntryLine.party_id))
        .having(func.bool_or(mentions(words, col(EntryLine.party_name))))
        .order_by(func.abs(func.sum(_FEN)).desc(), col(EntryLine.party_id))
    )
    rows = await _rows(tx, query.offset((paging.page - 1) * paging.size).limit(paging.size))
    found = [Balance(name, int(debits), int(credits), party_id=party_id) for party_id, name, debits, credits, _ in rows]
    return Page(found, paging.page, paging.size, rows[0][-1] if rows else 0)


def _lines(tx: Tx, *columns: Any) -> Select[Any]:
    tx.actor.require(*Entry.readers)
    return select(*columns).select_from(EntryLine).join(Entry).where(Entry.visible_to(tx.actor))


async def _rows(tx: Tx, query: Select[Any]) -> Sequence[Any]:
    return (await (await tx.session.connection()).execute(query)).all()
