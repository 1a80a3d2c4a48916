"""Finds the table of goods by its headings. Rules are not needed, and columns may come in any order."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ocr_service import values
from ocr_service.layout import CLAUSE_NUMBER, CLAUSE_START, Line, middle, pages_of
from ocr_service.table.cells import MYRIADS, Row, named_by_content, row_of
from ocr_service.table.columns import Piece, pieces_of
from ocr_service.table.headings import FIGURES, WORDS, Column, heading_at
from ocr_service.table.rows import cells_of
from ocr_service.text import Box, Span
from ocr_service.vocabulary import says

__all__ = ["FIGURES", "WORDS", "Row", "Table", "find_table"]


@dataclass
class Table:
    rows: list[Row] = field(default_factory=list)
    stray_text: bool = False  # some text in it belongs to no row or column for certain
    columns: set[str] = field(default_factory=set)  # those of WORDS and FIGURES that it prints
    totals: list[Span] = field(default_factory=list)  # what stands under the amounts in a row of totals
    boxes: set[Box] = field(default_factory=set)  # of its headings and rows


@dataclass
class _Sheet:
    """The part of a table that lies on one page."""

    columns: list[Column]
    body: list[Line] = field(default_factory=list)
    total: Line | None = None
    stray_text: bool = False


def find_table(lines: Sequence[Line]) -> Table:
    table = Table()
    parts: list[list[_Sheet]] = []
    for sheet in _sheets(lines):
        before = parts[-1][-1] if parts else None
        if before and not before.total and [c.name for c in before.columns] == [c.name for c in sheet.columns]:
            parts[-1].append(sheet)
        else:
            parts.append([sheet])
    in_myriads = any(says("in_myriads", line.span.text) for line in lines)
    for sheets in parts:
        _add(table, sheets, in_myriads)
    return table


def _sheets(lines: Sequence[Line]) -> Iterator[_Sheet]:
    sheet: _Sheet | None = None
    for page in pages_of(lines):
        headed: list[tuple[list[Column], int, int]] = []
        at = 0
        while at < len(page):
            columns, after = heading_at(at, page)
            headed += [(columns, at, after)] if columns else []
            at = max(after, at + 1)
        starts = [start for _, start, _ in headed] + [len(page)]
        if sheet and not sheet.total and (rest := _carried_over(page[: starts[0]], sheet.columns)):
            yield (sheet := _sheet(sheet.columns, rest))
        for (columns, _, after), end in zip(headed, starts[1:], strict=True):
            yield (sheet := _sheet(columns, page[after:end]))


def _carried_over(page: Sequence[Line], columns: Sequence[Column]) -> Sequence[Line]:
    """On a page that does not repeat the headings: the lines after its running header, if they go on with the table."""
    first = next((at for at, line in enumerate(page[:8]) if _is_row(line) or says("total", line.span.text)), None)
    if first is None:
        return []
    header = [at for at in range(first) if says("running_header", page[at].span.text) or _is_prose(page[at], columns)]
    return page[max(header, default=-1) + 1 :]


def _sheet(columns: list[Column], lines: Sequence[Line]) -> _Sheet:
    sheet = _Sheet(columns)
    for at, line in enumerate(lines):
        text = line.span.text
        if says("table_filler", text):
            continue
        if says("total", text) or re.search(f"(?:{values.CAPITALS})(?<=[元圆角分万仟佰拾])", text):
            sheet.total = next((other for other in lines[at : at + 2] if says("total", other.span.text)), line)
            break
        if not _is_prose(line, columns):
            sheet.body.append(line)
        elif len(line.cells) == 1 and any(map(_is_row, lines[at + 1 : at + 3])):
            sheet.stray_text |= not re.match(CLAUSE_NUMBER, text)  # with a number, it is the title of a group of rows
        else:
            break
    return sheet


def _is_row(line: Line) -> bool:
    return sum(re.fullmatch(r"[¥-]?\d[\d,.]*\D{0,3}", run.text) is not None for run in line.runs) >= 2


def _is_prose(line: Line, columns: Sequence[Column]) -> bool:
    wide = any(sum(run.box.left < column.x < run.box.right for column in columns) >= 3 for run in line.runs)
    merged_cells = len(re.findall(r"\d+\.\d\d", line.span.text)) >= 2 and not re.search("[:。]", line.span.text)
    clause = CLAUSE_START.match(line.runs[0].text) and re.search("[一-鿿]{2}", line.span.text)
    at_the_margin = line.runs[0].box.left < columns[0].right or (":" in line.span.text and len(line.runs) > 1)
    return not _is_row(line) and not merged_cells and bool(wide or (clause and at_the_margin))


def _add(table: Table, sheets: Sequence[_Sheet], in_myriads: bool) -> None:
    """Pages are laid end to end, so that a row may break across them."""
    columns = list(sheets[0].columns)
    if in_myriads:
        columns = [_in_myriads(column) for column in columns]
    pieces: list[Piece] = []
    for sheet in sheets:
        table.boxes.update(box for column in sheet.columns for box in column.heading.boxes)
        table.boxes.update(run.box for line in sheet.body for run in line.runs)
        if sheet.body:
            first = sheet.body[0]
            drop = max(piece.y for piece in pieces) + 1.25 * first.height - first.y if pieces else 0.0
            pieces += pieces_of(sheet.columns, sheet.body, drop)
    if not pieces:
        return
    cells, certain = cells_of(columns, pieces)
    rows: dict[int, dict[int, Span]] = {}
    for (row, column), cell in sorted(cells.items()):
        rows.setdefault(row, {})[column] = Span.join(piece.span for piece in cell)
    columns = named_by_content(columns, list(rows.values()))
    table.rows += filter(None, (row_of(columns, row) for row in rows.values()))
    table.stray_text |= not certain or any(piece.torn for piece in pieces) or any(s.stray_text for s in sheets)
    names = {name for column in columns for name in column.name.split("_and_")}
    table.columns |= (names & {*WORDS, *FIGURES}) | {name for row in table.rows for name in row}
    if total := sheets[-1].total:
        table.totals += _under_amounts(total, sheets[-1], columns)


def _in_myriads(column: Column) -> Column:
    unstated = column.name in ("unit_price", "amount") and "元" not in column.heading.text
    return replace(column, heading=Span.join([column.heading, MYRIADS])) if unstated else column


def _under_amounts(total: Line, sheet: _Sheet, columns: Sequence[Column]) -> Iterator[Span]:
    runs = list(total.runs)
    if sheet.body and (merged := [run for run in runs if re.fullmatch(r"([\d,]+\.\d\d){2,}", run.text)]):
        pieces = pieces_of(sheet.columns, [*sheet.body, Line(merged)], 0.0)
        runs += [piece.span for piece in pieces if any(piece.span.box is run.box for run in merged)]
    for run in runs:
        x = middle(run)
        at = min(range(len(columns)), key=lambda index: abs(sheet.columns[index].x - x))
        if columns[at].name == "amount" and values.number(run.text) is not None:
            yield row_of(columns, {at: run})["amount"] if run.text[-1].isdigit() else run
