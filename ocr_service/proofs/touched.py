"""Doubts for values that a seal or a pen touches."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ocr_service.marks import Mark
from ocr_service.proofs import goods
from ocr_service.proofs.verdict import FIELD_TITLES, Verdict
from ocr_service.text import Span

# In characters, sideways and up or down from the middle of a value's characters.
# A seal may hide a value's end, and a correction is written beside it or between the lines.
REACH = {"seal": (1.7, 0.5), "pen": (3.0, 1.3)}


def flag(verdicts: Mapping[str, Verdict], marks: Sequence[Mark]) -> dict[str, Verdict]:
    flagged = dict(verdicts)
    for field, verdict in verdicts.items():
        if doubt := _table_doubt(verdicts, marks) if field == "items" else _doubt(field, verdict, marks):
            flagged[field] = replace(verdict, doubt=doubt)
    return flagged


def _doubt(field: str, verdict: Verdict, marks: Sequence[Mark]) -> str | None:
    kinds = {mark.kind for mark in marks if (_touches(mark, verdict.span) if verdict.span else field in mark.blanks)}
    # Arithmetic excuses no pen: the printed figures may be the very ones that were corrected.
    if "pen" in kinds:
        return f"{_title(field)}处有手写、涂改或彩色的字迹，识别结果可能不是最终内容，请对照原件核对。"
    if "seal" in kinds and not verdict.corroborated:
        return f"{_title(field)}被印章盖住或紧挨着印章，可能读错或少读，请对照原件核对。"
    return None


def _table_doubt(verdicts: Mapping[str, Verdict], marks: Sequence[Mark]) -> str | None:
    """A line written in by hand touches no printed cell, and in red it is not read at all."""
    rows, total = verdicts["items"].span.boxes, verdicts["total_amount"].span.boxes
    for mark in marks:
        if mark.kind == "pen" and (here := [box for box in rows if box.page == mark.page]):
            x, y = mark.points.T
            top, last = min(box.y for box in here), max(box.y for box in here)
            bottom = max([last + 2.5 * mark.em, *(box.y for box in total if box.page == mark.page)])
            across = (x > min(box.left for box in here) - mark.em) & (x < max(box.right for box in here) + mark.em)
            if (across & (y > top - mark.em) & (y < bottom)).any():
                return "货品明细中有手写、涂改或彩色的字迹，请对照原件检查有没有增加、删去或改动的行。"
    return None


def _touches(mark: Mark, span: Span) -> bool:
    sideways, upright = (reach * mark.em for reach in REACH[mark.kind])
    x, y = mark.points.T
    return any(
        ((x > left - sideways) & (x < right + sideways) & (abs(y - middle) < upright)).any()
        for left, right, middle in _stretches(span, mark.page)
    )


def _stretches(span: Span, page: int) -> Iterator[tuple[float, float, float]]:
    """A value is often a small part of its box, which may hold a whole line."""
    for box in span.boxes:
        if box.page == page:
            xs = [glyph.x for glyph in span.glyphs if glyph.box is box]
            yield min(xs), max(xs), box.y


def _title(field: str) -> str:
    if cell := re.fullmatch(r"items\[(\d+)]\.(\w+)", field):
        return f"第 {int(cell[1]) + 1} 行的{goods.TITLES[cell[2]]}"
    return FIELD_TITLES[field]
