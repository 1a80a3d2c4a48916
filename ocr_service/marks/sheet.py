"""A page as layers of ink, levelled and scaled so that a printed character is always `EM` pixels high."""

from collections.abc import Iterator, Mapping
from functools import reduce
from itertools import pairwise, product
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ocr_service.imaging import Quad
from ocr_service.text import Box, Span

EM = 18
# On a scale of 255, once the paper is white.
FAINT = 55  # darkness of the lightest ink that counts
TINTED = 28  # how far a coloured ink's channels differ; JPEG leaves little colour in a thin line

Layer = NDArray[Any]  # one byte for each pixel
Points = NDArray[Any]  # rows of x, y


class Blot(NamedTuple):
    """Connected ink."""

    left: int
    top: int
    width: int
    height: int
    outline: Points

    @property
    def middle(self) -> tuple[float, float]:
        return self.left + self.width / 2, self.top + self.height / 2

    @property
    def window(self) -> tuple[slice, slice]:
        return slice(self.top, self.top + self.height), slice(self.left, self.left + self.width)


class Sheet:
    def __init__(self, page: Image.Image, quads: Mapping[Box, Quad], runs: Mapping[Box, Span]) -> None:
        self.runs = [run for run in runs.values() if run]
        corners = np.array([quads[run.box] for run in self.runs])
        self.em = _character_size(self.runs)  # in the page's own pixels
        self._scale = min(EM / self.em, 1.5)
        tops = corners[:, 1] - corners[:, 0]
        across, down = tops[tops[:, 0].argsort()[-7:]].T
        skew = float(np.degrees(np.median(np.arctan2(down, across))))
        self._matrix = cv2.getRotationMatrix2D((page.width / 2, page.height / 2), skew, self._scale).astype(np.float64)
        width, height = np.array(page.size) * self._scale
        self._matrix[:, 2] += (width - page.width) / 2, (height - page.height) / 2
        # What lies far above or below all the text touches no value.
        ys = corners @ self._matrix[1, :2] + self._matrix[1, 2]
        top, bottom = max(ys.min() - 10 * EM, 0), min(ys.max() + 10 * EM, height)
        self._matrix[1, 2] -= top
        self._size = max(round(width), EM), max(round(bottom - top), EM)
        self.quads: Points = corners @ self._matrix[:, :2].T + self._matrix[:, 2]
        self._starts, self._ends = self.quads[:, [0, 3]].mean(axis=1), self.quads[:, [1, 2]].mean(axis=1)

        # Darkness in the red channel, which is the one that gets read.
        red = self._level(_unstreaked([np.array(page.getchannel(0))])[0], 1, cv2.INTER_LINEAR)
        self.dark = _darkness(red, _paper(red, EM))
        self.red, self.blue = self._colours(page) if page.mode == "RGB" else (None, None)

    def to_boxes(self, points: Points) -> Points:
        """The same places in the coordinates of `Box`, going by the nearest text."""
        along, on_line = self.nearest(points.mean(axis=0)[None])
        index = int(np.linalg.norm(on_line[0] - points.mean(axis=0), axis=1).argmin())
        box = self.runs[index].box
        anchor = box.left + along[0, index] * (box.right - box.left), box.y
        return np.asarray((points - on_line[0, index]) / self._scale + anchor)

    def nearest(self, points: Points, among: slice | Layer = slice(None)) -> tuple[Points, Points]:
        """For each point and each box, the share of the way along the box's middle line, and the place there."""
        start, end = self._starts[among], self._ends[among]
        along = ((points[:, :1] - start[:, 0]) / np.maximum(end[:, 0] - start[:, 0], 1)).clip(0, 1)
        return along, start + along[..., None] * (end - start)

    def _level(self, pixels: Layer, shrunk: int, sampling: int) -> Layer:
        matrix = self._matrix * (shrunk, shrunk, 1)
        matrix[:, 2] += self._matrix[:, :2].sum(axis=1) * (shrunk - 1) / 2
        return cv2.warpAffine(pixels, matrix, self._size, flags=sampling, borderMode=cv2.BORDER_REPLICATE)

    def _colours(self, page: Image.Image) -> tuple[Layer | None, Layer | None]:
        """Masks of red ink and of every other colour, which is mostly blue; None for one that is absent."""
        shrunk = max(round(self.em / 11), 1)
        bands = _unstreaked([np.array(band) for band in page.reduce(shrunk).split()])
        papers = [_paper(band, 11) for band in bands]
        redness, other = _tints(*map(_darkness, bands, papers))
        # On tinted paper JPEG gives black print coloured fringes, and the more so the stronger the tint.
        cast: Layer = cv2.subtract(reduce(cv2.max, papers), reduce(cv2.min, papers))
        red, blue = (
            self._level(mask, shrunk, cv2.INTER_NEAREST) if cv2.countNonZero(mask) > 12 else None
            for mask in (above(cv2.subtract(redness, cast >> 2), TINTED), above(cv2.subtract(other, cast >> 1), TINTED))
        )
        return red, blue


