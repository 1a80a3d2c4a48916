"""What the bot types for each node, and how it checks the result."""

import csv
import io
from dataclasses import dataclass
from datetime import datetime

from sandbox.books import CHINA
from sandbox.bot.desk import Desk, Row, Saved, Seat
from sandbox.bot.protocol import (
    Approval,
    ApprovalState,
    Assignment,
    Contract,
    Failure,
    Found,
    ImportResult,
    Item,
    KeyFields,
    Matches,
)
from sandbox.records import DocumentKind, SystemName


@dataclass(frozen=True)
class Node:
    system: SystemName
    kind: DocumentKind
    fields: tuple[str, ...] = ()
    source: str | None = None  # the node whose document this one builds on
    has_lines: bool = False


_TERMS = ("settlement", "payment_mode", "payment_n", "payment_unit")
_HEADER = ("contract_no", "supplier_code", "supplier_name", *_TERMS)
_EXTENT = ("valid_from", "valid_to", "total_amount")
NODES = {
    "CONTRACT_ENTRY": Node("contracts", "contract", (*_HEADER, *_EXTENT, "contract_type", "planner_name")),
    "REBATE_HEADER": Node("rebates", "agreement", (*_HEADER, *_EXTENT), "CONTRACT_ENTRY"),
    "REBATE_LINES": Node("rebates", "import", (), "REBATE_HEADER", has_lines=True),
    "REBATE_CHECK": Node("rebates", "agreement", (), "REBATE_HEADER", has_lines=True),
    "M5_ORDER": Node("m5", "order", (*_HEADER, "planner_name", "lines"), "REBATE_HEADER", has_lines=True),
    "M5_RECEIPT": Node("m5", "receipt", (), "M5_ORDER", has_lines=True),
}
_APPROVAL: dict[str, ApprovalState] = {
    "草稿": "DRAFT",
    "待审核": "SUBMITTED",
    "审核通过": "APPROVED",
    "已驳回": "REJECTED",
}


async def work(assignment: Assignment, seat: Seat) -> Found | Matches:
    """Raises `Failure` with the error to report."""
    contract, node = assignment.input, NODES.get(assignment.node_code)
    if node is None:
        raise Failure("NOT_CAPABLE", f"机器人不会处理节点 {assignment.node_code}")
    desk, values = Desk(seat, node.system, node.kind), typed_for(node, contract)

    if assignment.purpose == "VERIFY":
        numbers = await desk.search(assignment.reference)
        return Matches(matches=[_found(await desk.read(number), node, contract, values) for number in numbers])
    if assignment.purpose == "POLL_APPROVAL":
        # A person may have entered this one, so only what identifies it is compared.
        return _found(await _existing(desk, assignment), node, contract, {"supplier_code": contract.supplier_code})
    if assignment.node_code == "REBATE_CHECK":
        agreement = _found(await desk.read(values["source_no"]), node, contract, {})
        if not agreement.check_passed:
            raise Failure("CHECK_FAILED", f"采购协议 {agreement.document_no} 的总单或细单与合同不一致")
        return agreement

    if assignment.purpose == "AMEND":
        saved = await desk.amend((await _existing(desk, assignment)).number, values)
    elif seat.searches_first and (earlier := await desk.find(assignment.reference)):
        saved = earlier
    else:
        workbook = {"workbook": await seat.download(contract.workbook_url or "")} if node.kind == "import" else {}
        saved = await desk.enter({**values, **workbook, "reference": assignment.reference})
    found = _found(saved, node, contract, values)
    if contract.submit_for_approval and found.check_passed and saved.status == "草稿":
        return _found(await desk.submit_for_approval(), node, contract, values)
    return found


async def _existing(desk: Desk, assignment: Assignment) -> Saved:
    if number := assignment.input.documents.get(assignment.node_code):
        return await desk.read(number)
    if saved := await desk.find(assignment.reference):
        return saved
    raise Failure("CHECK_FAILED", f"查不到参考号为 {assignment.reference} 的单据")


def _found(saved: Saved, node: Node, contract: Contract, values: dict[str, str]) -> Found:
    """A document may date from before a correction, so everything that would be typed is compared."""
    items, result = contract.items, None
    agrees = saved.contract_no == contract.contract_no and all(
        saved.fields.get(name) == value.strip()
        for name, value in values.items()
        if name not in ("lines", "total_amount")
    )
    if node.kind == "import":
        result = ImportResult(imported=len(saved.lines), failed=saved.refused)
        refused = {each.row for each in saved.refused}
        items = [items[row - 1] for place, row in enumerate(contract.rows, 1) if place not in refused]
    else:
        agrees &= saved.total_amount == contract.total_amount
    return Found(
        document_no=saved.number,
        key_fields=KeyFields(contract_no=saved.contract_no, total_amount=saved.total_amount),
        check_passed=agrees and (not node.has_lines or sorted(saved.lines) == sorted(map(_row, items))),
        approval=_approval(saved) if node.kind == "contract" else None,
        import_result=result,
    )


def _approval(saved: Saved) -> Approval:
    if saved.status not in _APPROVAL:
        raise Failure("PAGE_CHANGED", f"不认识合同状态“{saved.status}”")
    approved_at = saved.fields.get("approved_at")
    return Approval(
        state=_APPROVAL[saved.status],
        approved_at=datetime.fromisoformat(approved_at).replace(tzinfo=CHINA) if approved_at else None,
        reason=saved.fields.get("rejected_because"),
    )


def _row(item: Item) -> Row:
    return item.goods_code, item.quantity, item.unit_price, item.amount


def typed_for(node: Node, contract: Contract) -> dict[str, str]:
    """What goes into the node's form, by field name, apart from the reference and the workbook."""
    pasted = io.StringIO()
    csv.writer(pasted, "excel-tab").writerows(
        [
            item.goods_code,
            item.name,
            item.spec,
            item.unit,
            *(f"{each:f}" for each in _row(item)[1:]),
            item.supply_source,
        ]
        for item in contract.items
    )
    everything = {
        "contract_no": contract.contract_no,
        "contract_type": contract.contract_type,
        "supplier_code": contract.supplier_code,
        "supplier_name": contract.supplier_name,
        "planner_name": contract.planner_name or "",
        "settlement": contract.settlement_code,
        "payment_mode": contract.payment_code or contract.payment_mode or "",
        "payment_n": "" if contract.payment_n is None else str(contract.payment_n),
        "payment_unit": contract.payment_unit or "",
        "valid_from": contract.valid_from,
        "valid_to": contract.valid_to,
        "total_amount": f"{contract.total_amount:f}",
        "lines": pasted.getvalue(),
    }
    values = {name: everything[name] for name in node.fields}
    if node.source is None:
        return values
    if node.source not in contract.documents:
        raise Failure("DATA_REJECTED", f"缺少节点 {node.source} 的单号")
    return values | {"source_no": contract.documents[node.source]}
