"""Where text would lie if the page were level and seen squarely.

On a photographed page the lines of text meet in one far point, and the columns in another. So either family is
described by two numbers: its slope through the page's centre, and how that slope grows across the page.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ocr_service.imaging import Quad, size_of
from ocr_service.text import Box

Floats = NDArray[np.float64]
Fan = tuple[float, float]  # slope and growth, with lengths in units of the page's longer side

LONG = 5  # times its height; a shorter box is often drawn level whatever its text does
STEP = (0.01, 0.04)  # between the fans that are tried
BETTER = 1.2  # how much better another fan must line the boxes up to replace the expected one


def place(quads: Sequence[Quad], page: int, size: tuple[int, int], turn: int) -> list[Box]:
    """Boxes on the levelled page. It has `size` after being turned `turn` degrees anticlockwise."""
    if not len(quads):
        return []
    centre, unit = np.array(size) / 2, max(size)
    corners = (np.array(quads) - centre) / unit
    widths, heights = np.array([size_of(quad) for quad in quads], dtype=np.float64).T
    starts, ends = (corners[:, 0] + corners[:, 3]) / 2, (corners[:, 1] + corners[:, 2]) / 2
    x, y = np.stack([starts, (starts + ends) / 2, ends]).transpose(2, 0, 1)
    grain = float(np.median(heights)) / unit / 5
    rows = _sharpest(x[1:2], y[1:2], _from_long_lines(starts, ends, widths / heights), (2, 2), grain)
    columns = _sharpest(y, x, (-rows[0], 0.0), (10, 9), grain)
    lefts, _, rights = _straightened(y, x, *columns) * unit + centre[0]
    levels = _straightened(x[1], y[1], *rows) * unit + centre[1]
    return [
        Box(page, float(left), float(right), float(level), float(height), _in_file(quad / size, turn))
        for quad, left, right, level, height in zip(quads, lefts, rights, levels, heights, strict=True)
    ]


def _straightened(along: Floats, across: Floats, slope: float | Floats, growth: float | Floats) -> Floats:
    """Where the fan's line through each point crosses the middle of the page."""
    return (across - slope * along) / (1 + growth * along)


def _from_long_lines(starts: Floats, ends: Floats, aspects: Floats) -> Fan:
    """By medians, so that a seal's slanted lettering counts for nothing."""
    longest = np.argsort(aspects)[-np.clip((aspects > LONG).sum(), 3, 16) :]
    (run, rise), (x, y) = (ends - starts)[longest].T, starts[longest].T
    slopes = (rise / np.maximum(run, 1e-6)).clip(-1, 1)
    levels = y - slopes * x
    apart = levels[:, None] - levels
    far = apart > 0.15
    growth = float(np.median((slopes[:, None] - slopes)[far] / apart[far])) if far.sum() >= 3 else 0.0
    growth = float(np.clip(growth, -0.5, 0.5))
    return float(np.median(slopes - growth * levels)), growth


def _sharpest(along: Floats, across: Floats, expected: Fan, reach: tuple[int, int], grain: float) -> Fan:
    """Of the fans near the expected one, that which puts the most pairs of points in line. Rows are kinds of point."""
    axes = (mean + step * np.arange(-count, count + 1) for mean, step, count in zip(expected, STEP, reach, strict=True))
    slopes, growths = (grid.reshape(-1, 1) for grid in np.meshgrid(*axes))
    count, pairs = int(2 / grain) + 2, np.zeros(len(slopes))
    for points in zip(along, across, strict=True):
        bins = ((_straightened(points[0], points[1], slopes, growths) + 1) / grain).clip(0, count - 1).astype(int)
        bins += count * np.arange(len(slopes))[:, None]
        filled = np.bincount(bins.ravel(), minlength=count * len(slopes) + 1)
        pairs += (filled[bins] + filled[bins + 1]).sum(axis=1)
    best = int(pairs.argmax())
    return (slopes[best, 0], growths[best, 0]) if pairs[best] > BETTER * pairs[len(pairs) // 2] else expected


def _in_file(fractions: Quad, turn: int) -> tuple[float, float, float, float]:
    cos, sin = np.cos(np.radians(turn)), np.sin(np.radians(turn))
    original = ((fractions - 0.5) @ np.array([[cos, sin], [-sin, cos]]) + 0.5).clip(0, 1)
    (left, top), (right, bottom) = original.min(axis=0).tolist(), original.max(axis=0).tolist()
    return left, top, right, bottom
