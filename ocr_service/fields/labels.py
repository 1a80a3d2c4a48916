"""Pairs labels with their values: to the right, in the next cell, or underneath."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ocr_service.layout import CLAUSE_NUMBER, CLAUSE_START, Line, middle, overlap
from ocr_service.text import Span
from ocr_service.vocabulary import BARE_LABEL, LABEL, says

WIDE_GAP = 4  # in heights of a line
_CLAUSES = ("settlement", "payment_term")


@dataclass(frozen=True)
class Entry:
    name: str
    label: Span
    value: Span


def entries_of(lines: Sequence[Line], flow: Span) -> list[Entry]:
    under = [entry for line, following in pairwise(lines) for entry in _underneath(line, following)]
    taken = {id(entry.label.glyphs[0]) for entry in under}
    beside = [entry for entry in _beside(flow) if id(entry.label.glyphs[0]) not in taken]
    return [entry for entry in beside + under if entry.name != "other" and entry.value]


def may_go_on(entry: Entry, lines: Sequence[Line]) -> bool:
    """Whether text with no label of its own lies just above or below the value, as in a cell that wraps."""
    box, label_x = entry.value.boxes[-1], entry.label.glyphs[0].x
    for line in lines:
        near = line.page == box.page and 0.4 * box.height < abs(line.y - box.y) < 1.3 * box.height
        if near and not any(run.box.left < label_x + box.height and run.box.right > label_x for run in line.runs):
            loose = (run for run in line.runs if ":" not in run.text and run.box.left > label_x)
            if any(overlap(run.box, box) > box.height / 2 and run.box not in entry.value.boxes for run in loose):
                return True
    return False


def _beside(flow: Span) -> Iterator[Entry]:
    labels = [label for label in LABEL.finditer(flow.text) if not _in_a_sentence(label)]
    taken = {label.start() for label in labels}
    labels = sorted([*labels, *(each for each in _run_together(flow) if each.start() not in taken)], key=re.Match.start)
    ends = [label.start() for label in labels[1:]] + [len(flow)]
    for label, end in zip(labels, ends, strict=False):
        name, rest = str(label.lastgroup), flow[label.end() : end]
        in_form = label[0].endswith("\t") and ":" not in label[0]
        value = _clause(rest) if name in _CLAUSES and not in_form else _cell(rest)
        if not (label[0].endswith("\t") and re.match(r"[一-鿿]{2,8}:", value.text)):  # left blank before another label
            yield Entry(name, flow.group(label), value)


def _in_a_sentence(label: re.Match[str]) -> bool:
    """税率为13% and 乙方 before a blank are words of a clause, and do not end it."""
    opens_a_cell = label.string[label.start() - 1 : label.start()] in "\t\n"
    return label.lastgroup in ("other", "party") and ":" not in label[0] and not opens_a_cell


def _run_together(flow: Span) -> Iterator[re.Match[str]]:
    """Labels that only a space parted from their values, for spaces are not read."""
    for start in re.finditer(rf"(?<![^\t\n]){CLAUSE_NUMBER}?(?=.)", flow.text):
        if label := BARE_LABEL.match(flow.text, start.end()):
            rest = re.split("[。\t\n]", flow.text[label.end() : label.end() + 60])[0]
            pays = label.lastgroup in _CLAUSES and (says("payment_time", rest) or says("settlement_method", rest))
            if pays or (label.lastgroup == "contract_no" and re.match(r"[A-Z\d]", rest)):
                yield label


def _cell(rest: Span) -> Span:
    return rest[: len(re.split("[。\t\n]", rest.text)[0].rstrip(",;.("))]


def _clause(rest: Span) -> Span:
    """Blanks and tick boxes leave gaps within a clause. It ends at a label, or at a wide gap before other matter."""
    text = re.split(r"[。\n]|\t[^\t\n,;]*:", rest.text)[0]
    for gap in re.finditer(r"(?<=.)\t(?=([^\t]+))", text):
        before, after = rest.glyphs[gap.start() - 1], rest.glyphs[gap.end()]
        is_option = any(says(name, gap[1]) for name in ("settlement_method", "payment_time", "ticked", "unticked"))
        if after.x - before.x > WIDE_GAP * rest.box.height and not is_option:
            text = text[: gap.start()]
            break
    return rest[: len(text.rstrip("\t,;.("))]


def _underneath(line: Line, following: Line) -> Iterator[Entry]:
    """A row of labels over a row of values, or a clause's title over its text."""
    if line.page != following.page or following.y - line.y > 3 * line.height:
        return
    cells = [cell[len(number[0]) :] if (number := re.match(CLAUSE_NUMBER, cell.text)) else cell for cell in line.cells]
    cells = [cell for cell in cells if cell]
    labels = [BARE_LABEL.fullmatch(cell.text) for cell in cells]
    if len(cells) == 1:
        is_text = not CLAUSE_START.match(following.span.text) and not LABEL.search(following.span.text)
        wraps = following.runs[-1].box.right - following.runs[0].box.left > 25 * following.height
        if labels[0] and labels[0].lastgroup in _CLAUSES and is_text and not wraps:
            yield Entry(str(labels[0].lastgroup), cells[0], _clause(following.span))
    elif cells and (2 * sum(map(bool, labels)) > len(cells) + 1 or all(labels)):
        if any(":" in cell.text or BARE_LABEL.fullmatch(cell.text) for cell in following.cells):
            return
        below: list[list[Span]] = [[] for _ in cells]
        for value in following.cells:
            below[min(range(len(cells)), key=lambda at: _distance(cells[at], value))].append(value)
        for cell, label, found in zip(cells, labels, below, strict=True):
            if label:
                yield Entry(str(label.lastgroup), cell, found[0] if len(found) == 1 else Span())


def _distance(label: Span, value: Span) -> float:
    return min(abs(middle(label) - middle(value)), abs(label.glyphs[0].x - value.glyphs[0].x))
