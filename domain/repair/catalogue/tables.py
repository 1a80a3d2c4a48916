from uuid import UUID

from sqlalchemy import Text
from sqlmodel import Field

from domain.core.columns import array, code, unique
from domain.core.lifecycle import Standing
from domain.core.records import Record
from domain.dispatch.tables import Term
from domain.repair.catalogue.rules import AGENT, LIST_PRICE, SERVICE, LineKind, Pricing
from domain.repair.orders.rules.lifecycles import OFFICE


class RepairService(Term, table=True):
    """Its organisation takes the orders."""

    __tablename__ = "repair_services"
    __table_args__ = (unique("uq_repair_services_code", "tenant_id", "code", message="这个服务编码已被使用"),)
    lifecycle = SERVICE

    description: str | None = None
    pricing: Pricing = Field(sa_type=code(Pricing))
    # The fixed price. Both are 0 for a quoted service.
    labour_fen: int = 0
    material_fen: int = 0
    # Owed only when the customer refuses the quote.
    call_out_fen: int = 0
    minutes: int
    warranty_days: int
    required_skills: list[str] = Field(default_factory=list, sa_type=array(Text))


class ListPrice(Term, table=True):
    __tablename__ = "repair_list_prices"
    __table_args__ = (unique("uq_repair_list_prices_code", "tenant_id", "code", message="这个价目编码已被使用"),)
    lifecycle = LIST_PRICE

    # None is for every service.
    service_id: UUID | None = Field(default=None, foreign_key="repair_services.id")
    kind: LineKind = Field(sa_type=code(LineKind))
    unit: str
    unit_price_fen: int


class Agent(Record, table=True):
    """Brings customers through a link with its code, and earns a commission on their orders."""

    __tablename__ = "repair_agents"
    __table_args__ = (unique("uq_repair_agents_code", "tenant_id", "code", message="这个推荐码已被使用"),)
    lifecycle = AGENT
    readers = OFFICE

    state: Standing = Field(default=None, sa_type=code(Standing))
    code: str
    name: str
