from dataclasses import fields
from datetime import date, datetime, time
from uuid import UUID

from sqlalchemy import BigInteger, Index, UniqueConstraint
from sqlmodel import Field, SQLModel

from domain.core.actor import Role
from domain.core.columns import code, json, unique
from domain.core.lifecycle import Standing
from domain.core.records import Case, Record
from domain.core.workflows import Owner, schedules_of
from domain.statements.rules import states
from domain.statements.rules.documents import DocumentType, Goods, Reference
from domain.statements.rules.figures import Figures
from domain.statements.rules.periods import Frequency, Period, Window
from domain.statements.rules.states import Check, CycleState, FileFormat, GenerationState, Sending, TargetKind

READERS = frozenset({Role.CLERK, Role.ADMIN})


class Customer(Record, table=True):
    __tablename__ = "statement_customers"
    __table_args__ = (unique("uq_statement_customers_code", "org_id", "code", message="已有这个编码的客户"),)
    lifecycle = states.CUSTOMER
    readers = READERS

    state: Standing = Field(default=None, sa_type=code(Standing))
    code: str
    name: str


class Target(Record, table=True):
    """Somewhere that a customer's statements are sent."""

    __tablename__ = "statement_targets"
    __table_args__ = (
        unique("uq_statement_targets_address", "customer_id", "kind", "address", message="客户已有这个发送对象"),
    )
    lifecycle = states.TARGET
    readers = READERS

    state: Standing = Field(default=None, sa_type=code(Standing))
    customer_id: UUID = Field(foreign_key="statement_customers.id")
    kind: TargetKind = Field(sa_type=code(TargetKind))
    address: str
    name: str


class LedgerImport(Record, table=True):
    __tablename__ = "ledger_imports"
    __table_args__ = (unique("uq_ledger_imports_edition", "org_id", "edition", message="另一次导入刚刚完成，请重试"),)
    lifecycle = states.LEDGER_IMPORT
    readers = READERS

    state: Standing = Field(default=None, sa_type=code(Standing))
    # Counts an organisation's imports in the order of their commits, which a clock cannot promise.
    edition: int
    file_id: UUID = Field(foreign_key="files.id")
    file_name: str
    new_customers: int
    added: int
    corrected: int
    unchanged: int


class LedgerDocument(SQLModel, table=True):
    """One version of a document. Rows are only ever added: a correction is a new row of a later edition."""

    __tablename__ = "ledger_documents"
    __table_args__ = (UniqueConstraint("customer_id", "type", "number", "edition"), Index(None, "org_id", "number"))

    id: int = Field(default=None, primary_key=True, sa_type=BigInteger)
    tenant_id: UUID
    org_id: UUID
    customer_id: UUID = Field(foreign_key="statement_customers.id")
    type: DocumentType = Field(sa_type=code(DocumentType))
    number: str
    edition: int
    # The business date, and when we learned of this version.
    at: datetime
    learned_at: datetime
    amount: int = Field(sa_type=BigInteger)
    waived: int = Field(sa_type=BigInteger)
    refers_to: tuple[Reference, ...] = Field(sa_type=json(tuple[Reference, ...]))
    goods: tuple[Goods, ...] = Field(sa_type=json(tuple[Goods, ...]))
    due_date: date | None
    subtype: str
    digest: str


class Strategy(Record, table=True):
    __tablename__ = "statement_strategies"
    __table_args__ = (
        unique(
            "uq_statement_strategies_frequency", "org_id", "frequency", message="每个机构只能有一条日策略和一条月策略"
        ),
    )
    lifecycle = states.STRATEGY
    readers = READERS

    state: Standing = Field(default=None, sa_type=code(Standing))
    name: str
    frequency: Frequency = Field(sa_type=code(Frequency))
    # The first day of the first period.
    starts_on: date
    run_day: int
    run_at: time
    file_format: FileFormat = Field(sa_type=code(FileFormat))
    auto_send: bool
    send_without_debt: bool

    @property
    def owner(self) -> Owner:
        return schedules_of(self.tenant_id)


class Binding(SQLModel, table=True):
    __tablename__ = "statement_bindings"

    strategy_id: UUID = Field(foreign_key="statement_strategies.id", primary_key=True)
    customer_id: UUID = Field(foreign_key="statement_customers.id", primary_key=True)


class Cycle(Case, table=True):
    """One period of one strategy."""

    __tablename__ = "statement_cycles"
    __table_args__ = (
        unique("uq_statement_cycles_period", "strategy_id", "first_day", message="这个账期已经出过账了"),
        Index(None, "tenant_id", "starts_at"),
    )
    lifecycle = states.CYCLE
    readers = READERS

    state: CycleState = Field(default=None, sa_type=code(CycleState))
    number: str
    strategy_id: UUID = Field(foreign_key="statement_strategies.id")
    frequency: Frequency = Field(sa_type=code(Frequency))
    first_day: date
    starts_at: datetime
    ends_at: datetime
    customers: int

    @property
    def period(self) -> Period:
        return Period(self.frequency, self.first_day)

    @property
    def window(self) -> Window:
        return Window(self.starts_at, self.ends_at)

    @property
    def owner(self) -> Owner:
        return Owner(f"statement-cycle/{self.strategy_id}/{self.period.name}", self.id)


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


class Generation(SQLModel, table=True):
    """One customer's part in a cycle. It is changed in batches, under the cycle's lock."""

    __tablename__ = "statement_generations"

    cycle_id: UUID = Field(foreign_key="statement_cycles.id", primary_key=True)
    customer_id: UUID = Field(foreign_key="statement_customers.id", primary_key=True)
    state: GenerationState = Field(sa_type=code(GenerationState))
    statement_id: UUID | None = Field(default=None, foreign_key="statements.id")
    failure: str | None = None


CASES: tuple[type[Case], ...] = (Cycle,)
