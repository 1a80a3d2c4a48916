"""How a bot's report is judged."""

from collections.abc import Sequence
from typing import Any

from domain.core.errors import Invalid
from domain.core.values import Shape
from domain.procurement.rules.contract import Contract
from domain.procurement.rules.nodes import BotError, Node
from domain.procurement.rules.protocol import Document, FailedRow, Failure, ImportResult

# These may mend by themselves. Any other error needs a person first.
PASSING = frozenset(
    {
        BotError.LOGIN_FAILED,
        BotError.PAGE_TIMEOUT,
        BotError.SYSTEM_UNAVAILABLE,
        BotError.OUTCOME_UNKNOWN,
        BotError.NEVER_STARTED,
        BotError.NO_REPORT,
    }
)
# Whatever the bot says about having saved, these leave open that a document exists.
_UNCERTAIN = frozenset({BotError.PAGE_TIMEOUT, BotError.OUTCOME_UNKNOWN})
# These say that one does, or that the bot could not tell, and another search would find the same.
FOUND_BY_SEARCHING = frozenset({BotError.CHECK_FAILED, BotError.SEVERAL_MATCHES})


class Batch(Shape):
    """One import of rebate lines. Rows are the contract's, from 1."""

    document_no: str
    imported: list[int]
    failed: list[FailedRow] = []


def may_have_written(failure: Failure) -> bool:
    return failure.submitted or failure.error_code in _UNCERTAIN


def retries_itself(error: BotError, failures: int, retries: int) -> bool:
    return error in PASSING and failures <= retries


def ensure_whole(node: Node, document: Document) -> None:
    if node is Node.CONTRACT_ENTRY and document.approval is None:
        raise Invalid.field("approval", "合同系统节点须回报审核状态")
    if node is Node.REBATE_LINES and document.import_result is None:
        raise Invalid.field("importResult", "返利细单节点须回报导入行数和失败的行")


def disagreement(contract: Contract, node: Node, rows: Sequence[int], document: Document) -> str | None:
    """Why a document is not the one that was asked for, if it is not."""
    number, read = document.document_no, document.key_fields
    if read.contract_no != contract.contract_no:
        return f"单据 {number} 上的合同编号是 {read.contract_no}，应为 {contract.contract_no}"
    # An import may hold only some of the rows. The next node checks the total of them all.
    if node is Node.REBATE_LINES and (result := document.import_result):
        places = {failed.row for failed in result.failed}
        if result.imported + len(places) != len(rows) or not places <= set(range(1, len(rows) + 1)):
            return (
                f"单据 {number} 导入 {result.imported} 行、失败 {len(result.failed)} 行，与表格的 {len(rows)} 行对不上"
            )
    elif read.total_amount != contract.total_amount:
        return f"单据 {number} 上的金额是 {read.total_amount}，应为 {contract.total_amount}"
    return None if document.check_passed else f"单据 {number} 没有通过机器人的核对"


def batch_of(document_no: str, rows: Sequence[int], result: ImportResult) -> Batch:
    failed = [FailedRow(row=rows[each.row - 1], reason=each.reason) for each in result.failed]
    refused = {each.row for each in failed}
    return Batch(document_no=document_no, imported=[row for row in rows if row not in refused], failed=failed)


def needs_approval_again(approved: Contract, changed: Contract) -> bool:
    return _approved_terms(approved) != _approved_terms(changed)


def outdates_documents(before: Contract, after: Contract) -> bool:
    """The planner is only for us, and the supply source only for the order."""
    own: Any = {"planner_name": True, "items": {"__all__": {"supply_source"}}}
    return before.model_dump(exclude=own) != after.model_dump(exclude=own)


def _approved_terms(contract: Contract) -> tuple[object, ...]:
    # The identity stands for the supplier and the contract's number.
    return contract.identity, [(item.quantity, item.unit_price) for item in contract.items]
