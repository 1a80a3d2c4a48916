"""Reads: each customer's result in a cycle, and what a frozen statement holds."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import ColumnElement, Uuid, any_, func, literal
from sqlmodel import col, select
from sqlmodel.sql.expression import SelectOfScalar

from domain.core.columns import array
from domain.core.lifecycle import Standing
from domain.core.queries import Page, Paging, page_of
from domain.core.transaction import Tx
from domain.notifications.rules import GIVEN_UP
from domain.notifications.tables import Delivery
from domain.statements.customers import search
from domain.statements.ledger import accounts
from domain.statements.rules.documents import DocumentType, Key
from domain.statements.rules.faults import BadLedger
from domain.statements.rules.figures import Entry
from domain.statements.rules.receipts import ReceiveStatus, receive_status
from domain.statements.rules.sheet import Sheet
from domain.statements.rules.states import Sending, SentStatus, sent_status
from domain.statements.tables import Customer, Cycle, Generation, LedgerDocument, Statement, StatementEntry, Target


@dataclass(frozen=True)
class Result:
    """What came of a cycle for one customer."""

    customer: Customer
    generation: Generation
    statement: Statement | None
    # The latest to each target. A failure no longer counts once its target is disabled and another was tried.
    deliveries: Sequence[Delivery]

    @property
    def sent_status(self) -> SentStatus:
        states = [delivery.state for delivery in self.deliveries]
        return sent_status(self.statement.sending, states) if self.statement else SentStatus.NO

    @property
    def failure(self) -> str | None:
        if self.statement and self.statement.sending is Sending.NO_TARGET:
            return Sending.NO_TARGET.label
        failed = [delivery for delivery in self.deliveries if delivery.state in GIVEN_UP]
        reasons = (f"发给{each.recipient}：{each.state.label}，{each.failure}" for each in failed)
        return self.generation.failure or "；".join(reasons) or None


def statements_in(tx: Tx, cycle_id: UUID) -> SelectOfScalar[Statement]:
    return tx.select(Statement).join(Generation).where(col(Generation.cycle_id) == cycle_id)


async def latest_deliveries(tx: Tx, statement_ids: Collection[UUID]) -> defaultdict[UUID | None, list[Delivery]]:
    """By statement, for statements that the caller has been allowed to read."""
    query = tx.system.select(Delivery).where(
        _among(Delivery.about_id, statement_ids), col(Delivery.resent_id).is_(None)
    )
    found: defaultdict[UUID | None, list[Delivery]] = defaultdict(list)
    for delivery in await tx.all(query.order_by(col(Delivery.created_at), col(Delivery.address))):
        found[delivery.about_id].append(delivery)
    return found


async def results_in(tx: Tx, cycle: Cycle, customer_ids: Collection[UUID] | None = None) -> list[Result]:
    query = (
        select(Customer, Generation, Statement)
        .join(Generation, col(Generation.customer_id) == Customer.id)
        .outerjoin(Statement, col(Statement.id) == Generation.statement_id)
        .where(col(Generation.cycle_id) == cycle.id)
        .order_by(col(Customer.code))
    )
    if customer_ids is not None:
        query = query.where(col(Customer.id).in_(customer_ids))
    rows = (await tx.session.exec(query)).all()
    deliveries = await latest_deliveries(tx, [statement.id for _, _, statement in rows if statement])
    disabled = tx.system.select(Target).where(col(Target.org_id) == cycle.org_id, Target.in_state(Standing.DISABLED))
    dropped = {(target.customer_id, target.address) for target in await tx.all(disabled)}
    results = []
    for customer, generation, statement in rows:
        tried = deliveries[statement.id] if statement else []
        counted = [each for each in tried if each.state not in GIVEN_UP or (customer.id, each.address) not in dropped]
        results.append(Result(customer, generation, statement, counted or tried))
    return results


async def page_of_results(tx: Tx, cycle: Cycle, paging: Paging, words: str = "") -> Page[Result]:
    query = search(tx, words).join(Generation).where(col(Generation.cycle_id) == cycle.id)
    found = await page_of(tx, query, paging, default="code,asc")
    results = {each.customer.id: each for each in await results_in(tx, cycle, [each.id for each in found.items])}
    return Page([results[customer.id] for customer in found.items], found.page, found.size, found.total)


class Totals(NamedTuple):
    statements: int
    sales: int
    received: int
    closing: int


async def totals_in(tx: Tx, cycle: Cycle) -> Totals:
    sums = (func.sum(figure) for figure in (Statement.sales, Statement.received, Statement.closing))
    query = statements_in(tx, cycle.id).with_only_columns(func.count(col(Statement.id)), *sums)
    return Totals(*(int(total or 0) for total in (await (await tx.session.connection()).execute(query)).one()))


async def receive_statuses(tx: Tx, statements: Sequence[Statement]) -> dict[UUID, ReceiveStatus]:
    """From the ledger as it is now. Left out while a customer's ledger contradicts itself."""
    ledgers = await accounts(tx, {statement.customer_id for statement in statements})
    query = select(StatementEntry.statement_id, LedgerDocument.type, LedgerDocument.number).join(LedgerDocument)
    listed: defaultdict[UUID, list[Key]] = defaultdict(list)
    for statement_id, type, number in await tx.session.exec(query.where(_on(statements))):
        listed[statement_id].append(Key(DocumentType(type), number))
    statuses = {}
    for statement in statements:
        with suppress(BadLedger):
            statuses[statement.id] = receive_status(ledgers[statement.customer_id].postings(), listed[statement.id])
    return statuses


async def sheets_of(tx: Tx, statements: Sequence[Statement]) -> dict[UUID, Sheet]:
    zone = (await tx.site()).calendar.zone
    sheets = {
        statement.id: Sheet(
            issuer=statement.issuer,
            number=statement.number,
            issued_at=statement.created_at,
            customer_code=statement.customer_code,
            customer_name=statement.customer_name,
            window=statement.window,
            zone=zone,
            figures=statement.figures,
            entries=[],
        )
        for statement in statements
    }
    query = select(StatementEntry, LedgerDocument).join(LedgerDocument).where(_on(statements))
    for row, document in await tx.session.exec(query.order_by(col(StatementEntry.position))):
        flags = row.late, row.corrected, row.reselected
        entry = Entry(document.type, document.number, document.at, row.change, row.waived, *flags)
        sheets[row.statement_id].entries.append((entry, document.goods))
    return sheets


def _on(statements: Iterable[Statement]) -> ColumnElement[bool]:
    return _among(StatementEntry.statement_id, [statement.id for statement in statements])


def _among(column: UUID | None, ids: Collection[UUID]) -> ColumnElement[bool]:
    """One array, because a query takes at most 32,767 parameters."""
    return col(column) == any_(literal(list(ids), array(Uuid)))
