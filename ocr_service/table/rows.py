"""Gathers the lines of wrapped cells into rows, whether the cells are set to the top, the middle or the bottom."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from itertools import pairwise
from statistics import median

from ocr_service.table.columns import Piece
from ocr_service.table.headings import FIGURES, Column

# In heights of a line of text.
LEVEL = 0.28  # two things are level within this
LEADING = 1.9  # the lines of one cell are closer than this
CLEARLY_TIDIER = 0.3

Cells = dict[tuple[int, int], list[Piece]]  # by row and column


def cells_of(columns: Sequence[Column], pieces: Sequence[Piece]) -> tuple[Cells, bool]:
    """The cells, and whether the row of each wanted line is certain."""
    height = median(piece.span.box.height for piece in pieces)
    pieces = sorted(pieces, key=lambda piece: piece.y)
    levels = _levels(columns, pieces, height)
    if not levels:
        return {}, False
    slack = LEVEL * height
    wanted = [piece for piece in pieces if columns[piece.column].name != "other"]

    def nearest(piece: Piece) -> int:
        return min(range(len(levels)), key=lambda row: abs(levels[row] - piece.y))

    settings = [
        (_gathered(wanted, lambda piece: max(bisect_right(levels, piece.y + slack) - 1, 0)), (0, 0)),
        (_gathered(wanted, lambda piece: min(bisect_left(levels, piece.y - slack), len(levels) - 1)), (-1, -1)),
        (_centred(wanted, levels, slack), (0, -1)),
    ]
    possible = [cells for cells, ends in settings if _fits(cells, ends, levels, height)]
    others = _gathered([piece for piece in pieces if columns[piece.column].name == "other"], nearest)
    if not possible:
        near = [piece for piece in wanted if abs(levels[nearest(piece)] - piece.y) < 2.5 * height]
        return _gathered(near, nearest) | others, False
    best, *rest = sorted(possible, key=lambda cells: _untidiness(cells, height))
    close = _untidiness(best, height) + CLEARLY_TIDIER
    rivalled = any(cells != best and _untidiness(cells, height) < close for cells in rest)
    two_units = any(columns[column].name == "unit" and len(cell) > 1 for (_, column), cell in best.items())
    return best | others, not rivalled and not two_units and not _holds_another_row(best, levels, height)


def _levels(columns: Sequence[Column], pieces: Sequence[Piece], height: float) -> list[float]:
    """Each quantity marks a row. So does any other figure that is too far from one to be part of a wrapped cell."""
    levels: list[float] = []
    for name in FIGURES:
        apart = (0.5 if name == "quantity" else 1.2) * height
        for piece in pieces:
            is_figure = columns[piece.column].name == name and re.match(r"[¥-]?\d", piece.span.text)
            if is_figure and all(abs(piece.y - level) > apart for level in levels):
                levels.append(piece.y)
    return sorted(median(piece.y for piece in pieces if abs(piece.y - level) < LEVEL * height) for level in levels)


def _gathered(pieces: Sequence[Piece], row_of: Callable[[Piece], int]) -> Cells:
    cells: Cells = {}
    for piece in pieces:
        cells.setdefault((row_of(piece), piece.column), []).append(piece)
    return cells


def _centred(pieces: Sequence[Piece], levels: Sequence[float], slack: float) -> Cells:
    """A cell reaches as far below its row's level as it starts above it."""
    open_cells: dict[int, tuple[int, float]] = {}

    def row_of(piece: Piece) -> int:
        if piece.column not in open_cells or piece.y > open_cells[piece.column][1]:
            row = min(bisect_left(levels, piece.y - slack), len(levels) - 1)
            open_cells[piece.column] = row, 2 * levels[row] - piece.y + 2 * slack
        return open_cells[piece.column][0]

    return _gathered(pieces, row_of)


def _fits(cells: Cells, ends: tuple[int, int], levels: Sequence[float], height: float) -> bool:
    """Whether in every cell the lines are close, and the point between these two of them is level with the row."""
    return all(
        abs(sum(cell[end].y for end in ends) / 2 - levels[row]) < LEVEL * height
        and all(lower.y - upper.y < LEADING * height for upper, lower in pairwise(cell))
        for (row, _), cell in cells.items()
    )


def _holds_another_row(cells: Cells, levels: Sequence[float], height: float) -> bool:
    """Whether a line that was taken as wrapped is spaced like a row of its own, as a remark or a group's title is."""
    pitch = min((lower - upper for upper, lower in pairwise(levels)), default=LEADING * height)
    for (_, column), cell in cells.items():
        for upper, lower in pairwise(cell):
            widest = max(_width(piece) for (_, at), other in cells.items() if at == column for piece in other)
            gap = lower.y - upper.y
            if gap > 0.93 * pitch and (gap > 1.35 * height or _width(upper) < widest - 1.8 * height):
                return True
    return False


def _width(piece: Piece) -> float:
    return piece.span.glyphs[-1].x - piece.span.glyphs[0].x


def _untidiness(cells: Cells, height: float) -> float:
    """A cell's lines are closer to each other than to the next row's, and a line wraps because it is full."""
    breaks = (pair for cell in cells.values() for pair in pairwise(cell))
    return sum(3 * (lower.y - upper.y) - _width(upper) / 2 for upper, lower in breaks) / height
