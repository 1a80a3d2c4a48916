"""Puts runs of text in reading order: lines, and one flow in which a tab is a gap and wrapped lines are whole."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from statistics import median

from ocr_service.text import Box, Glyph, Span
from ocr_service.vocabulary import BARE_LABEL

GAP = Span((Glyph("\t", 1.0, 0.0, None),))
LINE_END = Span((Glyph("\n", 1.0, 0.0, None),))
CLAUSE_NUMBER = (
    r"(?:第.{1,3}条|[一二三四五六七八九十]{1,3}[、.]|\([\d一二三四五六七八九十]{1,2}\)"
    r"|\d{1,2}[.、)](?!\d)|\d{1,2}(?:\.\d{1,2}){1,2}(?![\d.%元万个a-zA-Z]))"
)
CLAUSE_START = re.compile(rf"{CLAUSE_NUMBER}|[一-鿿()]{{2,10}}:")


@dataclass(frozen=True)
class Line:
    runs: Sequence[Span]  # one for each box or wrapped cell, from left to right

    @property
    def page(self) -> int:
        return self.runs[0].box.page

    @cached_property
    def y(self) -> float:
        return median(map(_level, self.runs))

    @cached_property
    def height(self) -> float:
        return median(run.box.height for run in self.runs)

    @cached_property
    def cells(self) -> list[Span]:
        """The runs, with those joined that no gap parts."""
        cells = [[self.runs[0]]]
        for before, run in pairwise(self.runs):
            # Titles and labels are often letter-spaced, and then each character comes in a box of its own.
            spaced = len(before) == 1 and not (len(cells[-1]) > 1 and cells[-1][-1].text == "方" and run.text[0] != ":")
            if run.box.left - before.box.right > 0.3 * self.height and not spaced:
                cells.append([])
            cells[-1].append(run)
        return [Span.join(cell) for cell in cells]

    @cached_property
    def span(self) -> Span:
        return Span.join(part for cell in self.cells for part in (GAP, cell))[1:]


def lines_of(runs: Iterable[Span]) -> list[Line]:
    groups: list[list[Span]] = []
    for run in sorted(filter(None, runs), key=lambda run: (run.box.page, _level(run))):
        if groups and _belongs(run, groups[-1]):
            groups[-1].append(run)
        else:
            groups.append([run])
    return [Line(sorted(group, key=lambda run: run.box.left)) for group in groups]


def pages_of(lines: Iterable[Line]) -> list[list[Line]]:
    return [list(page) for _, page in groupby(lines, key=lambda line: line.page)]


def with_whole_cells(runs: Sequence[Span]) -> list[Line]:
    """The lines of one page, on which two close lines that straddle a neighbour's level are one cell of a form."""
    loose, whole = sorted(runs, key=lambda run: run.box.y), []
    while loose:
        run = loose.pop(0)
        below = next((other for other in loose[:12] if _stacked(run.box, other.box)), None)
        if below and _could_wrap(run, below) and any(_straddled(other.box, run.box, below.box) for other in runs):
            loose.remove(below)
            run = Span.join([run, below])
        whole.append(run)
    return lines_of(whole)


def flow_of(lines: Sequence[Line]) -> Span:
    margins = {
        page[0].page: (min(line.runs[0].box.left for line in page), max(line.runs[-1].box.right for line in page))
        for page in pages_of(lines)
    }
    parts = []
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        parts += [line.span] if following and _wraps(line, following, *margins[line.page]) else [line.span, LINE_END]
    return Span.join(parts)


def overlap(one: Box, other: Box) -> float:
    return min(one.right, other.right) - max(one.left, other.left)


def middle(span: Span) -> float:
    return (span.glyphs[0].x + span.glyphs[-1].x) / 2


def without(pattern: str, span: Span) -> Span:
    dropped = {at for match in re.finditer(pattern, span.text) for at in range(*match.span())}
    return Span(tuple(glyph for at, glyph in enumerate(span.glyphs) if at not in dropped)) if dropped else span


def _level(run: Span) -> float:
    return (run.boxes[0].y + run.boxes[-1].y) / 2


def _belongs(run: Span, line: Sequence[Span]) -> bool:
    box = run.box
    level = abs(_level(run) - median(map(_level, line))) < 0.4 * min(box.height, line[0].box.height)
    return box.page == line[0].box.page and level and all(overlap(box, other.box) < box.height for other in line)


def _stacked(upper: Box, lower: Box) -> bool:
    return 0.6 * upper.height < lower.y - upper.y < 1.4 * upper.height and overlap(upper, lower) > upper.height / 2


def _could_wrap(upper: Span, lower: Span) -> bool:
    speck = len(upper) == 1 and upper.text.isascii()  # a rule's corner is often read as a digit
    return not speck and ":" not in lower.text


def _straddled(box: Box, upper: Box, lower: Box) -> bool:
    return abs(2 * box.y - upper.y - lower.y) < 0.4 * (lower.y - upper.y) and overlap(box, upper) < box.height


def _wraps(line: Line, following: Line, left: float, right: float) -> bool:
    boxes = [run.box for run in line.runs]
    gaps = [box.left for before, box in pairwise(boxes) if box.left - before.right > 2.5 * line.height]
    start, end = max([boxes[0].left, *gaps]), boxes[-1].right
    fills_the_line = end > right - 2 * line.height and end - start > 0.6 * (right - left)
    goes_on = line.span.text.endswith((",", "、")) or (fills_the_line and not line.span.text.endswith("。"))
    return goes_on and not CLAUSE_START.match(following.span.text) and not _starts_a_row(following, line)


def _starts_a_row(line: Line, above: Line) -> bool:
    """In a form, a value that wraps goes on under itself. What starts under its label is the next label."""
    label, *rest = above.cells
    in_a_form = rest and ":" not in label.text and BARE_LABEL.fullmatch(label.text)
    return bool(BARE_LABEL.fullmatch(line.cells[0].text) or (in_a_form and line.runs[0].box.left < label.box.right))
