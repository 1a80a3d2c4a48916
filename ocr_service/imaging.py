"""Pixels: hiding red seals, finding the print and cutting out text."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import dist

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

Quad = NDArray[np.float64]  # four corners, clockwise from the top left
Grey = NDArray[np.uint8]

FAINTEST_INK = 20
INK_MARGIN = 24


def without_red_ink(page: Image.Image) -> Grey:
    """In the red channel a seal is faint and the print under it stays dark; what is left of it becomes paper."""
    red, green, blue = (np.asarray(band) for band in page.split())
    paper = np.uint8(np.median(red[::8, ::8]))
    seal = (cv2.subtract(red, np.maximum(green, blue)) > 40) & (red > int(0.7 * paper))
    return np.where(seal, paper, red)


def shrunk(page: Grey, side: int) -> Grey:
    scale = min(side / max(page.shape), 1)
    size = [max(round(length * scale), 1) for length in page.shape[::-1]]
    return np.asarray(cv2.resize(page, size, interpolation=cv2.INTER_AREA))


def inked_part(page: Grey) -> tuple[slice, slice]:
    """The rows and columns that hold anything darker than the paper around it, and a margin."""
    soft = cv2.blur(page, (2, 2))
    ink = cv2.morphologyEx(soft, cv2.MORPH_BLACKHAT, np.ones((9, 9), np.uint8)) > FAINTEST_INK
    left, top, width, height = cv2.boundingRect(ink.astype(np.uint8))
    return (
        slice(max(top - INK_MARGIN, 0), top + height + INK_MARGIN),
        slice(max(left - INK_MARGIN, 0), left + width + INK_MARGIN),
    )


def size_of(quad: Quad) -> tuple[int, int]:
    top_left, top_right, _, bottom_left = quad.tolist()
    return max(round(dist(top_left, top_right)), 1), max(round(dist(top_left, bottom_left)), 1)


def cut_out(page: Grey, quad: Quad, width: int, height: int) -> Grey:
    """The quad as a level strip of this size."""
    long, tall = size_of(quad)
    if tall > 1.5 * height:  # sampling so sparsely would lose thin strokes
        return np.asarray(cv2.resize(cut_out(page, quad, long, tall), (width, height), interpolation=cv2.INTER_AREA))
    corners = np.array([(0, 0), (width, 0), (0, height)], np.float32)
    to_page = cv2.getAffineTransform(corners, quad[[0, 1, 3]].astype(np.float32))
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(page, to_page, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE))


def unstacked(page: Grey, quads: Sequence[Quad]) -> Iterator[Quad]:
    """The detector takes a column of one-character cells for vertical text. This parts them where the paper is bare."""
    usual = float(np.median([size_of(quad)[1] for quad in quads] or [0]))
    for quad in quads:
        width, height = size_of(quad)
        if height < 1.7 * usual or width > 2 * usual:
            yield quad
            continue
        darkest = cut_out(page, quad, width, height).min(axis=1)
        inked = np.flatnonzero(darkest < (int(darkest.min()) + int(darkest.max())) / 2)
        breaks = [0, *np.flatnonzero(np.diff(inked) > 0.3 * usual) + 1, len(inked)]
        for start, end in pairwise(breaks if len(inked) else []):
            middle, half = (inked[start] + inked[end - 1]) / 2, max(inked[end - 1] - inked[start], usual) / 2
            top, bottom = (
                quad[[0, 1]] + (quad[[3, 2]] - quad[[0, 1]]) * y / height for y in (middle - half, middle + half)
            )
            yield np.concatenate([top, bottom[::-1]])
