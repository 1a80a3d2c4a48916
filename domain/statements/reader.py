"""A CSV or Excel file as a ledger."""

from collections.abc import Iterator
from contextlib import contextmanager
from zoneinfo import ZoneInfo

from domain.files import sheets
from domain.files.rules import MEGABYTE, POLICIES, Purpose
from domain.statements.rules.columns import HEADER_WITHIN_ROWS, likeliest_header
from domain.statements.rules.documents import Ledger
from domain.statements.rules.faults import BadLedger, Cause
from domain.statements.rules.ledger import MOST_ROWS, ledger_of

MOST_MEGABYTES = POLICIES[Purpose.LEDGER].megabytes

_LIMITS = {sheets.Flaw.TOO_LARGE: f"{sheets.MOST_UNPACKED_MEGABYTES} MB (XML)", sheets.Flaw.TOO_MANY_ROWS: MOST_ROWS}


async def read_apart(content: bytes, zone: ZoneInfo) -> Ledger:
    with _as_bad_ledger():
        return await sheets.apart(read, content, zone)


def read(content: bytes, zone: ZoneInfo) -> Ledger:
    if len(content) > MOST_MEGABYTES * MEGABYTE:
        raise BadLedger.because(Cause.TOO_LARGE, f"{MOST_MEGABYTES} MB")
    with _as_bad_ledger():
        return _read_workbook(content, zone) if sheets.is_workbook(content) else _read_text(content, zone)


def _read_text(content: bytes, zone: ZoneInfo) -> Ledger:
    readings = sheets.text_sheets(content, MOST_ROWS + HEADER_WITHIN_ROWS)
    header, sheet = min(((likeliest_header(each.top), each) for each in readings), key=lambda at: len(at[0].missing))
    # Where Excel separates with semicolons, it writes a comma for the decimal point.
    return ledger_of(header, sheet, zone, decimal_commas=sheet.separator == ";")


def _read_workbook(content: bytes, zone: ZoneInfo) -> Ledger:
    found = [
        (likeliest_header(each.rows), each) for each in sheets.workbook_sheets(content, MOST_ROWS + HEADER_WITHIN_ROWS)
    ]
    if len(ledgers := [sheet.name for header, sheet in found if not header.missing]) > 1:
        raise BadLedger.because(Cause.SEVERAL_SHEETS, ", ".join(ledgers))
    header, sheet = min(found, key=lambda at: len(at[0].missing))
    # A document's heading is often merged down its lines. A merged amount must still count once.
    summed = ("amount", "discount", "quantity")
    sheet.fill_merged(header.row, (at for at, name in enumerate(header.meanings) if name not in summed))
    return ledger_of(header, sheet.rows, zone)


@contextmanager
def _as_bad_ledger() -> Iterator[None]:
    try:
        yield
    except sheets.BadSheet as bad:
        limits = [_LIMITS[bad.flaw]] if bad.flaw in _LIMITS else []
        raise BadLedger.because(Cause[bad.flaw.name], *limits, row=bad.row) from None
