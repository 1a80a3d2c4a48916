"""What the platform gives a bot, and what the bot reports."""

from decimal import Decimal
from typing import Literal

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

ErrorCode = Literal[
    "LOGIN_FAILED",
    "PAGE_TIMEOUT",
    "PAGE_CHANGED",
    "SYSTEM_UNAVAILABLE",
    "NOT_APPROVED",
    "DATA_REJECTED",
    "QUALITY_DATA_MISSING",
    "CHECK_FAILED",
    "SEVERAL_MATCHES",
    "OUTCOME_UNKNOWN",
]


class Failure(Exception):
    """`in_flight`: the system gave no answer of its own, so it may yet act on the request."""

    def __init__(self, code: ErrorCode, message: str, *, in_flight: bool = False) -> None:
        super().__init__(code)
        self.code = code
        self.message = message
        self.in_flight = in_flight


class _FromPlatform(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, hide_input_in_errors=True)


class Item(_FromPlatform):
    name: str
    spec: str | None = None
    unit: str | None = None
    quantity: Decimal
    unit_price: Decimal
    amount: Decimal


class Contract(_FromPlatform):
    contract_no: str
    contract_type: str
    supplier_name: str
    planner_name: str | None = None
    settlement_text: str
    payment_term_text: str
    valid_from: str
    valid_to: str
    total_amount: Decimal
    items: list[Item]
    documents: dict[str, str]


class Attempt(_FromPlatform):
    job_id: str
    job_no: str
    node_code: str
    attempt_no: int
    reference: str
    lease_seconds: float
    input: Contract
