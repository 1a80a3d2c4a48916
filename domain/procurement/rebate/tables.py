from uuid import UUID

from sqlmodel import Field

from domain.core.columns import code, json, unique
from domain.core.records import Record
from domain.procurement.rebate.rules import KEEPERS, TEMPLATE, Layout, TemplateState, Top


class RebateTemplate(Record, table=True):
    """The blank workbook that the site's rebate centre imports, and what goes in each of its columns."""

    __tablename__ = "rebate_templates"
    __table_args__ = (
        unique("uq_rebate_templates_active", "tenant_id", message="刚刚有人启用了另一个模板", where="state = 'ACTIVE'"),
    )
    lifecycle = TEMPLATE
    readers = KEEPERS
    unaudited = frozenset({"top"})

    state: TemplateState = Field(default=None, sa_type=code(TemplateState))
    file_id: UUID = Field(foreign_key="files.id")
    file_name: str
    top: Top = Field(sa_type=json(Top))
    layout: Layout = Field(sa_type=json(Layout))
