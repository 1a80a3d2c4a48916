"""Reads one box. It feeds PaddleOCR's model itself, as a line's mean score would hide one bad character."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ocr_service import imaging
from ocr_service.text import CERTAIN, SURE, Box, Glyph, Span

STRIP_HEIGHT = 48
WIDEST_STRIP = 3200
# PaddleOCR pads a strip to 320 with grey, which triples the cost of a cell. A little paper reads better.
MARGIN = 16
NARROWEST_STRIP = 80
# Time goes by a strip's width. Clear Chinese characters read as well squeezed; digits run together.
SQUEEZE = 0.8
STRETCH = 1.3
PROSE = 16  # a box this many times as long as it is high holds a clause
CONTEXT = 2  # characters read on either side of the wanted ones

_CHINESE = re.compile("[一-鿿]+")


class Recogniser:
    def __init__(self, model: Any) -> None:
        self._run = model.paddlex_predictor.runner
        self._alphabet: Sequence[str] = model.paddlex_predictor.post_op.character

    def read(self, page: imaging.Grey, quad: imaging.Quad, box: Box) -> Span:
        prose = box.right - box.left > PROSE * box.height
        return self._read(page, quad, box, box.left, box.right, SQUEEZE if prose else 1)

    def read_closely(self, page: imaging.Grey, quad: imaging.Quad, box: Box) -> Span:
        return self._read(page, quad, box, box.left, box.right, STRETCH)

    def read_again(self, page: imaging.Grey, quad: imaging.Quad, run: Span, wanted: Collection[Glyph]) -> Span:
        """The run with at least the wanted glyphs read anew. Of a clause, that is often a small part."""
        box, glyphs = run.box, run.glyphs
        # Only between two clear Chinese characters is it certain which side of a cut a glyph lies on.
        cuts = [
            (before.x + after.x) / 2
            for before, after in pairwise(glyphs)
            if _CHINESE.fullmatch(before.char + after.char) and min(before.score, after.score) >= SURE
        ]
        places = [glyph.x for glyph in wanted]
        before, after = [x for x in cuts if x < min(places)], [x for x in cuts if x > max(places)]
        left, keep_from = before[-CONTEXT - 1 :][:2] if len(before) > CONTEXT else (box.left, -np.inf)
        keep_to, right = after[CONTEXT - 1 : CONTEXT + 1] if len(after) > CONTEXT else (np.inf, box.right)
        part = Span(tuple(glyph for glyph in glyphs if left < glyph.x < right))
        clear = len(part) > 1 and part.score >= CERTAIN and _CHINESE.fullmatch(part.text)
        again = self._read(page, quad, box, left, right, SQUEEZE if clear else 1)
        return Span(
            (
                *(glyph for glyph in glyphs if glyph.x < keep_from),
                *(glyph for glyph in again.glyphs if keep_from <= glyph.x <= keep_to),
                *(glyph for glyph in glyphs if glyph.x > keep_to),
            )
        )

    def _read(
        self, page: imaging.Grey, quad: imaging.Quad, box: Box, left: float, right: float, squeeze: float
    ) -> Span:
        along = (np.array([left, right, right, left]) - box.left) / (box.right - box.left)
        part = quad[[0, 0, 3, 3]] + along[:, None] * (quad[[1, 1, 2, 2]] - quad[[0, 0, 3, 3]])
        long, tall = imaging.size_of(part)
        width = min(max(round(long * STRIP_HEIGHT / tall * squeeze), 1), WIDEST_STRIP)
        pixels = imaging.cut_out(page, part, width, STRIP_HEIGHT).astype(np.float32) / 127.5 - 1
        paper = np.sort(pixels[::4, ::4], axis=None)[-(pixels.size // 80 + 1)]  # a fifth of the pixels are lighter
        strip = np.full((1, 3, STRIP_HEIGHT, max(width + MARGIN, NARROWEST_STRIP)), paper, np.float32)
        strip[..., :width] = pixels
        steps = self._run(strip)[0][0]
        step_width = (right - left) * strip.shape[-1] / width / len(steps)
        return Span(tuple(Glyph(char, score, left + at * step_width, box) for char, score, at in self._decode(steps)))

    def _decode(self, steps: NDArray[np.float32]) -> list[tuple[str, float, float]]:
        """CTC: each character with its score and its middle step."""
        best = steps.argmax(axis=1)
        sureness = steps[np.arange(len(best)), best]
        edges = np.flatnonzero(np.concatenate(([True], best[1:] != best[:-1], [True])))
        starts, middles = edges[:-1], (edges[:-1] + edges[1:]) / 2
        scores = np.maximum.reduceat(sureness, starts)
        kept = np.array([bool(index) and not self._alphabet[index].isspace() for index in best[starts].tolist()])
        indexes, scores, middles = best[starts][kept], scores[kept], middles[kept]
        # A character that was nearly read, such as the point of 1.0g, casts its doubt on the nearest one that was.
        for step in np.flatnonzero((best == 0) & (sureness < SURE)) if len(indexes) else ():
            nearly, nearest = int(steps[step, 1:].argmax()) + 1, np.argsort(abs(middles - step - 0.5))[:2]
            if nearly not in indexes[nearest] and not self._alphabet[nearly].isspace():
                scores[nearest[0]] = min(scores[nearest[0]], 1 - steps[step, nearly])
        chars = [self._alphabet[index] for index in indexes.tolist()]
        return list(zip(chars, scores.tolist(), middles.tolist(), strict=True))
