"""Checking and unchecking statements. A sale has no flag of its own: it is checked while one that lists it is."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from sqlmodel import col, select

from domain.core.actor import Role
from domain.core.errors import Conflict, NotFound
from domain.core.transaction import Tx
from domain.statements.rules.documents import DocumentType
from domain.statements.rules.states import STALE, StatementState
from domain.statements.sends import changes
from domain.statements.tables import Customer, LedgerDocument, Statement, StatementEntry

Action = Literal["check", "uncheck"]


@dataclass(frozen=True)
class Switched:
    changed: list[UUID]
    # They were so already, are no longer live, or must be regenerated before they can be checked.
    skipped: list[UUID]


@dataclass(frozen=True)
class Sale:
    number: str
    # The live ones that list it.
    statements: list[Statement]

    @property
    def checked(self) -> bool:
        return any(statement.state is StatementState.CHECKED for statement in self.statements)


async def switch(tx: Tx, statement_id: UUID, action: Action) -> Statement:
    """Unchecking recalls nothing that was sent."""
    statement = await _switch(tx, statement_id, action)
    await changes.follow(tx, [statement])
    return statement


async def switch_all(tx: Tx, statement_ids: Collection[UUID], action: Action, note: str | None = None) -> Switched:
    tx.actor.require(Role.CLERK)
    changed, skipped = [], []
    for statement_id in sorted(set(statement_ids)):
        if _may(await tx.lock(Statement, statement_id), action):
            changed.append(await _switch(tx, statement_id, action, note))
        else:
            skipped.append(statement_id)
    if not changed:
        raise Conflict("没有可以核对的草稿" if action == "check" else "没有已核对的对账单")
    await changes.follow(tx, changed)
    return Switched([statement.id for statement in changed], skipped)


async def switch_by_sale(tx: Tx, customer_id: UUID, numbers: Collection[str], action: Action) -> Switched:
    """Every live statement that lists one of these sales: daily, monthly or manual."""
    sales = await sales_of(tx, customer_id, numbers)
    if unlisted := [sale.number for sale in sales if not sale.statements]:
        raise NotFound(f"销售单 {'、'.join(unlisted)} 不在这位客户的任何对账单上")
    ids = [statement.id for sale in sales for statement in sale.statements]
    return await switch_all(tx, ids, action, f"按销售单 {'、'.join(sale.number for sale in sales)}")


async def sales_of(tx: Tx, customer_id: UUID, numbers: Collection[str]) -> list[Sale]:
    customer = await tx.get(Customer, customer_id)
    query = (
        select(LedgerDocument.number, Statement)
        .join(StatementEntry, col(StatementEntry.document_id) == LedgerDocument.id)
        .join(Statement, col(Statement.id) == StatementEntry.statement_id)
        .where(col(LedgerDocument.customer_id) == customer.id, col(LedgerDocument.type) == DocumentType.SALE)
        .where(col(LedgerDocument.number).in_(numbers), Statement.live())
        .order_by(col(Statement.ends_at), col(Statement.number))
    )
    listing: defaultdict[str, list[Statement]] = defaultdict(list)
    for number, statement in await tx.session.exec(query):
        listing[number].append(statement)
    return [Sale(number, listing[number]) for number in dict.fromkeys(numbers)]


def _may(statement: Statement, action: Action) -> bool:
    if action == "check":
        return statement.state is StatementState.DRAFT and not statement.stale
    return statement.state is StatementState.CHECKED


async def _switch(tx: Tx, statement_id: UUID, action: Action, note: str | None = None) -> Statement:
    async with tx.act(Statement, statement_id, action, note) as statement:
        if action == "check" and statement.stale:
            raise Conflict(f"{STALE}，再核对")
        statement.checked_at = tx.now if action == "check" else None
    return statement
