from dataclasses import fields
from datetime import datetime
from uuid import UUID

from sqlalchemy import BigInteger, ColumnElement, Index
from sqlmodel import Field, SQLModel, col

from domain.core.columns import code, json, unique
from domain.core.records import Record
from domain.statements.rules import states
from domain.statements.rules.figures import Figures
from domain.statements.rules.periods import Window
from domain.statements.rules.selection import Selection
from domain.statements.rules.states import LIVE, READERS, Sending, StatementState

_LIVE = "state IN ('DRAFT', 'CHECKED')"


class Statement(Record, table=True):
    """What it shows is frozen. A customer's live statements under one strategy are a series."""

    __tablename__ = "statements"
    __table_args__ = (
        # Two statements that start at the same moment would count the same documents.
        unique(
            "uq_statements_start",
            "strategy_id",
            "customer_id",
            "starts_at",
            message="这张对账单已经生成过了",
            where=_LIVE,
        ),
        unique(
            "uq_statements_range",
            *("customer_id", "starts_at", "ends_at"),
            message="这位客户已有同一区间的手工对账单，可以打开它重新生成",
            where=f"manual AND {_LIVE}",
        ),
        Index(None, "customer_id", "ends_at"),
        Index(None, "tenant_id", "created_at"),
    )
    lifecycle = states.STATEMENT
    readers = READERS

    state: StatementState = Field(default=None, sa_type=code(StatementState))
    number: str
    # A manual statement is of a range that the clerk chose, and has neither a strategy nor a cycle.
    manual: bool = False
    strategy_id: UUID | None = Field(default=None, foreign_key="statement_strategies.id")
    cycle_id: UUID | None = Field(default=None, foreign_key="statement_cycles.id", index=True)
    customer_id: UUID = Field(foreign_key="statement_customers.id")
    customer_code: str
    customer_name: str
    issuer: str
    letterhead_id: UUID | None = Field(default=None, foreign_key="statement_letterheads.id")
    starts_at: datetime
    ends_at: datetime
    # It was drawn up from the ledger as this import left it.
    edition: int
    selection: Selection = Field(sa_type=json(Selection))

    opening: int = Field(sa_type=BigInteger)
    sales: int = Field(sa_type=BigInteger)
    returns: int = Field(sa_type=BigInteger)
    received: int = Field(sa_type=BigInteger)
    cash_received: int = Field(sa_type=BigInteger)
    refunds: int = Field(sa_type=BigInteger)
    adjustments: int = Field(sa_type=BigInteger)
    closing: int = Field(sa_type=BigInteger)

    checked_at: datetime | None = None
    # An earlier one in its series was regenerated or deleted, so it no longer follows from that one.
    stale: bool = False
    replaced_by_id: UUID | None = Field(default=None, foreign_key="statements.id")

    file_id: UUID | None = Field(default=None, foreign_key="files.id")
    sending: Sending = Field(default=Sending.OWED, sa_type=code(Sending))

    @classmethod
    def live(cls) -> ColumnElement[bool]:
        return col(cls.state).in_(LIVE)

    @property
    def is_live(self) -> bool:
        return self.state in LIVE

    @property
    def window(self) -> Window:
        return Window(self.starts_at, self.ends_at)

    @property
    def figures(self) -> Figures:
        return Figures(**{figure.name: getattr(self, figure.name) for figure in fields(Figures)})


class StatementEntry(SQLModel, table=True):
    """One document on a statement. Its goods are those of that version of the document, which never changes."""

    __tablename__ = "statement_entries"

    statement_id: UUID = Field(foreign_key="statements.id", primary_key=True)
    position: int = Field(primary_key=True)
    document_id: int = Field(foreign_key="ledger_documents.id", sa_type=BigInteger, index=True)
    change: int = Field(sa_type=BigInteger)
    waived: int = Field(sa_type=BigInteger)
    late: bool
    corrected: bool
    reselected: bool
