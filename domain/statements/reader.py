"""A CSV or Excel file as a ledger."""

import csv
import io
import zipfile
from collections.abc import Iterator
from decimal import Decimal
from zoneinfo import ZoneInfo

import charset_normalizer
from anyio import BrokenWorkerProcess, to_process
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from domain.files.rules import MEGABYTE, POLICIES, Purpose
from domain.statements.rules.columns import HEADER_WITHIN_ROWS, likeliest_header
from domain.statements.rules.documents import Ledger
from domain.statements.rules.faults import BadLedger, Cause
from domain.statements.rules.ledger import MOST_ROWS, ledger_of

MOST_MEGABYTES = POLICIES[Purpose.LEDGER].megabytes
MOST_UNPACKED_MEGABYTES = 600

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


async def read_apart(content: bytes, zone: ZoneInfo) -> Ledger:
    """In another process: a large file takes seconds, and a hostile workbook can exhaust its reader's memory."""
    try:
        return await to_process.run_sync(read, content, zone, cancellable=True)
    except BrokenWorkerProcess:
        raise BadLedger.because(Cause.UNREADABLE) from None


def read(content: bytes, zone: ZoneInfo) -> Ledger:
    if len(content) > MOST_MEGABYTES * MEGABYTE:
        raise BadLedger.because(Cause.TOO_LARGE, f"{MOST_MEGABYTES} MB")
    if not content.startswith((_ZIP, _OLD_EXCEL)):
        return _read_text(content, zone)
    try:
        return _read_workbook(content, zone)
    except (CalamineError, zipfile.BadZipFile):
        raise BadLedger.because(Cause.UNREADABLE) from None


def _read_text(content: bytes, zone: ZoneInfo) -> Ledger:
    decoded = charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "gb18030", "utf_16"], threshold=1).best()
    if decoded is None:
        raise BadLedger.because(Cause.UNREADABLE)
    text = io.StringIO(str(decoded), newline=None).read()
    _ensure_rows(text.count("\n"))
    top = text[:50_000].split("\n")
    headers = {mark: likeliest_header(csv.reader(top, delimiter=mark, skipinitialspace=True)) for mark in ",\t;|"}
    separator = min(headers, key=lambda mark: len(headers[mark].missing))
    # Where Excel separates with semicolons, it writes a comma for the decimal point.
    return ledger_of(headers[separator], _records(text, separator), zone, decimal_commas=separator == ";")


def _records(text: str, separator: str) -> Iterator[list[str]]:
    row = 1
    try:
        for record in csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True):
            yield record
            row += 1
    except csv.Error:
        raise BadLedger.because(Cause.BROKEN_QUOTE, row=row) from None


def _read_workbook(content: bytes, zone: ZoneInfo) -> Ledger:
    if content.startswith(_ZIP):
        unpacked = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist())
        if unpacked > MOST_UNPACKED_MEGABYTES * MEGABYTE:
            raise BadLedger.because(Cause.TOO_LARGE, f"{MOST_UNPACKED_MEGABYTES} MB (XML)")
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    sheets = {
        about.name: _cells(workbook.get_sheet_by_name(about.name))
        for about in workbook.sheets_metadata
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
    }
    if not sheets:
        raise BadLedger.because(Cause.UNREADABLE)
    headers = {name: likeliest_header(rows) for name, rows in sheets.items()}
    if len(ledgers := [name for name, header in headers.items() if not header.missing]) > 1:
        raise BadLedger.because(Cause.SEVERAL_SHEETS, ", ".join(ledgers))
    name = min(headers, key=lambda name: len(headers[name].missing))
    return ledger_of(headers[name], sheets[name], zone)


def _cells(sheet: CalamineSheet) -> list[list[str]]:
    _ensure_rows(sheet.height)
    rows = [[_as_text(value) for value in row] for row in sheet.to_python(skip_empty_area=False)]
    header = likeliest_header(rows)
    # A document's heading is often merged down its lines. A merged amount must still count once.
    headings = {at for at, name in enumerate(header.meanings) if name not in ("amount", "discount", "quantity")}
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        if left in headings and top >= header.row:
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows


def _as_text(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    # Excel keeps 15 digits. A longer whole number has lost its end, which the exponent gives away.
    shown = f"{value:.15g}"
    return shown if "e+" in shown else f"{Decimal(shown):f}"


def _ensure_rows(rows: int) -> None:
    if rows > MOST_ROWS + HEADER_WITHIN_ROWS:
        raise BadLedger.because(Cause.TOO_MANY_ROWS, MOST_ROWS)
