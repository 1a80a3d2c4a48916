"""A CSV or Excel file as a ledger, or as a list of customers."""

import pickle
import sqlite3
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, closing, contextmanager
from itertools import groupby, islice
from pathlib import Path
from typing import TypeVar, TypeVarTuple
from zoneinfo import ZoneInfo

import anyio

from domain.files import sheets
from domain.files.rules import MEGABYTE, POLICIES, Purpose
from domain.statements.rules.changes import Packed, Parcel, in_batches
from domain.statements.rules.columns import HEADER_WITHIN_ROWS, LEDGER, Layout, likeliest_header
from domain.statements.rules.documents import Ledger
from domain.statements.rules.faults import BadLedger, Cause
from domain.statements.rules.ledger import MOST_LINES, MOST_ROWS, Line, Reading
from domain.statements.rules.rows import Table

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

MOST_MEGABYTES = POLICIES[Purpose.LEDGER].megabytes

# A document's heading is often merged down its lines. A merged amount must still count once.
_SUMMED = ("amount", "discount", "quantity", "opening")


async def apart(work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    with _as_bad_ledger():
        return await sheets.apart(work, *arguments)


def read(content: bytes, zone: ZoneInfo) -> Ledger:
    """The whole ledger, in memory."""
    with table_of(LEDGER, content) as table:
        reading = Reading(table, zone)
        return Ledger(reading.customers, list(reading.documents(_sorted_on_disk)))


@asynccontextmanager
async def parcelled(content: bytes, zone: ZoneInfo) -> AsyncIterator[Parcel]:
    """Another process reads the file and leaves its documents on disk, from where they come a batch at a time."""
    async with anyio.TemporaryDirectory(prefix="liuzhuan-ledger-") as folder:
        source, spool = Path(folder, "source"), Path(folder, "spool")
        await anyio.Path(source).write_bytes(content)
        # The file need not stay in memory for as long as the import takes.
        del content
        customers, ignored = await apart(_spool, source, spool, zone)
        yield Parcel(customers, lambda: _unspool(spool), ignored)


@contextmanager
def table_of(layout: Layout, content: bytes, most_rows: int = MOST_ROWS) -> Iterator[Table]:
    if len(content) > MOST_MEGABYTES * MEGABYTE:
        raise BadLedger.because(Cause.TOO_LARGE, f"{MOST_MEGABYTES} MB")
    with _as_bad_ledger(most_rows):
        table_in = _workbook_table if sheets.is_workbook(content) else _text_table
        yield table_in(layout, content, most_rows + HEADER_WITHIN_ROWS)


def _text_table(layout: Layout, content: bytes, most_rows: int) -> Table:
    readings = sheets.text_sheets(content, most_rows)
    # Where Excel separates with semicolons, it writes a comma for the decimal point.
    tables = (Table(likeliest_header(layout, each.top), each, each.separator == ";") for each in readings)
    return min(tables, key=lambda table: len(table.header.missing))


def _workbook_table(layout: Layout, content: bytes, most_rows: int) -> Table:
    found = [(likeliest_header(layout, each), each) for each in sheets.workbook_sheets(content, most_rows)]
    if len(fitting := [sheet.name for header, sheet in found if not header.missing]) > 1:
        raise BadLedger.because(Cause.SEVERAL_SHEETS, ", ".join(fitting))
    header, sheet = min(found, key=lambda each: len(each[0].missing))
    repeated = (at for at, name in enumerate(header.meanings) if name not in _SUMMED)
    return Table(header, sheet.unmerged(header.row, repeated))


def _sorted_on_disk(lines: Iterable[Line]) -> Iterator[Line]:
    # With no name, SQLite makes a temporary file, and sorts in it what does not fit its cache.
    with closing(sqlite3.connect("")) as scratch:
        scratch.execute("CREATE TABLE runs (number, customer, type, lines)")
        runs = groupby(lines, lambda line: line.whose)
        scratch.executemany(
            "INSERT INTO runs VALUES (?, ?, ?, ?)",
            # One line past the limit is enough to have the document refused.
            ((*whose, pickle.dumps(list(islice(run, MOST_LINES + 1)))) for whose, run in runs),
        )
        for (run,) in scratch.execute("SELECT lines FROM runs ORDER BY number, customer, type, rowid"):
            yield from pickle.loads(run)


def _spool(source: Path, spool: Path, zone: ZoneInfo) -> tuple[dict[str, str], list[str]]:
    with table_of(LEDGER, source.read_bytes()) as table, spool.open("wb") as out:
        reading = Reading(table, zone)
        for batch in in_batches(reading.documents(_sorted_on_disk)):
            pickle.dump(batch, out)
    return reading.customers, table.header.ignored


def _unspool(spool: Path) -> Iterator[list[Packed]]:
    with spool.open("rb") as file:
        while file.peek(1):
            yield pickle.load(file)


@contextmanager
def _as_bad_ledger(most_rows: int = MOST_ROWS) -> Iterator[None]:
    try:
        yield
    except sheets.BadSheet as bad:
        limit = most_rows if bad.flaw is sheets.Flaw.TOO_MANY_ROWS else f"{sheets.MOST_UNPACKED_MEGABYTES} MB (XML)"
        raise BadLedger.because(Cause[bad.flaw.name], limit, row=bad.row) from None
