"""Finding a ledger's header, and its columns by name."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from domain.statements.rules.cells import word
from domain.statements.rules.faults import BadLedger, Cause

COLUMNS = {
    "customer": "客户编码",
    "customer_name": "客户名称",
    "document": "单据编号",
    "date": "日期",
    "type": "单据类型",
    "item": "商品",
    "quantity": "数量",
    "price": "单价",
    "amount": "金额",
    "discount": "优惠",
    "refers_to": "关联单据",
    "due_date": "到期日",
    "subtype": "业务类型",
    "category": "分类",
}
HEADER_WITHIN_ROWS = 30

_BY_WORD = {word(spelling): name for name, chinese in COLUMNS.items() for spelling in (name, chinese)}


@dataclass(frozen=True)
class Header:
    row: int
    cells: Sequence[str]

    @property
    def meanings(self) -> list[str | None]:
        return [_BY_WORD.get(re.sub(r"\((元|rmb|cny|¥)\)$", "", word(cell))) for cell in self.cells]

    @property
    def missing(self) -> list[str]:
        found = set(self.meanings)
        needed = ["customer", "document", "date", "type", *([] if {"quantity", "price"} <= found else ["amount"])]
        return [name for name in needed if name not in found]

    def positions(self) -> dict[str, int]:
        if self.missing:
            raise BadLedger.because(Cause.NO_HEADER, ", ".join(f"{COLUMNS[name]} {name}" for name in self.missing))
        positions: dict[str, int] = {}
        for position, name in enumerate(self.meanings):
            if name and positions.setdefault(name, position) != position:
                raise BadLedger.because(Cause.COLUMN_TWICE, row=self.row, column=self.cells[position])
        return positions


def likeliest_header(rows: Iterable[Sequence[str]]) -> Header:
    candidates = (Header(row, cells) for row, cells in enumerate(islice(rows, HEADER_WITHIN_ROWS), 1))
    return min(candidates, key=lambda header: len(header.missing), default=Header(0, ()))
