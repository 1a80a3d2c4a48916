"""Entry forms, and the checks that every system makes on what is typed into them."""

import csv
import io
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from typing import Literal

from sandbox.books import Books
from sandbox.records import Column, Content, DocumentKind, Line, SystemName

# What was typed, by field name. An uploaded file is there as hexadecimal.
Entry = Mapping[str, str]

_PASTED: tuple[Column, ...] = ("code", "name", "spec", "unit", "quantity", "unit_price", "amount", "source")


class Invalid(Exception):
    """Shown above the form; nothing is saved."""


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    type: Literal["text", "date", "money", "lines", "file"] = "text"
    required: bool = True

    def check(self, value: str) -> None:
        if not value:
            if self.required:
                raise Invalid(f"请{'选择' if self.type == 'file' else '填写'}{self.label}")
        elif self.type == "money":
            _number(value, 2, self.label)
        elif self.type == "date":
            _date(value, self.label)
        elif self.type == "text" and len(value) > 200:
            raise Invalid(f"{self.label}不能超过 200 个字符")


@dataclass(frozen=True)
class Form:
    """A kind of document. `accept` turns a checked entry into its content, or raises `Invalid`."""

    kind: DocumentKind
    title: str
    prefix: str
    fields: tuple[Field, ...]
    accept: Callable[[Books, Entry], Content]
    lines_from: DocumentKind | None = None
    amendable: bool = False


@dataclass(frozen=True)
class System:
    name: SystemName
    title: str
    colour: str
    forms: tuple[Form, ...]
    # Its other pages: their titles, by path.
    pages: Mapping[str, str]
    # Covers the first entry form of each session, until it is closed.
    notice: str = ""


REFERENCE = Field("reference", "外部参考号", required=False)
CONTRACT_NO = Field("contract_no", "合同编号")
SUPPLIER = (Field("supplier_code", "供应商编码"), Field("supplier_name", "供应商"))
PLANNER = Field("planner_name", "计划员", required=False)
TERMS = (
    Field("settlement", "结算方式"),
    Field("payment_mode", "承付模式"),
    Field("payment_n", "承付参数", required=False),
    Field("payment_unit", "承付参数单位", required=False),
)
VALIDITY = (Field("valid_from", "生效日期", "date"), Field("valid_to", "失效日期", "date"))
TOTAL = Field("total_amount", "总金额", "money")
LINES = Field("lines", "货品明细", "lines")


def content_of(entry: Entry, status: str, lines: list[Line] | None = None) -> Content:
    """The total is the sum of the lines where the form has lines, and as typed where it has none."""
    if "valid_from" in entry and entry["valid_from"] > entry["valid_to"]:
        raise Invalid("失效日期不能早于生效日期")
    fields = {name: value for name, value in entry.items() if name not in {*Content.model_fields, REFERENCE.name}}
    return Content(
        contract_no=entry["contract_no"],
        supplier_name=entry["supplier_name"],
        total_amount=Decimal(entry["total_amount"]) if lines is None else total_of(lines),
        status=status,
        source_no=entry.get("source_no", ""),
        fields=fields,
        lines=lines or [],
    )


def total_of(lines: list[Line]) -> Decimal:
    return sum((line.amount for line in lines), Decimal())


def read_lines(pasted: str) -> list[Line]:
    """Rows as a spreadsheet copies them, separated by tabs."""
    try:
        rows = [[cell.strip() for cell in row] for row in csv.reader(io.StringIO(pasted, newline=""), "excel-tab")]
    except csv.Error:
        raise Invalid("货品明细的格式不正确") from None
    lines = []
    for number, row in enumerate(filter(any, rows), 1):
        if len(row) not in (len(_PASTED) - 1, len(_PASTED)):
            raise Invalid(f"第 {number} 行应有货品编码、品名、规格、单位、数量、单价、金额 7 列，其后可加货源")
        try:
            lines.append(line_of(dict(zip(_PASTED, row, strict=False))))
        except Invalid as invalid:
            raise Invalid(f"第 {number} 行的{invalid}") from None
    if not lines:
        raise Invalid("请填写货品明细")
    return lines


def line_of(cells: Mapping[Column, str]) -> Line:
    """Without a column for the amount, it is worked out."""
    if not cells["code"]:
        raise Invalid("货品编码不能为空")
    quantity, price = _number(cells["quantity"], 4, "数量"), _number(cells["unit_price"], 4, "单价")
    if not quantity:
        raise Invalid("数量必须大于 0")
    amount = (quantity * price).quantize(Decimal("0.01"), ROUND_HALF_UP)
    if "amount" in cells and _number(cells["amount"], 2, "金额") != amount:
        raise Invalid("金额不等于数量乘以单价")
    return Line(
        code=cells["code"],
        name=cells.get("name", ""),
        spec=cells.get("spec", ""),
        unit=cells.get("unit", ""),
        quantity=quantity,
        unit_price=price,
        amount=amount,
        source=cells.get("source", ""),
    )


def _number(text: str, places: int, label: str) -> Decimal:
    if not re.fullmatch(rf"[0-9]{{1,12}}(\.[0-9]{{1,{places}}}0{{0,8}})?", text):
        raise Invalid(f"{label}应为不小于 0 的数字，最多 {places} 位小数")
    return Decimal(text)


def _date(text: str, label: str) -> None:
    try:
        valid = date.fromisoformat(text).isoformat() == text
    except ValueError:
        valid = False
    if not valid:
        raise Invalid(f"{label}应为有效日期，格式为 YYYY-MM-DD")
