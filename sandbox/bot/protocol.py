"""What the platform gives a bot, and what the bot reports."""

from datetime import datetime
from decimal import Decimal
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

ErrorCode = Literal[
    "LOGIN_FAILED",
    "WRONG_PASSWORD",
    "PAGE_TIMEOUT",
    "PAGE_CHANGED",
    "SYSTEM_UNAVAILABLE",
    "NOT_CAPABLE",
    "NOT_APPROVED",
    "DATA_REJECTED",
    "TEMPLATE_REJECTED",
    "QUALITY_DATA_MISSING",
    "CHECK_FAILED",
    "CANNOT_SEARCH",
    "SEVERAL_MATCHES",
    "OUTCOME_UNKNOWN",
]
Purpose = Literal["EXECUTE", "VERIFY", "POLL_APPROVAL", "AMEND"]
ApprovalState = Literal["DRAFT", "SUBMITTED", "APPROVED", "REJECTED"]
EvidenceKind = Literal["SCREENSHOT", "LOG", "RECORDING"]


class Failure(Exception):
    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(code)
        self.code = code
        self.message = message


class Wire(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, hide_input_in_errors=True)

    def wire(self) -> dict[str, object]:
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)


class Item(Wire):
    goods_code: str
    name: str
    spec: str | None = None
    unit: str | None = None
    quantity: Decimal
    unit_price: Decimal
    amount: Decimal
    supply_source: str | None = None


class Contract(Wire):
    contract_no: str
    contract_type: str
    supplier_code: str
    supplier_name: str
    planner_name: str | None = None
    settlement_text: str
    settlement_code: str
    payment_term_text: str
    payment_mode: str | None = None
    payment_code: str | None = None
    payment_n: int | None = None
    payment_unit: str | None = None
    valid_from: str
    valid_to: str
    total_amount: Decimal
    items: list[Item]
    documents: dict[str, str] = {}
    submit_for_approval: bool = False
    rows: list[int] = []
    workbook_url: str | None = None


class Assignment(Wire):
    job_id: str
    job_no: str
    node_code: str
    attempt_no: int
    purpose: Purpose
    reference: str
    lease_seconds: float
    input: Contract


class Report(Wire):
    """A misspelt field is refused, as the platform refuses it."""

    model_config = ConfigDict(extra="forbid")


class KeyFields(Report):
    contract_no: str
    total_amount: Decimal


class Approval(Report):
    state: ApprovalState
    approved_at: datetime | None = None
    reason: str | None = None


class FailedRow(Report):
    row: int
    reason: str


class ImportResult(Report):
    imported: int
    failed: list[FailedRow] = []


class Found(Report):
    """A document, as read back from its system."""

    document_no: str = Field(min_length=1)
    key_fields: KeyFields
    check_passed: bool
    approval: Approval | None = None
    import_result: ImportResult | None = None


class Matches(Report):
    matches: list[Found]


class Failed(Report):
    error_code: ErrorCode
    message: str = ""
    submitted: bool = False
    account: str | None = None


Outcome = Found | Matches | Failed
