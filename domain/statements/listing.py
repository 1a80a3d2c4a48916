"""Finding statements."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from uuid import UUID

from sqlmodel import col, select
from sqlmodel.sql.expression import SelectOfScalar

from domain.core.queries import mentions
from domain.core.transaction import Tx
from domain.core.values import Labelled
from domain.statements.rules.periods import Frequency
from domain.statements.rules.states import Sending, SentStatus, StatementState
from domain.statements.tables import LedgerDocument, Statement, StatementEntry, Strategy


class Kind(Labelled):
    DAILY = Frequency.DAILY.value, Frequency.DAILY.label
    MONTHLY = Frequency.MONTHLY.value, Frequency.MONTHLY.label
    MANUAL = "MANUAL", "手工区间"


@dataclass(frozen=True)
class Filter:
    words: str = ""
    # With none, the live ones.
    state: StatementState | None = None
    kind: Kind | None = None
    sent: SentStatus | None = None
    stale: bool | None = None
    customer_id: UUID | None = None
    # The number of a document that it lists, and a day that its window touches.
    document: str = ""
    day: date | None = None


async def matching(tx: Tx, wanted: Filter) -> SelectOfScalar[Statement]:
    query = tx.select(Statement).where(
        Statement.in_state(wanted.state) if wanted.state else Statement.live(),
        mentions(wanted.words, Statement.number, Statement.customer_code, Statement.customer_name),
    )
    if wanted.kind is Kind.MANUAL:
        query = query.where(col(Statement.manual))
    elif wanted.kind:
        strategies = select(Strategy.id).where(col(Strategy.frequency) == Frequency(wanted.kind))
        query = query.where(col(Statement.strategy_id).in_(strategies))
    if wanted.sent is not None:
        query = query.where(col(Statement.sending).in_([each for each in Sending if each.status is wanted.sent]))
    if wanted.stale is not None:
        query = query.where(col(Statement.stale) == wanted.stale)
    if wanted.customer_id:
        query = query.where(col(Statement.customer_id) == wanted.customer_id)
    if number := wanted.document.strip():
        listing = select(StatementEntry.statement_id).join(LedgerDocument).where(col(LedgerDocument.number) == number)
        query = query.where(col(Statement.id).in_(listing))
    if wanted.day:
        midnight = datetime.combine(wanted.day, time(), (await tx.site()).calendar.zone)
        query = query.where(col(Statement.starts_at) < midnight + timedelta(1), col(Statement.ends_at) > midnight)
    return query
