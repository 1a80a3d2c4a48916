from datetime import date, time
from uuid import UUID

from sqlmodel import Field, SQLModel

from domain.core.columns import code, unique
from domain.core.lifecycle import Standing
from domain.core.records import Record
from domain.core.workflows import Owner, schedules_of
from domain.statements.rules import states
from domain.statements.rules.periods import Frequency
from domain.statements.rules.states import READERS, FileFormat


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
