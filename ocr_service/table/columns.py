"""Shares the text of a table's body out among its columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from ocr_service.layout import Line, without
from ocr_service.table.headings import WORDS, Column
from ocr_service.text import Glyph, Span


@dataclass(frozen=True)
class Piece:
    """One line of one cell."""

    column: int
    span: Span
    y: float
    torn: bool  # cut from its neighbour's words where no gap shows, or joined to words across a wide one


def pieces_of(columns: Sequence[Column], body: Sequence[Line], drop: float) -> list[Piece]:
    """The lines are those of one page, which is taken to lie `drop` lower than it does."""
    borders = _borders(columns, body)
    pieces = []
    for line in body:
        cells: dict[int, list[Span]] = {}
        torn = set()
        for run in line.runs:
            glyphs = without(r"\|", run).glyphs
            groups = groupby(glyphs, key=lambda glyph: int(np.searchsorted(borders, glyph.x)))
            parts = [(index, Span(tuple(part))) for index, part in groups]
            for index, part in parts:
                cells.setdefault(index, []).append(part)
            for (one, before), (other, after) in pairwise(parts):
                if _one_word(before.glyphs[-1], after.glyphs[0], line.height):
                    torn |= {index for index in (one, other) if columns[index].name in WORDS}
        torn |= {at for at, cell in cells.items() if columns[at].name in WORDS and _gaping(cell, line.height)}
        pieces += [Piece(at, Span.join(cell), cell[0].box.y + drop, at in torn) for at, cell in cells.items()]
    return pieces


def _half_width(glyph: Glyph, height: float) -> float:
    return height * (0.2 if glyph.char.isascii() else 0.36)


def _one_word(before: Glyph, after: Glyph, height: float) -> bool:
    touching = after.x - before.x < 1.15 * (_half_width(before, height) + _half_width(after, height))
    return touching and before.char.isascii() == after.char.isascii()


def _gaping(cell: Sequence[Span], height: float) -> bool:
    """As when a column's heading was not read. A short name may be letter-spaced."""
    gaps = (after.glyphs[0].x - before.glyphs[-1].x for before, after in pairwise(cell))
    return any(len(part) > 1 for part in cell) and any(gap > 1.4 * height for gap in gaps)


def _borders(columns: Sequence[Column], body: Sequence[Line]) -> list[float]:
    """Between two headings, the middle of a strip that the least text crosses."""
    height = float(np.median([line.height for line in body]))
    runs = [run for line in body for run in line.runs]
    letters = np.array([(glyph.x, _half_width(glyph, height)) for run in runs for glyph in run.glyphs])
    inked = [(x - half, x + half) for x, half in letters] + [(run.glyphs[0].x, run.glyphs[-1].x) for run in runs]
    starts, ends = np.array(inked + [(each.left + height / 2, each.right - height / 2) for each in columns]).T

    def has_text(left: float, right: float) -> bool:
        return bool(((left < letters[:, 0]) & (letters[:, 0] < right)).any())

    borders: list[float] = []
    for one, other in pairwise(columns):
        xs = np.linspace(one.x, other.x, 100)
        ink = ((starts < xs[:, None]) & (xs[:, None] < ends)).sum(axis=1)
        clear = np.flatnonzero(ink == ink.min())
        strips = [xs[strip] for strip in np.split(clear, np.flatnonzero(np.diff(clear) > 1) + 1)]
        # Short text that is set to one side of a wide column lies between two strips, and belongs to the column
        # that would be empty without it.
        if one.name != "other":
            strips = [strip for strip in strips if has_text(borders[-1] if borders else -np.inf, strip[0])] or strips
        if other.name != "other":
            strips = [strip for strip in strips if has_text(strip[-1], other.right)] or strips
        borders.append(float(max(strips, key=len).mean()))
    return borders
