"""A contract's fields, and what must hold between them before any bot sees them."""

import hashlib
import unicodedata
from datetime import date
from decimal import Decimal
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, Field, PlainSerializer, StringConstraints

from domain.core.errors import Invalid, Problem
from domain.core.money import grouped, line_fen, to_fen
from domain.core.validation import parse
from domain.core.values import Input, Labelled, Name, Shape
from domain.procurement.rules.terms import Mode, Unit, term_of

_PLAIN = PlainSerializer(lambda number: f"{number:f}", return_type=str, when_used="json")
# 0E-999999999 has no decimal places that count, but would be written out in full.
_SHORT = AfterValidator(lambda number: number if int(number.as_tuple().exponent) >= -4 else round(number, 4))
Figure = Annotated[Decimal, Field(ge=0, max_digits=16, decimal_places=4), _SHORT, _PLAIN]
Amount = Annotated[Decimal, Field(ge=0, max_digits=14, decimal_places=2), _SHORT, _PLAIN]
Clause = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
Code = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=64)]


class ContractType(Labelled):
    BATCH = "BATCH", "批次合同"
    ANNUAL = "ANNUAL", "年度协议"


class UnmappedItem(Input):
    name: Name
    spec: Name | None = None
    unit: Name | None = None
    maker: Name | None = None
    quantity: Figure = Field(gt=0)
    unit_price: Figure
    amount: Amount
    goods_code: Code | None = None
    supply_source: Code | None = None


class Unmapped(Input):
    """All that is printed on a contract, and as many of its codes as are known."""

    contract_type: ContractType
    contract_no: Name
    supplier_name: Name
    supplier_code: Code | None = None
    planner_name: Name | None = None
    settlement_text: Clause
    settlement_code: Code | None = None
    payment_term_text: Clause
    payment_mode: Mode | None = None
    payment_n: int | None = None
    payment_unit: Unit | None = None
    payment_code: Code | None = None
    valid_from: date
    valid_to: date
    items: list[UnmappedItem] = Field(min_length=1, max_length=1000)
    total_amount: Amount

    @property
    def values(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True)


class Item(UnmappedItem):
    goods_code: Code


class Contract(Unmapped):
    supplier_code: Code
    settlement_code: Code
    payment_mode: Mode
    payment_code: Code
    items: list[Item] = Field(min_length=1, max_length=1000)  # type: ignore[assignment]

    @property
    def identity(self) -> str:
        """The same for the same contract, however it was typed and whichever job carries it."""
        return self._digest(self.supplier_code)

    @property
    def printed_identity(self) -> str:
        """The same for another scan of it, even if its supplier has been given another code since."""
        return self._digest(self.supplier_name)

    def _digest(self, supplier: str) -> str:
        facts = unicodedata.normalize("NFKC", f"{supplier}|{self.contract_no}|{self.contract_type}")
        return hashlib.sha256("".join(facts.upper().split()).encode()).hexdigest()


class Sighting(Shape):
    """What OCR read for one field or cell, and where: left, top, right and bottom as fractions of the page."""

    text: str | None = None
    page: int | None = None
    box: tuple[float, float, float, float] | None = None


class Draft(Shape):
    """The fields as read or typed, named as `Contract` is in JSON, and why a person must look at some."""

    values: dict[str, Any] = {}
    doubts: list[Problem] = []
    # Why nothing could be read.
    unread: str | None = None
    # By the paths that doubts use, such as `items[3].quantity`.
    sightings: dict[str, Sighting] = {}


C = TypeVar("C", bound=Unmapped)


def checked(shape: type[C], values: object, prefix: str = "") -> C:
    """The contract, if every field is there and the figures agree."""
    contract = parse(shape, values, prefix)
    problems = [
        Problem(f"items[{row}].amount", f"数量 × 单价 = {grouped(fen)}，与金额不符")
        for row, item in enumerate(contract.items)
        if (fen := line_fen(item.quantity, item.unit_price)) != to_fen(item.amount)
    ]
    if (total := sum(to_fen(item.amount) for item in contract.items)) != to_fen(contract.total_amount):
        problems.append(Problem("totalAmount", f"各行金额相加为 {grouped(total)}，与合计不符"))
    if contract.valid_to < contract.valid_from:
        problems.append(Problem("validTo", "结束日期早于开始日期"))
    if contract.payment_mode:
        try:
            term = term_of(contract.payment_mode, contract.payment_n, contract.payment_unit)
            contract.payment_n, contract.payment_unit = term.n, term.unit
        except ValueError as error:
            problems.append(Problem("paymentN", str(error)))
    if problems:
        named = [Problem(f"{prefix}.{field}".removeprefix("."), message) for field, message in problems]
        raise Invalid("合同的数字或日期前后不一致", named)
    return contract
