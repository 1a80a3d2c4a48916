"""A table's columns as people see them, and a sheet's rows as the table's."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from typing import Any, get_args

from domain.core.errors import Invalid
from domain.core.validation import parse
from domain.core.values import Labelled
from domain.procurement.mapping.rules.rows import OFFERED, SHAPES, Row, Table
from domain.procurement.rules.naming import fold
from domain.procurement.rules.terms import Unit

HEADER_WITHIN_ROWS = 30
MOST_FAULTS = 50

_NOTHING = {"", "-", "—", "/", "N/A", "NULL"}
_OTHER_SPELLINGS = {Unit.DAY: ["自然日", "日"], Unit.WORKDAY: ["工作日"], Unit.DAY_OF_MONTH: ["号"]}
_CODES = ("code", "supplierCode", "platform", "n")


@dataclass(frozen=True)
class Column:
    name: str
    heading: str
    other_headings: Sequence[str]
    hint: str | None
    required: bool
    # Labels by code, if the column holds one of a list.
    options: Mapping[str, str]

    def shown(self, cells: Mapping[str, Any] | None) -> str:
        value = (cells or {}).get(self.name)
        return "" if value is None else self.options.get(value, str(value))

    def value_of(self, cell: str) -> str | None:
        # Text that was copied from a web page brings zero-width marks with it.
        text = " ".join(re.sub("[\u200b-\u200f\u2060\ufeff]", "", cell).split())
        if fold(text) in _NOTHING:
            return None
        if re.search(r"[\x00-\x1f\x7f]", text):
            raise ValueError("含有看不见的字符")
        if self.options:
            return self._member(text)
        if self.name in _CODES and re.fullmatch(r"\d([.,]\d+)?E\+\d+", fold(text)):
            raise ValueError(f"“{text}”已被表格软件改成科学计数法，请把这列设为文本")
        return unicodedata.normalize("NFKC", text) if self.name in _CODES else text

    def _member(self, text: str) -> str:
        for code, label in self.options.items():
            if fold(text) in map(fold, (code, label, *_OTHER_SPELLINGS.get(code, ()))):  # type: ignore[call-overload]
                return code
        raise ValueError(f"“{text[:40]}”不是可选的值：{'、'.join(self.options.values())}")


@cache
def columns_of(table: Table) -> list[Column]:
    return [
        Column(
            name=about.alias or name,
            heading=about.title or name,
            other_headings=about.examples or (),
            hint=about.description,
            required=about.is_required(),
            options={member.value: member.label for member in _members(about.annotation)},
        )
        for name, about in SHAPES[table].model_fields.items()
    ]


def _members(annotation: Any) -> list[Labelled]:
    if isinstance(annotation, type) and issubclass(annotation, Labelled):
        return OFFERED.get(annotation) or list(annotation)
    return [member for part in get_args(annotation) for member in _members(part)]


@dataclass(frozen=True)
class Header:
    table: Table
    row: int
    cells: Sequence[str]

    def places(self, column: Column) -> list[int]:
        """Another heading counts only where the column's own is absent."""
        words = [_word(cell) for cell in self.cells]
        for headings in ((column.heading, column.name), column.other_headings):
            if found := [at for at, word in enumerate(words) if word in map(_word, headings)]:
                return found
        return []

    @property
    def missing(self) -> list[str]:
        return [column.heading for column in columns_of(self.table) if column.required and not self.places(column)]

    @property
    def misfit(self) -> tuple[int, int]:
        return len(self.missing), sum(not self.places(column) for column in columns_of(self.table))


def _word(heading: str) -> str:
    return re.sub(r"\((必填|选填|可选)\)|[_*:-]", "", fold(heading))


def likeliest_header(table: Table, rows: Iterable[Sequence[str]]) -> Header:
    candidates = (Header(table, row, cells) for row, cells in enumerate(islice(rows, HEADER_WITHIN_ROWS), 1))
    return min(candidates, key=lambda header: header.misfit, default=Header(table, 0, ()))


@dataclass
class Sheet:
    """What a file holds. With any fault, none of it may be imported."""

    rows: list[Row] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    # Headings that are not the table's.
    ignored: list[str] = field(default_factory=list)


def sheet_of(header: Header, records: Iterable[Sequence[str]]) -> Sheet:
    if header.missing:
        return Sheet(faults=[f"找不到表头，缺少这些列：{'、'.join(header.missing)}"])
    found = [(column, places) for column in columns_of(header.table) if (places := header.places(column))]
    if twice := [column.heading for column, places in found if len(places) > 1]:
        return Sheet(faults=[f"第 {header.row} 行：有两列都是“{twice[0]}”，请只保留一列"])
    columns = {places[0]: column for column, places in found}
    sheet = Sheet(ignored=[cell.strip() for at, cell in enumerate(header.cells) if at not in columns and cell.strip()])
    seen: dict[str, tuple[int, Row]] = {}
    for number, cells in islice(enumerate(records, 1), header.row, None):
        if not "".join(cells).strip() or list(cells) == list(header.cells):
            continue
        try:
            row = _row(header, columns, cells)
        except Invalid as invalid:
            sheet.faults.append(f"第 {number} 行{invalid.message}")
        else:
            first, earlier = seen.setdefault(row.key, (number, row))
            if earlier != row:
                sheet.faults.append(f"第 {number} 行：与第 {first} 行是同一项，内容却不同")
        if len(sheet.faults) >= MOST_FAULTS:
            break
    sheet.rows = [row for _, row in seen.values()]
    if not sheet.rows and not sheet.faults:
        sheet.faults.append("表头下面没有数据")
    return sheet


def _row(header: Header, columns: Mapping[int, Column], cells: Sequence[str]) -> Row:
    if "".join(cells[len(header.cells) :]).strip():
        raise Invalid("：比表头多出几格，内容里可能有未加引号的分隔符")
    values = {}
    for at, column in columns.items():
        try:
            values[column.name] = column.value_of(cells[at] if at < len(cells) else "")
        except ValueError as error:
            raise Invalid(f"“{column.heading}”：{error}") from None
    try:
        return parse(SHAPES[header.table], values)
    except Invalid as invalid:
        name, message = invalid.problems[0]
        heading = "".join(f"“{column.heading}”" for column in columns.values() if column.name == name)
        raise Invalid(f"{heading}：{message}") from None
