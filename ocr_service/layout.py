"""Puts runs of text in reading order: lines, and one flow in which a tab is a gap and wrapped lines are whole."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import median

from ocr_service.text import Box, Glyph, Span

GAP = Span((Glyph("\t", 1.0, 0.0, None),))
LINE_END = Span((Glyph("\n", 1.0, 0.0, None),))
CLAUSE_START = re.compile(r"第.{1,3}条|[一二三四五六七八九十]{1,3}、|\(\w{1,2}\)|\d{1,2}[.、](?!\d)|[一-鿿()]{2,10}:")


@dataclass(frozen=True)
class Line:
    runs: Sequence[Span]  # one for each box, from left to right

    @property
    def page(self) -> int:
        return self.runs[0].box.page

    @cached_property
    def y(self) -> float:
        return median(run.box.y for run in self.runs)

    @cached_property
    def height(self) -> float:
        return median(run.box.height for run in self.runs)

    @cached_property
    def span(self) -> Span:
        parts = [self.runs[0]]
        for before, run in pairwise(self.runs):
            # Titles and labels are often letter-spaced, and then each character comes in a box of its own.
            apart = run.box.left - before.box.right > 0.3 * self.height and len(before) > 1
            parts += [GAP, run] if apart else [run]
        return Span.join(parts)


def lines_of(runs: Iterable[Span]) -> list[Line]:
    groups: list[list[Span]] = []
    for run in sorted(filter(None, runs), key=lambda run: (run.box.page, run.box.y)):
        if groups and _belongs(run.box, [other.box for other in groups[-1]]):
            groups[-1].append(run)
        else:
            groups.append([run])
    return [Line(sorted(group, key=lambda run: run.box.left)) for group in groups]


def flow_of(lines: Sequence[Line]) -> Span:
    parts = []
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        page = [run.box for other in lines if other.page == line.page for run in other.runs]
        parts += [line.span] if following and _wraps(line, following, page) else [line.span, LINE_END]
    return Span.join(parts)


def overlap(one: Box, other: Box) -> float:
    return min(one.right, other.right) - max(one.left, other.left)


def _belongs(box: Box, line: Sequence[Box]) -> bool:
    level = abs(box.y - median(other.y for other in line)) < 0.5 * min(box.height, line[0].height)
    return box.page == line[0].page and level and all(overlap(box, other) < box.height for other in line)


def _wraps(line: Line, following: Line, page: Sequence[Box]) -> bool:
    left, right = min(box.left for box in page), max(box.right for box in page)
    last = line.runs[-1].box
    fills_the_line = last.right > right - 2 * line.height and last.right - last.left > 0.6 * (right - left)
    return fills_the_line and not line.span.text.endswith("。") and not CLAUSE_START.match(following.span.text)
