from uuid import UUID

from sqlmodel import Field

from domain.core.columns import code, unique
from domain.core.lifecycle import Standing
from domain.core.records import Record
from domain.statements.rules import states
from domain.statements.rules.states import READERS, TargetKind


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
