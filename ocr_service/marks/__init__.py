"""Finds ink that was added after printing: seals and pen."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
from PIL import Image

from ocr_service.imaging import Quad
from ocr_service.marks.pen import TALL, black_strokes, coloured_strokes
from ocr_service.marks.seals import all_over, erase, find_seals, widened
from ocr_service.marks.sheet import EM, FAINT, Blot, Layer, Points, Sheet, above, blots, grown, straight, without
from ocr_service.text import Box, Span
from ocr_service.vocabulary import LABEL

Kind = Literal["seal", "pen"]
HIDDEN = 0.36 * 255  # a red seal that is darker than this in the red channel stays in what is read


@dataclass(frozen=True, eq=False)
class Mark:
    """A pen stroke, or a seal that hiding red ink does not remove."""

    kind: Kind
    page: int
    points: Points  # along a stroke, or all over a seal, in the coordinates of `Box`
    em: float  # the size of a printed character on this page
    blanks: frozenset[str]  # the fields whose labels it follows; red ink there leaves nothing to read


def find_marks(original: Image.Image, quads: Mapping[Box, Quad], runs: Mapping[Box, Span]) -> list[Mark]:
    if not any(runs.values()):
        return []
    sheet = Sheet(original, quads, runs)
    page = sheet.runs[0].box.page
    labels = [(str(m.lastgroup), run.group(m)) for run in sheet.runs for m in LABEL.finditer(run.text + "\t")]
    marks = []
    for kind, on_sheet in _added_ink(sheet):
        points = sheet.to_boxes(on_sheet)
        blanks = frozenset(field for field, label in labels if _follows(label, points, sheet.em))
        marks.append(Mark(kind, page, points, sheet.em, blanks))
    return marks


def _follows(label: Span, points: Points, em: float) -> bool:
    x, y = (points - (label.glyphs[-1].x, label.box.y)).T / em
    return bool(((x > 0) & (x < 8) & (abs(y) < 0.6)).any())


def _added_ink(sheet: Sheet) -> Iterator[tuple[Kind, Points]]:
    """Colour by colour, each seal is taken out of the ink before the rest is searched for strokes."""
    dark = sheet.dark.copy()
    for ink in (sheet.red, sheet.blue):
        if ink is None:
            continue
        for outline in list(find_seals(ink, ink)):
            if ink is sheet.red and _is_hidden(sheet.dark, ink, outline):
                _fade(dark, ink, outline)
            else:
                yield "seal", all_over(outline)
                erase(dark, outline)
            erase(ink, outline)
        yield from (("pen", stroke.outline[::3]) for stroke in coloured_strokes(sheet, ink))
    strokes = list(black_strokes(sheet, dark))
    if tall := [stroke for stroke in strokes if stroke.height >= TALL]:
        faint = above(dark, FAINT)
        for outline in find_seals(faint, _frames(faint, tall)):
            yield "seal", all_over(outline)
            strokes = [stroke for stroke in strokes if not _is_part_of(outline, stroke)]
    yield from (("pen", stroke.outline[::3]) for stroke in strokes)


def _is_part_of(seal: Points, stroke: Blot) -> bool:
    """With the characters that the frame runs through."""
    reach = widened(seal, 1.6 * EM).astype(np.float32)
    return all(cv2.pointPolygonTest(reach, point, False) > 0 for point in stroke.outline[::8].tolist())


def _is_hidden(dark: Layer, red: Layer, outline: Points) -> bool:
    """Judged on the frame, where little print shows through."""
    x, y = widened(outline, -2).astype(int).clip(0, np.array(dark.shape[::-1]) - 1).T
    inked = dark[y, x][red[y, x] > 0]
    return bool(inked.size and np.median(inked) < HIDDEN)


def _fade(dark: Layer, red: Layer, outline: Points) -> None:
    """Leave the print and the black pen that lie under a red seal."""
    left, top, width, height = cv2.boundingRect(widened(outline, EM / 2).clip(0).astype(np.int32))
    window = slice(top, top + height), slice(left, left + width)
    dark[window][(grown(red[window], 3, 3) > 0) & (dark[window] < 1.3 * HIDDEN)] = 0


def _frames(faint: Layer, strokes: list[Blot]) -> Layer:
    """The ink that is too tall to be print, about these strokes. Only long rules go: a square seal has short ones."""
    frames = np.zeros_like(faint)
    _, top, _, height = cv2.boundingRect(np.concatenate([stroke.outline for stroke in strokes]))
    rows = slice(max(top - 8 * EM, 0), top + height + 8 * EM)
    unruled = without(faint[rows], grown(straight(faint[rows], 13 * EM), 1, 3))
    for blot in blots(unruled, TALL):
        if blot.height >= TALL and blot.width > EM / 2:
            cv2.fillPoly(frames[rows], [blot.outline], (255,))
    frames[rows] &= unruled
    return frames
