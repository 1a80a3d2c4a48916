from sqlmodel import Field

from domain.core.columns import code, unique
from domain.core.lifecycle import Standing
from domain.core.records import Record
from domain.statements.rules.customers import CUSTOMER
from domain.statements.rules.states import READERS


class Customer(Record, table=True):
    __tablename__ = "statement_customers"
    __table_args__ = (unique("uq_statement_customers_code", "org_id", "code", message="已有这个编码的客户"),)
    lifecycle = CUSTOMER
    readers = READERS

    state: Standing = Field(default=None, sa_type=code(Standing))
    code: str
    name: str
