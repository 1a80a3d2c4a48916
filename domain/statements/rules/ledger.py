"""A table's rows, one for each line of a document, as documents."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import partial
from itertools import islice
from typing import TypeVar
from zoneinfo import ZoneInfo

from domain.core.money import line_fen, to_fen
from domain.statements.rules import cells
from domain.statements.rules.columns import Header
from domain.statements.rules.documents import Document, DocumentType, Filed, Goods, Key, Ledger, Reference
from domain.statements.rules.faults import MOST_FAULTS, BadLedger, Cause, Fault

T = TypeVar("T")

MOST_ROWS = 1_000_000

_SUMMARY = re.compile(r"(本页|本期|本月)?(合计|小计|总计)|(grand|sub)?total$|制表|制单|审核|打印|导出")
_SIGNED = (DocumentType.OPENING, DocumentType.SALE, DocumentType.RETURN)


@dataclass(frozen=True, slots=True)
class _Line:
    row: int
    at: datetime
    goods: Goods
    waived: int
    refers_to: str
    due_date: date | None
    subtype: str


def ledger_of(header: Header, rows: Iterable[Sequence[str]], zone: ZoneInfo, *, decimal_commas: bool = False) -> Ledger:
    """Raises `BadLedger` with every bad row, up to a limit. `decimal_commas`: 1,234 could mean 1.234 in this file."""
    reader = _Rows(header, zone, decimal_commas)
    faults: list[Fault] = []
    for row, values in islice(enumerate(rows, 1), header.row, None):
        try:
            reader.add(row, values)
        except BadLedger as bad:
            faults.extend(replace(fault, row=row) for fault in bad.faults)
        if len(faults) >= MOST_FAULTS:
            break
    if faults or not reader.lines:
        raise BadLedger(faults or [Fault(Cause.NO_ROWS)])
    return Ledger(reader.customers, [_document(*whose, lines) for whose, lines in reader.lines.items()])


class _Rows:
    def __init__(self, header: Header, zone: ZoneInfo, decimal_commas: bool) -> None:
        self.customers: dict[str, str] = {}
        self.lines: defaultdict[tuple[str, Key], list[_Line]] = defaultdict(list)
        self._header = header
        self._positions = header.positions()
        self._zone = zone
        self._number = partial(cells.number, comma_may_be_point=decimal_commas)
        self._moment = partial(cells.moment, zone=zone)
        self._values: dict[str, str] = {}
        # The sign of each return's first line that has one.
        self._negative: dict[tuple[str, Key], bool] = {}

    def add(self, row: int, values: Sequence[str]) -> None:
        self._values = {name: values[at].strip() for name, at in self._positions.items() if at < len(values)}
        if not any(self._values.values()) or values == self._header.cells or self._is_summary(values):
            return
        if "".join(values[len(self._header.cells) :]).strip():
            raise BadLedger.because(Cause.EXTRA_CELLS)
        customer, type = self._need("customer", cells.code), self._need("type", cells.document_type)
        unnumbered = type is DocumentType.OPENING and not self._values.get("document")
        whose = customer, Key(type, type.label if unnumbered else self._need("document", cells.code))
        line = self._line(row, type)
        if earlier := self.lines[whose]:
            self._compare(line, earlier[0])
        if type is DocumentType.RETURN and line.goods.amount:
            negative = line.goods.amount < 0
            if self._negative.setdefault(whose, negative) != negative:
                raise BadLedger.because(Cause.MIXED_SIGNS, whose[1].number)
        self.lines[whose].append(line)
        self.customers[customer] = self._get("customer_name", cells.text) or self.customers.get(customer, "")

    def _is_summary(self, values: Sequence[str]) -> bool:
        """A total or a signature under the table. A row with both a date and a type is never one."""
        is_document = self._values.get("date") and self._values.get("type")
        return not is_document and any(_SUMMARY.match(cells.word(value)) for value in values)

    def _line(self, row: int, type: DocumentType) -> _Line:
        quantity, price, written, discount = (
            self._get(name, self._number) for name in ("quantity", "price", "amount", "discount")
        )
        waived = to_fen(discount) if discount else 0
        if written is not None:
            amount = to_fen(written)
        elif quantity is not None and price is not None:
            if abs(quantity * price) >= cells.NUMBER_LIMIT:
                raise self._bad("amount", Cause.HUGE_NUMBER)
            amount = line_fen(quantity, price)
        elif type is DocumentType.RECEIPT_CANCEL or waived:
            amount = 0
        else:
            raise BadLedger.because(Cause.NO_AMOUNT)
        if waived < 0 or (amount < 0 and type not in _SIGNED):
            raise self._bad("discount" if waived < 0 else "amount", Cause.NEGATIVE)
        if waived and type not in (DocumentType.RECEIPT, DocumentType.RECEIPT_CANCEL):
            raise self._bad("discount", Cause.STRAY_WAIVER)
        item, category = (self._get(name, cells.text) or "" for name in ("item", "category"))
        due = self._get("due_date", self._moment)
        return _Line(
            row=row,
            at=self._need("date", self._moment),
            goods=Goods(item, category, quantity, price, amount),
            waived=waived,
            refers_to=self._get("refers_to", cells.code) or "",
            due_date=due.astimezone(self._zone).date() if due else None,
            subtype=(self._get("subtype", cells.subtype) or "") if type is DocumentType.SALE else "",
        )

    def _compare(self, line: _Line, first: _Line) -> None:
        """A document's lines may be entered minutes apart, but not on different days."""
        if line.at != first.at and line.at.astimezone(self._zone).date() != first.at.astimezone(self._zone).date():
            raise self._bad("date", Cause.DISAGREES, first.row)
        for name in ("due_date", "subtype"):
            if getattr(line, name) and getattr(line, name) != getattr(first, name):
                raise self._bad(name, Cause.DISAGREES, first.row)

    def _get(self, name: str, read: Callable[[str], T]) -> T | None:
        try:
            return read(cell) if (cell := self._values.get(name)) else None
        except BadLedger as bad:
            raise self._bad(name, bad.faults[0].cause, *bad.faults[0].facts) from None

    def _need(self, name: str, read: Callable[[str], T]) -> T:
        if not (value := self._get(name, read)):
            raise self._bad(name, Cause.EMPTY)
        return value

    def _bad(self, name: str, cause: Cause, *facts: object) -> BadLedger:
        column = self._header.cells[self._positions[name]].strip() if name in self._positions else None
        return BadLedger.because(cause, *facts, column=column)


