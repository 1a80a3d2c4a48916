"""What the server and a bot say to each other."""

from typing import Annotated
from uuid import UUID

from pydantic import AfterValidator, Field

from domain.core.values import Input, Moment, Name, Note, Shape
from domain.procurement.rules.contract import Amount, Contract
from domain.procurement.rules.nodes import ApprovalState, BotError, Errand, Node

_FINDINGS = {
    BotError.NEVER_STARTED,
    BotError.NO_REPORT,
    BotError.MAY_BE_RUNNING,
    BotError.LATE_NUMBER,
    BotError.ROWS_REJECTED,
    BotError.APPROVAL_REJECTED,
}


def _a_bots_to_give(error: BotError) -> BotError:
    if error in _FINDINGS:
        raise ValueError("这个错误码由系统判定，机器人不能回报")
    return error


class NodeInput(Contract):
    documents: dict[Node, str]
    submit_for_approval: bool
    # For the rebate lines: the contract's rows in this batch, from 1, and the workbook that holds them.
    rows: list[int] = []
    workbook_url: str | None = None


class Assignment(Shape):
    job_id: UUID
    job_no: str
    node_code: Node
    attempt_no: int
    purpose: Errand
    reference: str
    lease_seconds: float
    input: NodeInput


class Lease(Shape):
    lease_seconds: float


class Report(Input):
    attempt_no: int = Field(ge=1, le=1_000_000)


class Start(Report):
    run_id: Name | None = None


class KeyFields(Input):
    """As read back from the saved document."""

    contract_no: Name
    total_amount: Amount


class Approval(Input):
    state: ApprovalState
    approved_at: Moment | None = None
    reason: Note | None = None


class FailedRow(Input):
    row: int
    reason: Note


class ImportResult(Input):
    imported: int = Field(ge=0)
    # A row is its place in the workbook's data, from 1.
    failed: list[FailedRow] = Field(default=[], max_length=1000)


class Document(Input):
    document_no: Name
    key_fields: KeyFields
    check_passed: bool
    approval: Approval | None = None
    import_result: ImportResult | None = None


class Success(Report, Document):
    screenshot_file_id: UUID


class Search(Report):
    """Every document that carries the reference."""

    matches: list[Document] = Field(max_length=100)
    screenshot_file_id: UUID


class Failure(Report):
    error_code: Annotated[BotError, AfterValidator(_a_bots_to_give)]
    message: Note = ""
    screenshot_file_id: UUID | None = None
    # It pressed save, and has no number.
    submitted: bool = False
    # The account whose password was wrong.
    account: Name | None = None
