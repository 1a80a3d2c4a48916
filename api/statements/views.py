"""What the JSON routes answer. Amounts are in fen."""

from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from uuid import UUID

from api.envelope import Receipt
from domain.core.values import Shape
from domain.notifications.rules import Channel
from domain.statements.queries import Result
from domain.statements.rules.documents import DocumentType
from domain.statements.rules.receipts import ReceiveStatus
from domain.statements.rules.states import GenerationState, Sending, SentStatus
from domain.statements.rules.targets import TargetKind
from domain.statements.tables import Cycle


class ImportView(Shape):
    id: UUID
    file_id: UUID
    new_customers: int
    added: int
    corrected: int
    unchanged: int
    created_at: datetime


class TargetView(Receipt):
    kind: TargetKind
    address: str
    name: str


class CustomerView(Shape):
    id: UUID
    org_id: UUID
    code: str
    name: str
    targets: list[TargetView] = []


class CycleView(Receipt):
    number: str
    strategy_id: UUID
    period: str
    starts_at: datetime
    ends_at: datetime
    customers: int
    workflow_id: str

    @classmethod
    def of(cls, cycle: Cycle) -> "CycleView":
        derived = {"status": cycle.status, "period": cycle.period.name, "workflow_id": cycle.owner.workflow_id}
        return cls.model_validate(cycle.model_dump() | derived)


class StatementSummary(Shape):
    id: UUID
    status: str
    number: str
    customer_code: str
    customer_name: str
    starts_at: datetime
    ends_at: datetime
    opening: int
    sales: int
    returns: int
    received: int
    cash_received: int
    refunds: int
    adjustments: int
    closing: int
    file_id: UUID | None
    sending: Sending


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
    goods: list[GoodsView]


class StatementView(StatementSummary):
    closing_capital: str
    entries: list[EntryView]


class DeliveryOutcome(Shape):
    id: UUID
    status: str
    channel: Channel
    recipient: str
    failure: str | None


class ResultView(Shape):
    customer_id: UUID
    customer_code: str
    generation: GenerationState
    failure: str | None
    statement: StatementSummary | None
    sent_status: SentStatus
    receive_status: ReceiveStatus | None
    deliveries: list[DeliveryOutcome]

    @classmethod
    def of(cls, result: Result, received: Mapping[UUID, ReceiveStatus]) -> "ResultView":
        statement = result.statement
        return cls(
            customer_id=result.customer.id,
            customer_code=result.customer.code,
            generation=result.generation.state,
            failure=result.failure,
            statement=StatementSummary.model_validate(statement) if statement else None,
            sent_status=result.sent_status,
            receive_status=received.get(statement.id) if statement else None,
            deliveries=[DeliveryOutcome.model_validate(delivery) for delivery in result.deliveries],
        )