def above(layer: Layer, level: float) -> Layer:
    return cv2.threshold(layer, level, 255, cv2.THRESH_BINARY)[1]


def grown(mask: Layer, width: int, height: int) -> Layer:
    return cv2.dilate(mask, np.ones((height, width), np.uint8))


def straight(mask: Layer, length: int, *, upright: bool = False) -> Layer:
    """The level or upright runs of at least this length: an opening by doubling, which beats OpenCV's on long ones."""
    stride = mask.shape[1] if upright else 1
    shifts = [min(2**power, length - 2**power) * stride for power in range((length - 1).bit_length())]
    pixels = mask.flatten()
    for shift in shifts:
        pixels[:-shift] &= pixels[shift:]
        pixels[-shift:] = 0
    spare = np.empty_like(pixels)
    for shift in shifts:
        spare[:shift] = pixels[:shift]
        np.bitwise_or(pixels[shift:], pixels[:-shift], out=spare[shift:])
        pixels, spare = spare, pixels
    return pixels.reshape(mask.shape)


def without(layer: Layer, rules: Layer) -> Layer:
    """Take level rules out, leaving whole what crosses them."""
    rest: Layer = layer & ~rules
    return np.asarray(rest | (cv2.morphologyEx(rest, cv2.MORPH_CLOSE, np.ones((7, 1), np.uint8)) & rules))


def blots(mask: Layer, least: float) -> Iterator[Blot]:
    """Those at least this wide or high."""
    outlines, family = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    for index in np.flatnonzero(family[0, :, 3] < 0).tolist() if outlines else ():
        left, top, width, height = cv2.boundingRect(outlines[index])
        if width >= least or height >= least:
            yield Blot(left, top, width, height, outlines[index][:, 0])


def _character_size(runs: list[Span]) -> float:
    """Chinese characters are square, so their pitch gives their size better than the detector's loose boxes do."""
    pitches = [b.x - a.x for run in runs for a, b in pairwise(run.glyphs) if "一" <= min(a.char, b.char) <= "鿿"]
    loose = float(np.median([run.box.height for run in runs]))
    return float(np.clip(np.median(pitches or [0.75 * loose]), 0.5 * loose, loose))


def _darkness(band: Layer, paper: Layer) -> Layer:
    return cv2.bitwise_not(cv2.divide(band, paper, scale=255))


def _tints(red: Layer, green: Layer, blue: Layer) -> tuple[Layer, Layer]:
    """How red, and how otherwise coloured, from the darkness in each channel."""
    least = cv2.min(green, blue)
    redness = cv2.subtract(least, red)
    return redness, cv2.subtract(cv2.max(red, green), least) & ~above(redness, 0)


def _paper(band: Layer, em: int) -> Layer:
    """Ink is measured against the paper nearby, so that shadows, colour casts and shaded cells are not ink."""
    coarse = cv2.morphologyEx(band[::4, ::4], cv2.MORPH_CLOSE, np.ones((em // 4 + 2 | 1,) * 2, np.uint8))
    darkest = int(np.median(coarse[::8, ::8])) // 2 + 1
    return cv2.resize(np.maximum(coarse, darkest), band.shape[::-1])


def _unstreaked(bands: list[Layer]) -> list[Layer]:
    """Dust on a scanner's glass draws a thin line from edge to edge. Its neighbour takes its place."""
    for views in (bands, [band.T for band in bands]):
        sample = reduce(np.minimum, [view[:: len(view) // 24 + 1] for view in views])
        thin = cv2.morphologyEx(sample, cv2.MORPH_BLACKHAT, np.ones((1, 9), np.uint8)) > 15
        for column, view in product(np.flatnonzero(thin.mean(axis=0) > 0.9), views):
            view[:, column] = view[:, column - 1]
    return bands
