"""Finds the table of goods by its headings. Rules are not needed, and columns may come in any order."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise

import numpy as np

from ocr_service import values
from ocr_service.layout import CLAUSE_START, Line, lines_of
from ocr_service.text import Span
from ocr_service.vocabulary import HEADING, phrase

WORDS = ("name", "spec", "unit")
FIGURES = ("quantity", "unit_price", "amount")

Row = dict[str, Span]


@dataclass(frozen=True)
class Column:
    name: str
    left: float
    right: float

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2


@dataclass
class Table:
    rows: list[Row] = field(default_factory=list)
    stray_text: bool = False  # some text in it belongs to no row for certain


def find_table(lines: Sequence[Line]) -> Table:
    table = Table()
    columns: list[Column] = []
    body: list[Line] = []

    def take_body() -> None:
        if body:
            _add_rows(table, columns, body)
            body.clear()

    heading: Line | None = None
    for line in lines:
        if body and body[0].page != line.page:
            take_body()
        if heading and _in_heading(line, heading):
            continue
        if found := _columns(line, lines):
            take_body()
            columns, heading = found, line
        elif not heading or not columns or re.search(phrase("table_filler"), line.span.text):
            continue
        elif not _ends_table(line, columns):
            if body or line.page == heading.page or _continues_table(line, lines):
                body.append(line)
        elif body or re.search(phrase("total"), line.span.text):  # else it is a running header above the next rows
            take_body()
            columns = []
    take_body()
    return table


def _in_heading(line: Line, heading: Line) -> bool:
    """The halves of a wrapped heading lie just above and below the others, and hold no figures."""
    near = line.page == heading.page and abs(line.y - heading.y) < 0.9 * heading.height
    return near and not re.search(r"\d", line.span.text)


def _columns(line: Line, lines: Sequence[Line]) -> list[Column]:
    if len(line.runs) < 3 or not HEADING.search(line.span.text):
        return []
    runs = [run for other in lines if other is line or _in_heading(other, line) for run in other.runs]
    band = Span.join(sorted(runs, key=lambda run: run.box.left))
    columns: list[Column] = []
    for match in HEADING.finditer(band.text):
        glyphs, name = band.group(match).glyphs, str(match.lastgroup)
        repeated = any(column.name == name for column in columns)
        xs = [glyph.x for glyph in glyphs]
        columns.append(Column("other" if repeated else name, min(xs) - line.height / 2, max(xs) + line.height / 2))
    names = {column.name for column in columns}
    if "name" not in names or len(names & set(FIGURES)) < 2:
        return []
    for box in (run.box for run in runs):
        if not any(min(box.right, column.right) - max(box.left, column.left) > line.height / 2 for column in columns):
            columns.append(Column("other", box.left, box.right))
    return sorted(columns, key=lambda column: column.x)


def _figures_in(line: Line) -> int:
    return sum(values.number(run.text) is not None for run in line.runs)


def _continues_table(line: Line, lines: Sequence[Line]) -> bool:
    """On a page with no headings, the table starts at the first row of figures, or at the wrapped text just above."""
    near = (other for other in lines if other.page == line.page and 0 <= other.y - line.y < 2 * line.height)
    return any(_figures_in(other) >= 2 for other in near)


def _ends_table(line: Line, columns: Sequence[Column]) -> bool:
    if re.search(phrase("total"), line.span.text):
        return True
    wide = any(sum(run.box.left < column.x < run.box.right for column in columns) >= 3 for run in line.runs)
    return _figures_in(line) < 2 and (wide or CLAUSE_START.match(line.span.text) is not None)


def _add_rows(table: Table, columns: Sequence[Column], body: Sequence[Line]) -> None:
    """A line with figures starts a row; any other text is a wrapped cell of the nearest one."""
    borders = _borders(columns, body)
    pieces = [
        (line, columns[index].name, Span(tuple(glyphs)))
        for line in body
        for run in line.runs
        for index, glyphs in groupby(run.glyphs, key=lambda glyph: int(np.searchsorted(borders, glyph.x)))
        if columns[index].name != "other"
    ]
    with_figures = {line.y for line, name, piece in pieces if name in FIGURES and values.number(piece.text) is not None}
    rows: dict[float, dict[str, list[Span]]] = {y: {} for y in sorted(with_figures)}
    for line, name, piece in pieces:
        nearest = min(rows, key=lambda y: abs(y - line.y), default=None)
        if nearest is None or abs(nearest - line.y) > 2.5 * line.height:
            table.stray_text = True
        else:
            rows[nearest].setdefault(name, []).append(piece)
    for y, cells in rows.items():
        table.stray_text |= not all(_sits_on(y, cell) for cell in cells.values())
        table.rows.append(
            {name: Span.join(run for line in lines_of(cell) for run in line.runs) for name, cell in cells.items()}
        )


def _sits_on(y: float, cell: Sequence[Span]) -> bool:
    """A cell starts level with its row's figures or is centred on them. Otherwise a line of it may be another row's."""
    first, last = cell[0].box, cell[-1].box
    return min(abs(first.y - y), abs((first.y + last.y) / 2 - y)) < 0.4 * first.height


def _borders(columns: Sequence[Column], body: Sequence[Line]) -> list[float]:
    """Between two headings, the middle of the widest strip that the least text crosses."""
    inked = [(column.left, column.right) for column in columns]
    inked += [
        (glyph.x - line.height / 2, glyph.x + line.height / 2)
        for line in body
        for run in line.runs
        for glyph in run.glyphs
    ]
    starts, ends = np.array(inked).T
    borders = []
    for one, other in pairwise(columns):
        xs = np.linspace(one.x, other.x, 100)
        ink = ((starts < xs[:, None]) & (xs[:, None] < ends)).sum(axis=1)
        clear = np.flatnonzero(ink == ink.min())
        borders.append(float(xs[max(np.split(clear, np.flatnonzero(np.diff(clear) > 1) + 1), key=len)].mean()))
    return borders
