"""Pixels: hiding red seals and cutting out text."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Quad = NDArray[np.float64]  # four corners, clockwise from the top left


def without_red_ink(page: Image.Image) -> Image.Image:
    """In the red channel a seal is faint and the print under it stays dark; what is left of it becomes paper."""
    red, green, blue = (np.asarray(band, dtype=np.int16) for band in page.split())
    paper = int(np.median(red[::8, ::8]))
    seal = (red - np.maximum(green, blue) > 40) & (red > 0.7 * paper)
    return Image.fromarray(np.where(seal, paper, red).astype(np.uint8))


def size_of(quad: Quad) -> tuple[int, int]:
    width, height = np.linalg.norm(quad[[1, 3]] - quad[0], axis=1)
    return max(round(width), 1), max(round(height), 1)


def cut_out(page: Image.Image, quad: Quad) -> Image.Image:
    corners = quad[[0, 3, 2, 1]].flatten().tolist()
    return page.transform(size_of(quad), Image.Transform.QUAD, corners, Image.Resampling.BICUBIC, fillcolor=255)
