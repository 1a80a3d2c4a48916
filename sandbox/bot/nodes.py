"""What the bot types for each node, and how it checks the result."""

import csv
import io
from dataclasses import dataclass

from sandbox.bot.browser import Browser
from sandbox.bot.desk import Desk, Row, Saved
from sandbox.bot.protocol import Attempt, Contract, Failure


@dataclass(frozen=True)
class Node:
    system: str
    kind: str
    fields: tuple[str, ...]
    source: str | None = None  # the node whose document this one builds on
    has_lines: bool = False


_HEADER = ("contract_no", "supplier_name", "settlement", "payment_term")
_TERM = ("valid_from", "valid_to", "total_amount")
_NODES = {
    "CONTRACT_ENTRY": Node("contracts", "contract", (*_HEADER, *_TERM, "contract_type", "planner_name")),
    "REBATE_HEADER": Node("rebates", "agreement", (*_HEADER, *_TERM), "CONTRACT_ENTRY"),
    "REBATE_LINES": Node("rebates", "import", ("lines",), "REBATE_HEADER", has_lines=True),
    "REBATE_CHECK": Node("rebates", "agreement", (), "REBATE_HEADER", has_lines=True),
    "M5_ORDER": Node("m5", "order", (*_HEADER, "planner_name", "lines"), "REBATE_HEADER", has_lines=True),
    "M5_RECEIPT": Node("m5", "receipt", (), "M5_ORDER", has_lines=True),
}


async def work(attempt: Attempt, browser: Browser, account: tuple[str, str], lease_ends: float) -> tuple[Saved, bool]:
    """Return the node's document and whether it agrees with the contract, or raise `Failure`."""
    contract, node = attempt.input, _NODES.get(attempt.node_code)
    if node is None:
        raise Failure("DATA_REJECTED", f"机器人不会处理节点 {attempt.node_code}")
    if node.source and node.source not in contract.documents:
        raise Failure("DATA_REJECTED", f"缺少节点 {node.source} 的单号")
    values = {name: value for name, value in _form_values(contract).items() if name in node.fields}
    if node.source:
        values["source_no"] = contract.documents[node.source]

    desk = Desk(browser, node.system, node.kind)
    await desk.sign_in(*account)
    if attempt.node_code == "REBATE_CHECK":
        agreement = await desk.read(values["source_no"])
        if not _agrees(agreement, contract, node):
            raise Failure("CHECK_FAILED", f"采购协议 {agreement.number} 的总单或细单与合同不一致")
        return agreement, True

    saved = await desk.enter_once(attempt.reference, values, lease_ends)
    if attempt.node_code == "CONTRACT_ENTRY" and saved.status != "审核通过":
        raise Failure("NOT_APPROVED", f"合同 {saved.number} 的状态是{saved.status}")
    # An adopted document may date from before a correction, so everything typed is compared.
    as_typed = all(saved.fields.get(name) == values[name].strip() for name in values.keys() - {"lines", "total_amount"})
    return saved, as_typed and _agrees(saved, contract, node)


def _agrees(saved: Saved, contract: Contract, node: Node) -> bool:
    header = (saved.contract_no, saved.total_amount) == (contract.contract_no.strip(), contract.total_amount)
    return header and (not node.has_lines or sorted(saved.lines) == sorted(_rows(contract)))


def _rows(contract: Contract) -> list[Row]:
    return [
        (
            item.name.strip(),
            (item.spec or "").strip(),
            (item.unit or "").strip(),
            item.quantity,
            item.unit_price,
            item.amount,
        )
        for item in contract.items
    ]


def _form_values(contract: Contract) -> dict[str, str]:
    pasted = io.StringIO()
    csv.writer(pasted, "excel-tab").writerows(
        [*row[:3], *(f"{number:f}" for number in row[3:])] for row in _rows(contract)
    )
    return {
        "contract_no": contract.contract_no,
        "contract_type": contract.contract_type,
        "supplier_name": contract.supplier_name,
        "planner_name": contract.planner_name or "",
        "settlement": contract.settlement_text,
        "payment_term": contract.payment_term_text,
        "valid_from": contract.valid_from,
        "valid_to": contract.valid_to,
        "total_amount": f"{contract.total_amount:f}",
        "lines": pasted.getvalue(),
    }
