from dataclasses import fields
from datetime import datetime
from uuid import UUID

from sqlalchemy import BigInteger
from sqlmodel import Field, SQLModel

from domain.core.columns import code, unique
from domain.core.records import Record
from domain.statements.rules import states
from domain.statements.rules.figures import Figures
from domain.statements.rules.periods import Window
from domain.statements.rules.states import READERS, Check, Sending


class Statement(Record, table=True):
    """Frozen: only `file_id` and `sending` are set later."""

    __tablename__ = "statements"
    __table_args__ = (
        # Two statements that start at the same moment would count the same documents.
        unique("uq_statements_start", "strategy_id", "customer_id", "starts_at", message="这张对账单已经生成过了"),
    )
    lifecycle = states.STATEMENT
    readers = READERS

    state: Check = Field(default=None, sa_type=code(Check))
    number: str
    strategy_id: UUID = Field(foreign_key="statement_strategies.id")
    customer_id: UUID = Field(foreign_key="statement_customers.id")
    customer_code: str
    customer_name: str
    issuer: str
    starts_at: datetime
    ends_at: datetime
    # It was drawn up from the ledger as this import left it.
    edition: int

    opening: int = Field(sa_type=BigInteger)
    sales: int = Field(sa_type=BigInteger)
    returns: int = Field(sa_type=BigInteger)
    received: int = Field(sa_type=BigInteger)
    cash_received: int = Field(sa_type=BigInteger)
    refunds: int = Field(sa_type=BigInteger)
    adjustments: int = Field(sa_type=BigInteger)
    closing: int = Field(sa_type=BigInteger)

    file_id: UUID | None = Field(default=None, foreign_key="files.id")
    sending: Sending = Field(default=Sending.OWED, sa_type=code(Sending))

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
    document_id: int = Field(foreign_key="ledger_documents.id", sa_type=BigInteger)
    change: int = Field(sa_type=BigInteger)
    waived: int = Field(sa_type=BigInteger)
    late: bool
    corrected: bool
