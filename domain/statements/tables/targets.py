from uuid import UUID

from sqlalchemy import Index
from sqlmodel import Field

from domain.core.columns import code, unique
from domain.core.lifecycle import Standing
from domain.core.records import Record
from domain.statements.rules import sends
from domain.statements.rules.states import READERS
from domain.statements.rules.targets import TargetKind


class Target(Record, table=True):
    """Somewhere that a customer's statements are sent. An unbound one is kept for the sends that name it."""

    __tablename__ = "statement_targets"
    __table_args__ = (
        unique("uq_statement_targets_address", "customer_id", "kind", "address", message="客户已有这个发送对象"),
        Index(None, "tenant_id", "address"),
    )
    lifecycle = sends.TARGET
    readers = READERS
    unaudited = frozenset({"sealed_key"})

    state: Standing = Field(default=None, sa_type=code(Standing))
    customer_id: UUID = Field(foreign_key="statement_customers.id")
    kind: TargetKind = Field(sa_type=code(TargetKind))
    # A robot's key lets anyone post in its group, so its address is the key's hash.
    address: str
    sealed_key: str | None = None
    name: str
    # The WeCom member who confirms a mass-send.
    sender: str | None = None

    @property
    def shown_address(self) -> str:
        return f"密钥指纹 {self.address[:8]}" if self.kind is TargetKind.WECOM_ROBOT else self.address

    @property
    def destination(self) -> tuple[TargetKind, str]:
        """The same for a target that was unbound and added again."""
        return self.kind, self.address

    @property
    def is_active(self) -> bool:
        return self.state is Standing.ACTIVE and self.deleted_at is None
