from collections.abc import Iterable
from datetime import date, datetime
from uuid import UUID

from pydantic import computed_field

from domain.care.patients.queries import by_id
from domain.care.privacy import log
from domain.care.privacy.rules import AccessKind, DataKind
from domain.care.settlements.queries import Bill
from domain.care.settlements.rules.lifecycles import FundState, ItemState
from domain.care.settlements.tables import Settlement
from domain.core.transaction import Tx
from domain.core.values import Shape


class SettlementSummary(Shape):
    id: UUID
    status: str
    version: int
    number: str
    patient_id: UUID
    patient_name: str
    period_start: date
    period_end: date
    visits: int
    total_fen: int
    insurance_fen: int
    self_pay_fen: int
    paid_at: datetime | None

    @computed_field(description="In yuan, for display.")  # type: ignore[prop-decorator]
    @property
    def total_amount(self) -> float:
        return self.total_fen / 100

    @computed_field(description="In yuan, for display.")  # type: ignore[prop-decorator]
    @property
    def insurance_deduction(self) -> float:
        return self.insurance_fen / 100

    @computed_field(description="In yuan, for display.")  # type: ignore[prop-decorator]
    @property
    def self_pay_amount(self) -> float:
        return self.self_pay_fen / 100


class ItemView(Shape):
    order_id: UUID
    order_number: str
    served_on: date
    item_name: str
    unit_price_fen: int
    amount_fen: int
    basis: str
    insurance_fen: int
    self_pay_fen: int
    state: ItemState
    fund: FundState


class SettlementView(SettlementSummary):
    """The charge is the family's debt: its own share, and any that the fund refused and was passed on."""

    items: list[ItemView]
    charge_id: UUID | None
    passed_on_fen: int
    paid_fen: int
    outstanding_fen: int
    refunded_fen: int

    @classmethod
    def of(cls, bill: Bill) -> "SettlementView":
        own = {name: getattr(bill.settlement, name) for name in (*SettlementSummary.model_fields, "charge_id")}
        return cls.model_validate({name: getattr(bill, name) for name in cls.model_fields.keys() - own} | own)


async def log_access(tx: Tx, settlements: Iterable[Settlement], place: str, action: AccessKind) -> None:
    patients = await by_id(tx, (settlement.patient_id for settlement in settlements))
    log.record(tx, patients.values(), DataKind.FINANCIAL, place, action)
