from datetime import date, datetime, time
from uuid import UUID
from zoneinfo import ZoneInfo

from sqlalchemy import BigInteger, Index
from sqlmodel import Field, SQLModel

from domain.core.columns import code, json, unique
from domain.core.lifecycle import Standing
from domain.core.records import Record
from domain.core.workflows import Owner, schedules_of
from domain.statements.rules.documents import DocumentType
from domain.statements.rules.formats import FileFormat
from domain.statements.rules.periods import DailyWindow, Frequency, Timing
from domain.statements.rules.selection import SaleSubtype, Selection
from domain.statements.rules.states import READERS
from domain.statements.rules.strategies import STRATEGY


class Strategy(Record, table=True):
    __tablename__ = "statement_strategies"
    __table_args__ = (
        unique(
            "uq_statement_strategies_frequency", "org_id", "frequency", message="每个机构只能有一条日策略和一条月策略"
        ),
    )
    lifecycle = STRATEGY
    readers = READERS

    state: Standing = Field(default=None, sa_type=code(Standing))
    name: str
    frequency: Frequency = Field(sa_type=code(Frequency))
    # The first day of the first period.
    starts_on: date
    daily_window: DailyWindow = Field(sa_type=code(DailyWindow))
    run_day: int
    run_at: time
    document_types: tuple[DocumentType, ...] = Field(sa_type=json(tuple[DocumentType, ...]))
    sale_subtypes: tuple[SaleSubtype, ...] = Field(sa_type=json(tuple[SaleSubtype, ...]))
    file_format: FileFormat = Field(sa_type=code(FileFormat))
    auto_send: bool
    send_without_debt: bool

    @property
    def owner(self) -> Owner:
        return schedules_of(self.tenant_id)

    @property
    def selection(self) -> Selection:
        return Selection(self.document_types, self.sale_subtypes)

    @property
    def enabled(self) -> bool:
        return self.state is Standing.ACTIVE

    def timing(self, zone: ZoneInfo) -> Timing:
        return Timing(zone, self.run_at, self.run_day, self.daily_window)


class Binding(SQLModel, table=True):
    """A customer who is bound now."""

    __tablename__ = "statement_bindings"

    strategy_id: UUID = Field(foreign_key="statement_strategies.id", primary_key=True)
    customer_id: UUID = Field(foreign_key="statement_customers.id", primary_key=True)


class BindingChange(SQLModel, table=True):
    """Who bound or unbound a customer, and when. Rows are only ever added, in the order of their ids."""

    __tablename__ = "statement_binding_changes"
    __table_args__ = (Index(None, "customer_id", "strategy_id"),)

    id: int = Field(default=None, primary_key=True, sa_type=BigInteger)
    strategy_id: UUID = Field(foreign_key="statement_strategies.id")
    customer_id: UUID = Field(foreign_key="statement_customers.id")
    bound: bool
    at: datetime
    actor_name: str
