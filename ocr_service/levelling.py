"""Where text would lie if the page were level."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ocr_service.imaging import Quad, size_of
from ocr_service.text import Box


def place(quads: Sequence[Quad], page: int, size: tuple[int, int], turn: int) -> list[Box]:
    """Boxes on the levelled page. It has `size` after being turned `turn` degrees anticlockwise."""
    centre, skew = np.array(size) / 2, _skew(quads)
    boxes = []
    for quad in quads:
        x, y = _rotate(quad.mean(axis=0) - centre, skew) + centre
        width, height = size_of(quad)
        original = (_rotate(quad / size - 0.5, -np.radians(turn)) + 0.5).clip(0, 1)
        (left, top), (right, bottom) = original.min(axis=0).tolist(), original.max(axis=0).tolist()
        boxes.append(Box(page, x - width / 2, x + width / 2, y, height, (left, top, right, bottom)))
    return boxes


def _skew(quads: Sequence[Quad]) -> float:
    """The longest lines show the slope best; a short box is often drawn level whatever its text does."""
    edges = [quad[1] - quad[0] for quad in sorted(quads, key=size_of)[-7:]]
    return float(np.median([np.arctan2(rise, run) for run, rise in edges])) if edges else 0.0


def _rotate(points: NDArray[np.float64], anticlockwise: float) -> NDArray[np.float64]:
    cos, sin = np.cos(anticlockwise), np.sin(anticlockwise)
    return points @ np.array([[cos, -sin], [sin, cos]], dtype=np.float64)
