"""What the routes of cycles and statements answer. Amounts are in fen, and each state set has a field of its own."""

from collections.abc import Mapping
from dataclasses import asdict
from datetime import datetime
from decimal import Decimal
from typing import Self
from uuid import UUID

from pydantic import Field

from api.envelope import Receipt
from domain.core.money import in_capitals
from domain.core.values import Shape
from domain.statements.cycles.results import Result
from domain.statements.rules.documents import DocumentType
from domain.statements.rules.receipts import ReceiveStatus
from domain.statements.rules.selection import Selection
from domain.statements.rules.sheet import Sheet
from domain.statements.rules.states import GenerationState, Sending, SentStatus
from domain.statements.tables import Cycle, Statement

Received = Mapping[UUID, ReceiveStatus]


class CycleView(Receipt):
    number: str
    strategy_id: UUID
    period: str
    starts_at: datetime
    ends_at: datetime
    customers: int
    workflow_id: str

    @classmethod
    def of(cls, cycle: Cycle) -> Self:
        derived = {"status": cycle.status, "period": cycle.period.name, "workflow_id": cycle.owner.workflow_id}
        return cls.model_validate(cycle.model_dump() | derived)


class FiguresView(Shape):
    opening: int
    sales: int
    returns: int
    received: int
    cash_received: int
    refunds: int
    adjustments: int
    closing: int


class StatementSummary(FiguresView, Receipt):
    number: str
    manual: bool
    strategy_id: UUID | None
    cycle_id: UUID | None
    customer_id: UUID
    customer_code: str
    customer_name: str
    starts_at: datetime
    ends_at: datetime
    stale: bool = Field(description="An earlier statement of its series was regenerated or deleted.")
    replaced_by_id: UUID | None
    checked_at: datetime | None
    file_id: UUID | None
    sending: Sending
    check_status: int | None = Field(description="0 draft, 1 checked. Null once replaced or deleted.")
    sent_status: SentStatus = Field(description="0 no, 1 sent, 2 failed.")
    receive_status: ReceiveStatus | None = Field(description="0 unpaid, 1 part paid, 2 paid.")

    @classmethod
    def of(cls, statement: Statement, received: Received, **more: object) -> Self:
        derived = {
            "status": statement.status,
            "check_status": statement.state.code,
            "sent_status": statement.sending.status,
            "receive_status": received.get(statement.id),
        }
        return cls.model_validate(dict(statement) | derived | more)


class GoodsView(Shape):
    item: str
    category: str
    quantity: Decimal | None
    price: Decimal | None
    amount: int


class EntryView(Shape):
    type: DocumentType
    number: str
    at: datetime
    change: int
    waived: int
    late: bool
    corrected: bool
    reselected: bool
    goods: list[GoodsView]


class StatementView(StatementSummary):
    closing_capital: str
    selection: Selection
    entries: list[EntryView]

    @classmethod
    def with_entries(cls, statement: Statement, received: Received, sheet: Sheet) -> Self:
        entries = [EntryView(**asdict(entry), goods=list(goods)) for entry, goods in sheet.entries]
        return cls.of(statement, received, closing_capital=in_capitals(statement.closing), entries=entries)


class ResultView(Shape):
    customer_id: UUID
    customer_code: str
    generation: GenerationState
    generation_status: int = Field(description="0 waiting, 1 running, 2 succeeded, 3 failed.")
    failure: str | None
    statement: StatementSummary | None
    sent_status: SentStatus
    receive_status: ReceiveStatus | None

    @classmethod
    def of(cls, result: Result, received: Received) -> Self:
        statement = StatementSummary.of(result.statement, received) if result.statement else None
        return cls(
            customer_id=result.customer.id,
            customer_code=result.customer.code,
            generation=result.generation.state,
            generation_status=result.generation.state.code,
            failure=result.failure,
            statement=statement,
            sent_status=statement.sent_status if statement else SentStatus.NO,
            receive_status=statement.receive_status if statement else None,
        )


class Switched(Shape):
    changed: list[UUID]
    skipped: list[UUID]


class SaleView(Shape):
    number: str
    checked: bool
    statements: list[Receipt]


class Regenerated(Shape):
    statement_ids: list[UUID]
