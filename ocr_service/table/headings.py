"""Reads a table's headings, which may wrap or stand in two levels, as columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from ocr_service import values
from ocr_service.layout import GAP, Line, middle, overlap
from ocr_service.text import Span
from ocr_service.vocabulary import HEADING, heading_rank, says

WORDS = ("name", "spec", "unit")
FIGURES = ("quantity", "unit_price", "amount")


@dataclass(frozen=True)
class Column:
    name: str
    left: float
    right: float
    heading: Span

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2


def heading_at(at: int, page: Sequence[Line]) -> tuple[list[Column], int]:
    """The columns, if a heading starts at this line, and the index of the line after it."""
    end = at
    while end < len(page) and _holds_headings(page[end]) and (end == at or _close(page[end - 1], page[end])):
        end += 1
    runs = [run for line in page[at:end] for run in line.runs]
    if len(runs) < 2 or not any(HEADING.search(line.span.text) for line in page[at:end]):
        return [], at
    columns = _columns(_stacks(runs), min(run.box.height for run in runs))
    names = {column.name for column in columns}
    is_table = names & {"name", "name_and_spec"} and len(names & set(FIGURES)) >= 2
    return (columns, end) if is_table else ([], at)


def _holds_headings(line: Line) -> bool:
    """Not a row, a labelled field, or a caption such as 一、品名、数量、金额."""
    figures = any(values.number(run.text) is not None for run in line.runs if len(run) > 1)
    return not figures and not re.search(r"[:。,](?![^()]*\))|、.*、|\d.*\d.*\d", line.span.text)


def _close(line: Line, following: Line) -> bool:
    return following.y - line.y < 1.25 * max(line.height, following.height)


def _stacks(runs: Sequence[Span]) -> list[Span]:
    """Each heading with its wrapped lines joined, from left to right, less those that stand over several others."""
    stacks: list[list[Span]] = []
    for run in runs:
        beside = [other for other in runs if other is not run and abs(other.box.y - run.box.y) < run.box.height / 2]
        over = [stack for stack in stacks if _under(run, stack[-1]) and not any(_under(r, stack[-1]) for r in beside)]
        if len(over) == 1:
            over[0].append(run)
        else:
            stacks.append([run])
    stacks.sort(key=lambda stack: middle(stack[0]))

    def spans_others(at: int) -> bool:
        box = stacks[at][-1].box
        return 0 < at < len(stacks) - 1 and all(stacks[at + by][0].box.y - box.y > 0.8 * box.height for by in (-1, 1))

    return [Span.join(stack) for at, stack in enumerate(stacks) if not spans_others(at)]


def _under(run: Span, upper: Span) -> bool:
    one, other = run.box, upper.box
    narrower = min(one.right - one.left, other.right - other.left)
    return one.y - other.y > 0.5 * min(one.height, other.height) and overlap(one, other) > 0.7 * narrower


def _columns(stacks: Sequence[Span], height: float) -> list[Column]:
    parts = [stacks[0]]
    for before, stack in pairwise(stacks):
        parts += [stack] if len(before) == len(stack) == 1 else [GAP, stack]  # letter-spaced: 品 名
    band = Span.join(parts)

    def column(name: str, heading: Span) -> Column:
        xs = [glyph.x for glyph in heading.glyphs]
        return Column(name, min(xs) - height / 2, max(xs) + height / 2, heading)

    matches = list(HEADING.finditer(band.text))
    columns = [column(str(match.lastgroup), band.group(match)) for match in matches]
    for name in {each.name for each in columns} - {"other"}:
        meant = min((each for each in columns if each.name == name), key=_rank)
        columns = [replace(each, name="other") if each.name == name and each is not meant else each for each in columns]
    known = {id(glyph) for each in columns for glyph in each.heading.glyphs}
    for stack in stacks:
        # One box may hold several headings. Words that touch a known one are part of it: 最小单位.
        xs = [glyph.x for glyph in stack.glyphs if id(glyph) in known]
        for is_known, glyphs in groupby(stack.glyphs, key=lambda glyph: id(glyph) in known):
            words = Span(tuple(glyphs))
            if not is_known and all(abs(glyph.x - x) > 1.15 * height for glyph in words.glyphs for x in xs):
                columns.append(column("other", words))
    return sorted(columns, key=lambda each: each.x)


def _rank(column: Column) -> tuple[bool, int]:
    return says("untaxed", column.heading.text), heading_rank(column.name, column.heading.text)
