"""The workbook that goes to the fund: a row for each client, then each item."""

from collections.abc import Sequence
from itertools import groupby

from domain.care.claims.queries import Row
from domain.care.claims.rules import LineState
from domain.care.claims.tables import Claim
from domain.care.settlements.tables import SettlementItem
from domain.core.money import to_yuan
from domain.files.exports import Cell, Table, tables_workbook

_AMOUNTS = ("服务费用", "纳入报销", "申报金额")


def claim_workbook(claim: Claim, agency: str, rows: Sequence[Row]) -> bytes:
    """Withdrawn lines are left out, and the others keep their numbers."""
    rows = [row for row in rows if row.line.state is not LineState.WITHDRAWN]
    caption = f"（{agency} {claim.month:%Y-%m} {claim.policy_name} {claim.number}）"
    people: list[list[Cell]] = []
    for (_, name, number), group in groupby(rows, _person):
        own = list(group)
        people.append([name, number, len({row.item.order_id for row in own}), *_sums([row.item for row in own])])
    people.append(["合计", None, len({row.item.order_id for row in rows}), *_sums([row.item for row in rows])])
    headings = ("序号", "姓名", "参保号", "护理等级", "服务日期", "工单号", "护理员", "项目编码", "服务项目")
    items: list[list[Cell]] = [
        [
            *(line.ordinal, settlement.patient_name, line.insured_number, item.grade, item.served_on),
            *(item.order_number, item.staff_name, item.item_code, item.item_name),
            *_sums([item]),
            *(line.state, line.reason),
        ]
        for line, item, settlement in rows
    ]
    return tables_workbook(
        [
            Table(f"申报汇总{caption}", ("姓名", "参保号", "服务次数", *_AMOUNTS), people),
            Table(f"申报明细{caption}", (*headings, *_AMOUNTS, "状态", "拒付原因"), items),
        ]
    )


def _person(row: Row) -> tuple[object, str, str]:
    return row.item.patient_id, row.settlement.patient_name, row.line.insured_number


def _sums(items: Sequence[SettlementItem]) -> list[Cell]:
    amounts = ("amount_fen", "counted_fen", "insurance_fen")
    return [to_yuan(sum(getattr(item, amount) for item in items)) for amount in amounts]
