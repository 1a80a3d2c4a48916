"""A CSV or Excel file as rows of text."""

import csv
import io
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, auto
from typing import TypeVar, TypeVarTuple

import charset_normalizer
from anyio import BrokenWorkerProcess, to_process
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from domain.files.rules import MEGABYTE

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

MOST_UNPACKED_MEGABYTES = 600

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


class Flaw(Enum):
    UNREADABLE = auto()
    TOO_LARGE = auto()
    TOO_MANY_ROWS = auto()
    BROKEN_QUOTE = auto()


class BadSheet(Exception):
    def __init__(self, flaw: Flaw, row: int | None = None) -> None:
        super().__init__(flaw, row)
        self.flaw = flaw
        self.row = row


@dataclass(frozen=True)
class WorkbookSheet:
    name: str
    rows: list[list[str]]
    # The corners of each merged range, as (row, column) from 0.
    merged: Sequence[tuple[tuple[int, int], tuple[int, int]]]

    def fill_merged(self, header_row: int, columns: Iterable[int]) -> None:
        """Repeat, in these columns under the header, what is merged down several rows."""
        wanted = set(columns)
        for (top, left), (bottom, _) in self.merged:
            if left in wanted and top >= header_row:
                for row in self.rows[top + 1 : bottom + 1]:
                    row[left] = self.rows[top][left]


@dataclass(frozen=True)
class TextSheet:
    text: str
    separator: str

    def __iter__(self) -> Iterator[list[str]]:
        row = 1
        try:
            lines = io.StringIO(self.text)
            for record in csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True):
                yield record
                row += 1
        except csv.Error:
            raise BadSheet(Flaw.BROKEN_QUOTE, row) from None

    @property
    def top(self) -> Iterator[list[str]]:
        """The first rows, read leniently, in which to look for a header."""
        return csv.reader(self.text[:50_000].split("\n"), delimiter=self.separator, skipinitialspace=True)


async def apart(read: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """In another process: a large file takes seconds, and a hostile workbook can exhaust its reader's memory."""
    try:
        return await to_process.run_sync(read, *arguments, cancellable=True)
    except BrokenWorkerProcess:
        raise BadSheet(Flaw.UNREADABLE) from None


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, _OLD_EXCEL))


def text_sheets(content: bytes, most_rows: int) -> list[TextSheet]:
    """The text under each usual separator. The caller takes the one in which it finds its header."""
    decoded = charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "gb18030", "utf_16"], threshold=1).best()
    if decoded is None:
        raise BadSheet(Flaw.UNREADABLE)
    text = io.StringIO(str(decoded), newline=None).read()
    if text.count("\n") > most_rows:
        raise BadSheet(Flaw.TOO_MANY_ROWS)
    return [TextSheet(text, separator) for separator in ",\t;|"]


def workbook_sheets(content: bytes, most_rows: int) -> list[WorkbookSheet]:
    """The visible ones, of which there is at least one."""
    try:
        if content.startswith(_ZIP):
            unpacked = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist())
            if unpacked > MOST_UNPACKED_MEGABYTES * MEGABYTE:
                raise BadSheet(Flaw.TOO_LARGE)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [
            _cells(workbook.get_sheet_by_name(about.name), most_rows)
            for about in workbook.sheets_metadata
            if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
        ]
    except (CalamineError, zipfile.BadZipFile):
        raise BadSheet(Flaw.UNREADABLE) from None
    if not sheets:
        raise BadSheet(Flaw.UNREADABLE)
    return sheets


def _cells(sheet: CalamineSheet, most_rows: int) -> WorkbookSheet:
    if sheet.height > most_rows:
        raise BadSheet(Flaw.TOO_MANY_ROWS)
    rows = [[_as_text(value) for value in row] for row in sheet.to_python(skip_empty_area=False)]
    return WorkbookSheet(sheet.name, rows, sheet.merged_cell_ranges or ())


def _as_text(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    # Excel keeps 15 digits. A longer whole number has lost its end, which the exponent gives away.
    shown = f"{value:.15g}"
    return shown if "e+" in shown else f"{Decimal(shown):f}"
