"""A contract's fields, and what must hold between them before any bot sees them."""

import hashlib
import re
import unicodedata
from datetime import date
from decimal import Decimal
from typing import Annotated, Any

from pydantic import AfterValidator, Field, PlainSerializer, StringConstraints

from domain.core.errors import Invalid, Problem
from domain.core.money import grouped, line_fen, to_fen
from domain.core.validation import parse
from domain.core.values import Input, Labelled, Name, Shape

_PLAIN = PlainSerializer(lambda number: f"{number:f}", return_type=str, when_used="json")
# 0E-999999999 has no decimal places that count, but would be written out in full.
_SHORT = AfterValidator(lambda number: number if int(number.as_tuple().exponent) >= -4 else round(number, 4))
Figure = Annotated[Decimal, Field(ge=0, max_digits=16, decimal_places=4), _SHORT, _PLAIN]
Amount = Annotated[Decimal, Field(ge=0, max_digits=14, decimal_places=2), _SHORT, _PLAIN]
Clause = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]


class ContractType(Labelled):
    BATCH = "BATCH", "批次合同"
    ANNUAL = "ANNUAL", "年度协议"


class Item(Input):
    name: Name
    spec: Name | None = None
    unit: Name | None = None
    quantity: Figure = Field(gt=0)
    unit_price: Figure
    amount: Amount


class Contract(Input):
    contract_type: ContractType
    contract_no: Name
    supplier_name: Name
    planner_name: Name | None = None
    settlement_text: Clause
    payment_term_text: Clause
    valid_from: date
    valid_to: date
    items: list[Item] = Field(min_length=1, max_length=1000)
    total_amount: Amount

    @property
    def identity(self) -> str:
        """The same for the same contract, however it was typed and whichever job carries it."""
        facts = unicodedata.normalize("NFKC", f"{self.supplier_name}|{self.contract_no}|{self.contract_type}")
        return hashlib.sha256("".join(facts.upper().split()).encode()).hexdigest()


class Draft(Shape):
    """The fields as read or typed, named as `Contract` is in JSON, and why a person must look at some."""

    values: dict[str, Any] = {}
    doubts: list[Problem] = []
    # Why nothing could be read.
    unread: str | None = None


def checked(values: object, prefix: str = "") -> Contract:
    """The contract, if every field is there and the figures agree."""
    contract = parse(Contract, values, prefix)
    problems = [
        Problem(f"items[{row}].amount", f"数量 × 单价 = {grouped(fen)}，与金额不符")
        for row, item in enumerate(contract.items)
        if (fen := line_fen(item.quantity, item.unit_price)) != to_fen(item.amount)
    ]
    if (total := sum(to_fen(item.amount) for item in contract.items)) != to_fen(contract.total_amount):
        problems.append(Problem("totalAmount", f"各行金额相加为 {grouped(total)}，与合计不符"))
    if contract.valid_to < contract.valid_from:
        problems.append(Problem("validTo", "结束日期早于开始日期"))
    if problems:
        named = [Problem(f"{prefix}.{field}".removeprefix("."), message) for field, message in problems]
        raise Invalid("合同的数字或日期前后不一致", named)
    return contract


def told_by_name(file_name: str) -> tuple[ContractType | None, str | None]:
    """The contract's type and its planner, from a name such as `日期_供应商_计划员_批次合同_01.pdf`."""
    parts = [part.strip() for part in re.split(r"[_＿.]", file_name)]
    named = [kind for kind in ContractType if kind.label in parts]
    # An attachment carries its contract's name too, and must not be ordered as if it were the contract.
    if len(named) != 1 or any(word in part for part in parts for word in ("附件", "补充")):
        return None, None
    return named[0], (parts[2] or None) if parts.index(named[0].label) == 3 else None
