"""What came of a cycle for each customer."""

from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import ColumnElement, and_, exists, func, or_
from sqlalchemy import select as select_columns
from sqlmodel import col, select
from sqlmodel.sql.expression import SelectOfScalar

from domain.core.queries import Page, Paging, among, page_of
from domain.core.transaction import Tx
from domain.statements import customers
from domain.statements.rules.sends import NEEDS_CLERK
from domain.statements.rules.states import GenerationState, Sending, SentStatus
from domain.statements.sends.summaries import summaries
from domain.statements.tables import Customer, Cycle, Generation, SendRecord, Statement

# Conditions on the rows of `parts_of`.
UNMADE = and_(col(Generation.state) == GenerationState.FAILED, or_(col(Statement.id).is_(None), Statement.live()))
UNSENT = and_(Statement.live(), col(Statement.sending).in_(NEEDS_CLERK))
FAILED = or_(UNMADE, UNSENT)
ON_ITS_WAY = and_(Statement.live(), col(Statement.sending) == Sending.QUEUED)
UNREPORTED = or_(
    col(Generation.reported_at).is_(None),
    exists().where(col(SendRecord.statement_id) == Statement.id, col(SendRecord.updated_at) > Generation.reported_at),
)


@dataclass(frozen=True)
class Result:
    customer: Customer
    generation: Generation
    # The latest for this period, if it was regenerated.
    statement: Statement | None
    unsent_because: str | None

    @property
    def failure(self) -> str | None:
        """Why it gets no further without the clerk."""
        return None if self.statement and not self.statement.is_live else self.generation.failure or self.unsent_because


class Totals(NamedTuple):
    """Customers, and then fen. Deleted statements are left out of the amounts."""

    made: int
    sent: int
    failed: int
    sales: int
    received: int
    closing: int


def parts_of(cycle: Cycle, *conditions: ColumnElement[bool]) -> SelectOfScalar[Generation]:
    query = select(Generation).outerjoin(Statement, col(Statement.id) == Generation.statement_id)
    return query.where(col(Generation.cycle_id) == cycle.id, *conditions)


async def page_of_results(
    tx: Tx, cycle: Cycle, paging: Paging, words: str = "", *, failed_only: bool = False
) -> Page[Result]:
    theirs = (parts_of(cycle, FAILED) if failed_only else parts_of(cycle)).with_only_columns(
        col(Generation.customer_id)
    )
    query = customers.search(tx, words).where(col(Customer.id).in_(theirs))
    found = await page_of(tx, query, paging, default="code,asc")
    shown = parts_of(cycle, among(Generation.customer_id, [customer.id for customer in found.items]))
    generations = {generation.customer_id: generation for generation in await tx.all(shown)}
    ids = [generation.statement_id for generation in generations.values() if generation.statement_id]
    sends = await summaries(tx, await tx.all(tx.select(Statement).where(among(Statement.id, ids))))
    results = []
    for customer in found.items:
        generation = generations[customer.id]
        sent = sends[generation.statement_id] if generation.statement_id else None
        results.append(Result(customer, generation, *((sent.statement, sent.failure) if sent else (None, None))))
    return Page(results, found.page, found.size, found.total)


async def totals_in(tx: Tx, cycle: Cycle) -> Totals:
    made = col(Generation.state) == GenerationState.SUCCEEDED
    sent = col(Statement.sending).in_([each for each in Sending if each.status is SentStatus.SENT])
    counts = (func.count().filter(condition) for condition in (made, sent, FAILED))
    sums = (
        func.sum(each).filter(Statement.live()) for each in (Statement.sales, Statement.received, Statement.closing)
    )
    query = select_columns(*counts, *sums).select_from(Generation).outerjoin(Statement)
    totals = await (await tx.session.connection()).execute(query.where(col(Generation.cycle_id) == cycle.id))
    return Totals(*(int(total or 0) for total in totals.one()))
