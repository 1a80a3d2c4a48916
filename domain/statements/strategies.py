"""Strategies: when statements are made, what goes on them, and what is done with them."""

from collections.abc import Iterator, Sequence
from datetime import date, time
from itertools import islice
from typing import Annotated, Any
from uuid import UUID

from pydantic import AfterValidator, Field
from sqlmodel import col, select

from domain.core.errors import Invalid
from domain.core.tables import AuditEntry
from domain.core.transaction import Tx
from domain.core.values import Input, Name
from domain.people.tables import Organisation
from domain.statements.rules.documents import DocumentType
from domain.statements.rules.formats import FileFormat
from domain.statements.rules.periods import DailyWindow, Frequency, Period, Run, coming
from domain.statements.rules.selection import CHOOSABLE_TYPES, SaleSubtype
from domain.statements.tables import Cycle, Strategy

# A mistyped year must not send customers hundreds of statements.
MOST_PAST_PERIODS = 62


def _local_minute(given: time) -> time:
    if given.tzinfo or given.second or given.microsecond:
        raise ValueError("请填写当地时间，精确到分钟，例如 09:30")
    return given


class Terms(Input):
    name: Name
    starts_on: date = Field(ge=date(2000, 1, 1), lt=date(2200, 1, 1), description="A day in the first period.")
    daily_window: DailyWindow = Field(default=DailyWindow.YESTERDAY, description="For a daily strategy.")
    run_day: int = Field(default=1, ge=1, le=31, description="For a monthly strategy: the day of the next month.")
    run_at: Annotated[time, AfterValidator(_local_minute)] = time(9)
    document_types: tuple[DocumentType, ...] = Field(
        default=CHOOSABLE_TYPES, description="Openings always count, and cancellations whenever receipts do."
    )
    sale_subtypes: tuple[SaleSubtype, ...] = tuple(SaleSubtype)
    file_format: FileFormat = FileFormat.PDF
    auto_send: bool = True
    send_without_debt: bool = False


_TITLES = {
    "name": "名称",
    "starts_on": "起始账期",
    "daily_window": "统计区间",
    "run_day": "出账日",
    "run_at": "出账时间",
    "document_types": "单据类型",
    "sale_subtypes": "销售类型",
    "file_format": "文件格式",
    "auto_send": "自动发送",
    "send_without_debt": "无欠款是否发送",
}


class NewStrategy(Terms):
    frequency: Frequency
    org_id: UUID | None = None


async def create(tx: Tx, new: NewStrategy) -> Strategy:
    organisation = await tx.get(Organisation, new.org_id or tx.actor.org_id)
    strategy = Strategy(**_columns(new, new.frequency), frequency=new.frequency, org_id=organisation.id)
    await _ensure_recent(tx, strategy)
    return await tx.create(strategy)


async def edit(tx: Tx, strategy_id: UUID, terms: Terms) -> Strategy:
    """Periods that have a cycle are left as they are, so an edit never resends."""
    strategy = await tx.lock(Strategy, strategy_id)
    changes = {
        name: value for name, value in _columns(terms, strategy.frequency).items() if value != getattr(strategy, name)
    }
    async with tx.act(Strategy, strategy_id, "edit", "、".join(_TITLES[name] for name in changes) or None):
        strategy.sqlmodel_update(changes)
        if "starts_on" in changes:
            if await last_cycle(tx, strategy):
                raise Invalid.field("startsOn", "已经出过账，不能再改起始账期")
            await _ensure_recent(tx, strategy)
    return strategy


async def switch(tx: Tx, strategy_id: UUID, action: str) -> Strategy:
    async with tx.act(Strategy, strategy_id, action) as strategy:
        return strategy


async def recent_changes(tx: Tx, strategy: Strategy, limit: int = 8) -> Sequence[AuditEntry]:
    """Newest first."""
    query = select(AuditEntry).where(col(AuditEntry.record_id) == strategy.id)
    return await tx.all(query.order_by(col(AuditEntry.id).desc()).limit(limit))


async def last_cycle(tx: Tx, strategy: Strategy) -> Cycle | None:
    query = tx.system.select(Cycle).where(col(Cycle.strategy_id) == strategy.id)
    return await tx.first(query.order_by(col(Cycle.first_day).desc()))


async def coming_runs(tx: Tx, strategy: Strategy) -> Iterator[Run]:
    """The runs that have no cycle yet, without end. The first may be overdue."""
    timing = strategy.timing((await tx.site()).calendar.zone)
    if last := await last_cycle(tx, strategy):
        return coming(timing, last.period.next, last.ends_at)
    return coming(timing, Period(strategy.frequency, strategy.starts_on))


def _columns(terms: Terms, frequency: Frequency) -> dict[str, Any]:
    """In one order and spelling, so that the audit trail shows only real changes."""
    types = tuple(type for type in CHOOSABLE_TYPES if type in terms.document_types)
    subtypes = tuple(subtype for subtype in SaleSubtype if subtype in terms.sale_subtypes)
    if not types:
        raise Invalid.field("documentTypes", "请至少选择销售、退货、收款、退款中的一种")
    if DocumentType.RECEIPT_CANCEL in terms.document_types and DocumentType.RECEIPT not in types:
        raise Invalid.field("documentTypes", "撤销收款随收款一起计入，不能单独选择")
    if DocumentType.SALE in types and not subtypes:
        raise Invalid.field("saleSubtypes", "计入销售时，请至少选择一种销售类型")
    return terms.model_dump(include=set(Terms.model_fields)) | {
        "starts_on": Period.containing(frequency, terms.starts_on).first_day,
        "document_types": types,
        "sale_subtypes": subtypes,
    }


async def _ensure_recent(tx: Tx, strategy: Strategy) -> None:
    if next(islice(await coming_runs(tx, strategy), MOST_PAST_PERIODS, None)).due_at <= tx.now:
        raise Invalid.field("startsOn", f"最多补出 {MOST_PAST_PERIODS} 期。更早的单据会计入第一期的期初")
