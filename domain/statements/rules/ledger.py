"""A table's rows, one for each line of a document, as documents."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime
from decimal import Decimal
from functools import partial
from itertools import groupby, islice
from typing import NamedTuple
from zoneinfo import ZoneInfo

from domain.core.faults import Fault
from domain.core.money import line_fen, to_fen
from domain.files.tabular import cells
from domain.files.tabular.columns import is_summary
from domain.files.tabular.faults import MOST_FAULTS, BadTable, Misread
from domain.files.tabular.rows import Row, Table, fault_at, read_rows
from domain.statements.rules import spellings
from domain.statements.rules.columns import lists_openings
from domain.statements.rules.documents import Document, DocumentType, Filed, Goods, Reference
from domain.statements.rules.faults import Cause

MOST_ROWS = 1_000_000
MOST_LINES = 50_000

_NAMING = ("customer", "document", "date", "type")
_SUBTOTALS = ("小计", "合计")
_SIGNED = (DocumentType.OPENING, DocumentType.SALE, DocumentType.RETURN)


class Line(NamedTuple):
    # The document's number, customer and type.
    whose: tuple[str, str, str]
    row: int
    at: datetime
    item: str
    category: str
    quantity: Decimal | None
    price: Decimal | None
    amount: int
    waived: int
    refers_to: str
    due_date: date | None
    subtype: str


class Reading:
    """One pass over a table. It holds one document at a time."""

    def __init__(self, table: Table, zone: ZoneInfo) -> None:
        # By code, once the documents have been read. A name may be empty.
        self.customers: dict[str, str] = {}
        self._table = table
        self._zone = zone
        self._openings = lists_openings(table.header.positions().keys())
        self._number = partial(cells.number, comma_may_be_point=table.decimal_commas)
        self._moment = partial(cells.moment, zone=zone)

    def documents(self, sort: Callable[[Iterable[Line]], Iterable[Line]] = sorted) -> Iterator[Filed]:
        """In the order of their numbers. Ends by raising `BadTable` if any row is bad.

        A document's lines may be anywhere in the table; `sort` brings them together.
        """
        faults: list[Fault] = []
        for _, together in groupby(sort(read_rows(self._table, self._line, faults)), lambda line: line.whose):
            lines = list(islice(together, MOST_LINES + 1))
            faults += islice(self._disagreements(lines), MOST_FAULTS)
            if len(faults) >= MOST_FAULTS:
                break
            if not faults:
                yield _document([line for line in lines if not _is_subtotal(line)] or lines)
        if faults or not self.customers:
            raise BadTable(sorted(faults, key=lambda fault: fault.row or 0) or [Fault(Misread.NO_ROWS)])

    def _line(self, row: Row) -> Line | None:
        if self._is_summary(row):
            return None
        customer = row.need("customer", cells.code)
        type = DocumentType.OPENING if self._openings else row.need("type", spellings.document_type)
        unnumbered = type is DocumentType.OPENING and not row.values.get("document")
        number = type.label if unnumbered else row.need("document", cells.code)
        quantity, price = row.get("quantity", self._number), row.get("price", self._number)
        amount, waived = self._amounts(row, type, quantity, price)
        due = row.get("due_date", self._moment)
        self.customers[customer] = row.get("customer_name", cells.text) or self.customers.get(customer, "")
        return Line(
            whose=(number, customer, type.value),
            row=row.number,
            at=row.need("date", self._moment),
            item=row.get("item", cells.text) or "",
            category=row.get("category", cells.text) or "",
            quantity=quantity,
            price=price,
            amount=amount,
            waived=waived,
            refers_to=row.get("refers_to", cells.code) or "",
            due_date=due.astimezone(self._zone).date() if due else None,
            subtype=(row.get("subtype", spellings.subtype) or "") if type is DocumentType.SALE else "",
        )

    def _is_summary(self, row: Row) -> bool:
        """A row that says whose document it is and when is never skipped, whatever its goods or remarks are called."""
        if row.values.get("date") and (self._openings or row.values.get("type")):
            return False
        named = [cell for name in _NAMING if (cell := row.values.get(name)) and not is_summary(cell)]
        return len(named) < len(_NAMING) - 1 and any(map(is_summary, row.cells))

    def _amounts(
        self, row: Row, type: DocumentType, quantity: Decimal | None, price: Decimal | None
    ) -> tuple[int, int]:
        written = row.get("opening" if self._openings else "amount", self._number)
        waived = to_fen(row.get("discount", self._number) or Decimal(0))
        if written is not None:
            amount = to_fen(written)
        elif quantity is not None and price is not None:
            if abs(quantity * price) >= cells.NUMBER_LIMIT:
                raise row.bad("amount", Misread.HUGE_NUMBER)
            amount = line_fen(quantity, price)
        elif type is DocumentType.RECEIPT_CANCEL or waived:
            amount = 0
        else:
            raise row.bad("opening", Misread.EMPTY) if self._openings else BadTable.because(Cause.NO_AMOUNT)
        if waived < 0 or (amount < 0 and type not in _SIGNED):
            raise row.bad("discount" if waived < 0 else "amount", Cause.NEGATIVE)
        if waived and type not in (DocumentType.RECEIPT, DocumentType.RECEIPT_CANCEL):
            raise row.bad("discount", Cause.STRAY_WAIVER)
        return amount, waived

    def _disagreements(self, lines: Sequence[Line]) -> Iterator[Fault]:
        first, header = lines[0], self._table.header
        number, customer, type = first.whose
        if len(lines) > MOST_LINES:
            yield Fault(Cause.TOO_MANY_LINES, (number, MOST_LINES), first.row)
        details = [line.amount for line in lines if not _is_subtotal(line)]
        for line in filter(_is_subtotal, lines):
            if len(lines) > 1 and line.amount != sum(details):
                yield Fault(Cause.BAD_SUBTOTAL, (number,), line.row)
        negative = next((line.amount < 0 for line in lines if line.amount), False)
        # Each may be given on any one line, or on all.
        telling = {
            name: next((line for line in lines if getattr(line, name)), first) for name in ("due_date", "subtype")
        }
        for line in lines[1:]:
            if self._openings:
                yield Fault(Cause.LISTED_TWICE, (customer, first.row), line.row)
            # A document's lines may be entered minutes apart, but not on different days.
            elif line.at != first.at and self._day(line) != self._day(first):
                yield fault_at(header, line.row, "date", Cause.DISAGREES, first.row)
            elif type == DocumentType.RETURN and line.amount and (line.amount < 0) != negative:
                yield Fault(Cause.MIXED_SIGNS, (number,), line.row)
            for name, told in telling.items():
                if getattr(line, name) and getattr(line, name) != getattr(told, name):
                    yield fault_at(header, line.row, name, Cause.DISAGREES, told.row)

    def _day(self, line: Line) -> date:
        return line.at.astimezone(self._zone).date()


def _is_subtotal(line: Line) -> bool:
    """Under a merged or repeated heading, a document's total looks like one more of its lines."""
    return line.item.replace(" ", "") in _SUBTOTALS


