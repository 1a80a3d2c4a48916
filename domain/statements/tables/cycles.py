from datetime import date, datetime
from uuid import UUID

from sqlalchemy import Index
from sqlmodel import Field, SQLModel

from domain.core.columns import code, unique
from domain.core.records import Case
from domain.core.workflows import Owner
from domain.statements.rules import states
from domain.statements.rules.periods import Frequency, Period, Window
from domain.statements.rules.states import READERS, CycleState, GenerationState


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


class Generation(SQLModel, table=True):
    """One customer's part in a cycle. It is changed in batches, under the cycle's lock."""

    __tablename__ = "statement_generations"

    cycle_id: UUID = Field(foreign_key="statement_cycles.id", primary_key=True)
    customer_id: UUID = Field(foreign_key="statement_customers.id", primary_key=True)
    state: GenerationState = Field(sa_type=code(GenerationState))
    statement_id: UUID | None = Field(default=None, foreign_key="statements.id")
    failure: str | None = None
    # The cycle has nothing more to send for this customer, unless the clerk retries.
    dispatched: bool = Field(default=False, sa_column_kwargs={"server_default": "false"})
    # When the clerk was given this customer's failure. A retry clears it.
    reported_at: datetime | None = None