def _document(customer: str, key: Key, lines: Sequence[_Line]) -> Filed:
    goods = [_unsigned(line.goods) if key.type is DocumentType.RETURN else line.goods for line in lines]
    meant: dict[str, Reference] = {}
    for line, each in zip(lines, goods, strict=True):
        if line.refers_to:
            so_far = meant.get(line.refers_to, Reference(line.refers_to, 0, 0))
            meant[line.refers_to] = Reference(line.refers_to, so_far.amount + each.amount, so_far.waived + line.waived)
    document = Document(
        *key,
        at=min(line.at for line in lines),
        amount=sum(each.amount for each in goods),
        waived=sum(line.waived for line in lines),
        references=tuple(meant[number] for number in sorted(meant)),
    )
    # A lone amount says nothing that the document does not.
    if not any(each.item or each.quantity for each in goods):
        goods = []
    first = lines[0]
    content = (
        *(document.at.isoformat(), document.amount, document.waived, str(first.due_date), first.subtype),
        [(each.number, each.amount, each.waived) for each in document.references],
        sorted(map(_spelt, goods)),
    )
    digest = hashlib.sha256(repr(content).encode()).hexdigest()
    return Filed(customer, document, tuple(goods), first.due_date, first.subtype, first.row, digest)


def _unsigned(goods: Goods) -> Goods:
    quantity, price = (value and abs(value) for value in (goods.quantity, goods.price))
    return Goods(goods.item, goods.category, quantity, price, abs(goods.amount))


def _spelt(goods: Goods) -> tuple[str, ...]:
    numbers = ("" if value is None else str(value.normalize()) for value in (goods.quantity, goods.price))
    return goods.item, goods.category, *numbers, str(goods.amount)