def _document(lines: Sequence[Line]) -> Filed:
    number, customer, type = lines[0].whose
    goods = [Goods(line.item, line.category, line.quantity, line.price, line.amount) for line in lines]
    if type == DocumentType.RETURN:
        goods = [_unsigned(each) for each in goods]
    meant: dict[str, Reference] = {}
    for line, each in zip(lines, goods, strict=True):
        if line.refers_to:
            so_far = meant.get(line.refers_to, Reference(line.refers_to, 0, 0))
            meant[line.refers_to] = Reference(line.refers_to, so_far.amount + each.amount, so_far.waived + line.waived)
    subtype = max(line.subtype for line in lines)
    document = Document(
        DocumentType(type),
        number,
        at=min(line.at for line in lines),
        amount=sum(each.amount for each in goods),
        waived=sum(line.waived for line in lines),
        references=tuple(meant[named] for named in sorted(meant)),
        subtype=subtype,
    )
    # A lone amount says nothing that the document does not.
    if not any(each.item or each.quantity for each in goods):
        goods = []
    due_date = next((line.due_date for line in lines if line.due_date), None)
    content = (
        *(document.at.isoformat(), document.amount, document.waived, str(due_date), subtype),
        [(each.number, each.amount, each.waived) for each in document.references],
        sorted(map(_spelt, goods)),
    )
    digest = hashlib.sha256(repr(content).encode()).hexdigest()
    return Filed(customer, document, tuple(goods), due_date, lines[0].row, digest)


def _unsigned(goods: Goods) -> Goods:
    quantity, price = (value and abs(value) for value in (goods.quantity, goods.price))
    return Goods(goods.item, goods.category, quantity, price, abs(goods.amount))


def _spelt(goods: Goods) -> tuple[str, ...]:
    numbers = ("" if value is None else str(value.normalize()) for value in (goods.quantity, goods.price))
    return goods.item, goods.category, *numbers, str(goods.amount)
