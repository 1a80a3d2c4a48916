"""Finds pen strokes: coloured ink by its colour, and black ink by shapes and places that print does not have."""

import re
from collections.abc import Iterator
from math import dist

import cv2
import numpy as np

from ocr_service.marks.sheet import EM, FAINT, Blot, Layer, Points, Sheet, above, blots, grown, straight, without

TALL = 1.45 * EM  # no printed character is, even with an underline on it
TALL_FIGURE = 1.25 * EM
STRIKE = int(1.7 * EM)  # no printed character has a stroke this long
LONG_STRIKE = int(2.5 * EM)


def coloured_strokes(sheet: Sheet, ink: Layer) -> Iterator[Blot]:
    """All of it but specks, and the rules of a form printed in colour."""
    if cv2.countNonZero(ink) < EM:
        return
    rules = _bare(sheet, straight(ink, 4 * EM))
    if cv2.countNonZero(rules):
        ink = ink & ~grown(rules, 3, 5) & ~grown(straight(grown(ink, 2, 1), 2 * EM, upright=True), 5, 3)
    for blot in blots(grown(ink, 3, 3), 0.6 * EM + 2):
        if min(blot.width, blot.height) > 3:
            yield blot


def black_strokes(sheet: Sheet, dark: Layer) -> Iterator[Blot]:
    solid = _solid(dark)
    dark = _unruled(sheet, dark)
    blur = _blur(sheet, dark)
    on_a_line, figures = _where_print_lies(sheet)
    headings = _headings(sheet)
    large_figures = []
    for blot in blots(above(dark, max(FAINT, blur)), 0.7 * EM):
        x, y = map(int, blot.middle)
        if blot.height >= (TALL_FIGURE if figures[y, x] else TALL):
            found = blot.width >= EM / 3
        elif not on_a_line[y, x]:
            stout = min(blot.width, blot.height) >= 0.4 * EM and blot.width < 8 * blot.height
            found = stout and dark[blot.window].max() > 0.5 * solid
        else:
            # An underline runs along the foot of the characters that it joins.
            found = blot.width >= STRIKE and blot.height > EM / 2 and _is_struck(dark[blot.window][2:-5], solid, blur)
            if figures[y, x] and blot.height > 1.05 * EM and EM / 3 < blot.width < EM:
                large_figures.append(blot)
        if found and not any(_holds(heading, blot) for heading in headings):
            yield blot
    # A printed figure is three quarters as high as a character. One alone may be a bracket or a speck on a figure.
    yield from (one for one in large_figures if any(0 < dist(one.middle, b.middle) < 2 * EM for b in large_figures))


def _unruled(sheet: Sheet, dark: Layer) -> Layer:
    faint = above(dark, FAINT)  # thickened below, as rules in a photo lean by a few degrees
    level = grown(_bare(sheet, straight(grown(faint, 1, 2), 5 * EM // 2)), 3, 3)
    upright = grown(straight(grown(faint, 3, 1), 2 * EM, upright=True), 3, 3)
    return without(dark & ~upright, level)


def _where_print_lies(sheet: Sheet) -> tuple[Layer, Layer]:
    """Masks of the text's boxes, and of the parts of them that were read as figures."""
    boxes, figures = np.zeros_like(sheet.dark), np.zeros_like(sheet.dark)
    for run, quad in zip(sheet.runs, sheet.quads.astype(np.int32), strict=True):
        cv2.fillConvexPoly(boxes, quad, (255,))
        box, ((left, top), _, (right, bottom), _) = run.box, quad.tolist()
        scale = (right - left) / max(box.right - box.left, 1)
        for number in re.finditer(r"\d[\d.,]*\d", run.text):
            first, last = (left + (run.glyphs[i].x - box.left) * scale for i in (number.start(), number.end() - 1))
            cv2.rectangle(figures, (int(first - 0.3 * EM), top), (int(last + 0.3 * EM), bottom), (255,), cv2.FILLED)
    return boxes, figures


def _blur(sheet: Sheet, dark: Layer) -> float:
    """How dark the gaps between printed characters get on this scan, from its longest lines."""
    longest = sorted(sheet.quads, key=lambda quad: quad[0, 0] - quad[1, 0])[:15]
    windows = (cv2.boundingRect(quad.clip(0).astype(np.int32)) for quad in longest)
    lines = (dark[top : top + height, left : left + min(width, 20 * EM)] for left, top, width, height in windows)
    return float(np.median([_unbroken(line, STRIKE) for line in lines if line.size] or [0]))


def _is_struck(dark: Layer, solid: float, blur: float) -> bool:
    """Print has gaps. A path without one must be darker than they are, the more so if it is short."""
    height, width = dark.shape
    for slope in (0, -0.07, 0.07, -0.14, 0.14, -0.25, 0.25):
        shear = np.array([[1, 0, 0], [slope, 1, max(-slope * width, 0)]], dtype=np.float64)
        level = cv2.warpAffine(dark, shear, (width, height + int(abs(slope) * width) + 1))
        if _unbroken(level, STRIKE) > max(0.55 * solid, blur + 0.3 * solid):
            return True
        if _unbroken(level, LONG_STRIKE) > max(0.27 * solid, blur + 0.1 * solid):
            return True
    return False


def _unbroken(dark: Layer, length: int) -> int:
    """The greatest darkness that a level path keeps up for this long."""
    return int(cv2.erode(grown(dark, 1, 2), np.ones((1, length), np.uint8), borderValue=(0,)).max())


def _solid(dark: Layer) -> float:
    """How dark the middle of a printed stroke is on this scan."""
    sample = dark[::3, ::3]
    inked = sample[sample > FAINT]
    return float(np.percentile(inked, 90)) if inked.size else 255.0


def _bare(sheet: Sheet, level: Layer) -> Layer:
    """The level lines that run between and under text, not through it."""
    through = np.zeros_like(level)
    for line in blots(level, EM):
        if _crosses_text(sheet, line):
            cv2.fillPoly(through, [line.outline], (255,))
    return np.asarray(level & ~through)


def _crosses_text(sheet: Sheet, blot: Blot) -> bool:
    ys = sheet.quads[..., 1]
    points = blot.outline[:: EM // 3]
    along, middles = sheet.nearest(points, (ys.min(axis=1) < blot.top + blot.height) & (ys.max(axis=1) > blot.top))
    through = (along > 0) & (along < 1) & (abs(middles[..., 1] - points[:, 1:]) < 0.35 * EM)
    return bool((through.sum(axis=0) >= 3).any())


def _headings(sheet: Sheet) -> list[Points]:
    """The boxes of large print: wide Chinese characters that read with ease."""
    return [
        quad.astype(np.float32)
        for run, quad in zip(sheet.runs, sheet.quads, strict=True)
        if quad[1, 0] - quad[0, 0] > 1.3 * EM * len(run)
        and re.fullmatch("[一-鿿]{4,}", run.text)
        and sum(glyph.score for glyph in run.glyphs) > 0.9 * len(run)
    ]


def _holds(quad: Points, blot: Blot) -> bool:
    return bool(cv2.pointPolygonTest(quad, blot.middle, False) > 0 and blot.height < 1.3 * (quad[3, 1] - quad[0, 1]))
