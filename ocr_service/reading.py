"""The result of reading a contract, as the service and the command print it."""

from pydantic import BaseModel


class Item(BaseModel):
    name: str | None = None
    spec: str | None = None
    unit: str | None = None
    quantity: str | None = None
    unit_price: str | None = None
    amount: str | None = None


class Period(BaseModel):
    start: str | None = None
    end: str | None = None


class Evidence(BaseModel):
    page: int
    box: tuple[float, float, float, float]


class Doubt(BaseModel):
    field: str
    reason: str


class Reading(BaseModel):
    file: str
    supplier_name: str | None = None
    planner_name: str | None = None
    contract_no: str | None = None
    settlement_text: str | None = None
    payment_term_text: str | None = None
    contract_validity: Period = Period()
    items: list[Item] = []
    total_amount: str | None = None
    field_confidence: dict[str, float] = {}
    evidence: dict[str, Evidence] = {}
    needs_review: list[Doubt] = []
