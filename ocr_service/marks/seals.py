"""Finds seals by their frames: a ring, an oval or a rectangle with more of the same ink inside it."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from ocr_service.marks.sheet import EM, Layer, Points, blots, grown, straight

SMALLEST, LARGEST = 4.5 * EM, 24 * EM  # about 16 and 85 mm
FRAMED = 0.6  # share of a frame that must show, beyond what shows just outside it
FILLED = 0.03  # share of the inside that is inked; a ring drawn round a value is empty
TRIES = 40
_TURN = np.linspace(0, 2 * np.pi, 96, endpoint=False)


def find_seals(ink: Layer, frames: Layer) -> Iterator[Points]:
    """Each seal's outline. `frames` is the part of `ink` that may belong to one."""
    step = EM // 3
    coarse = np.ascontiguousarray(grown(frames, step, step)[::step, ::step])
    for group in blots(grown(coarse, 5, 5), SMALLEST / step):
        if min(group.width, group.height) * step < SMALLEST / 2 + EM:
            continue
        corner = (np.array([group.left, group.top]) * step - 2 * EM).clip(0)
        right, bottom = np.array([group.left + group.width, group.top + group.height]) * step + 2 * EM
        window = slice(corner[1], bottom), slice(corner[0], right)
        own, around = np.zeros_like(frames[window]), ink[window].copy()
        cv2.fillPoly(own, [group.outline * step - corner], (255,))
        own &= frames[window]
        # The parties' seals often overlap.
        while (outline := _best_frame(own, around, corner, ink)) is not None:
            yield outline
            for layer in (own, around):
                erase(layer, outline - corner)


def erase(layer: Layer, seal: Points) -> None:
    cv2.fillConvexPoly(layer, widened(seal, EM / 2).astype(np.int32), (0,))


def widened(outline: Points, by: float) -> Points:
    spokes = outline - outline.mean(axis=-2, keepdims=True)
    return np.asarray(outline + by * spokes / np.hypot(spokes[..., :1], spokes[..., 1:]))


def all_over(outline: Points) -> Points:
    """Points spread evenly over what the outline holds."""
    centre = outline.mean(axis=0)
    return np.concatenate([centre + (outline - centre) * share for share in np.linspace(0, 1, 24) ** 0.5])


def _best_frame(own: Layer, around: Layer, corner: Points, page: Layer) -> Points | None:
    if cv2.countNonZero(own) < 5 * SMALLEST:
        return None
    for outlines, near in _candidates(own, around):
        # Half a seal at the page's edge is judged by the half that is there.
        on_page = ((outlines + corner >= EM) & (outlines + corner < np.array(page.shape[::-1]) - EM)).all(axis=2)
        shares = (_shows(near, outlines) & on_page).sum(axis=1) / np.maximum(on_page.sum(axis=1), len(_TURN) / 3)
        if shares.max() >= FRAMED and _filled(page, outline := outlines[shares.argmax()] + corner):
            return np.asarray(outline)
    return None


def _candidates(own: Layer, around: Layer) -> Iterator[tuple[Points, Layer]]:
    """Outlines, with the ink to test them on. Any ink may bear out an oval, but a table's cells are rectangles."""
    if len(ovals := _ovals(own)):
        near = grown(around, 3, 3)
        best = ovals[_shows(near, ovals).sum(axis=1).argsort()[-3:]]
        yield np.concatenate([best, _outlines(_refitted(oval, around) for oval in best)]), near
    if len(rectangles := _rectangles(own)):
        yield rectangles, grown(own, 3, 3)


def _shows(ink: Layer, outlines: Points) -> Layer:
    return np.asarray(_inked(ink, outlines) & ~_inked(ink, widened(outlines, 0.6 * EM)))


def _inked(ink: Layer, places: Points) -> Layer:
    """For rows of points. Nothing is inked beyond the layer's edge."""
    return np.asarray(cv2.remap(ink, places.astype(np.float32), np.empty(0), cv2.INTER_NEAREST) > 0)


def _filled(ink: Layer, outline: Points) -> bool:
    return bool(_inked(ink, all_over(widened(outline, -0.7 * EM))[None]).mean() > FILLED)


def _ovals(ink: Layer) -> Points:
    """Ellipses through a few of the outermost points at a time, since print and pen stick out of the ring."""
    curved: Layer = ink & ~grown(straight(ink, 5 * EM) | straight(grown(ink, 2, 1), 3 * EM // 2, upright=True), 5, 5)
    if cv2.countNonZero(curved) < SMALLEST:
        return np.empty(0)
    edges = _edges(curved).astype(np.float32)
    hull = cv2.convexHull(edges)[:, 0]
    random = np.random.default_rng(0)
    # Six points from an arc, which is anything from a third of the way round to all of it.
    start, arc = random.random((TRIES, 1)), random.uniform(1 / 3, 1, (TRIES, 1))
    shares = start + arc * (np.arange(6) + random.random((TRIES, 6))) / 6
    sixes = (six for rim in (hull, _farthest(edges[::4])) for six in rim[(shares * len(rim)).astype(int) % len(rim)])
    return _outlines(sixes)


def _refitted(oval: Points, ink: Layer) -> Points:
    """The middle of the ink on each spoke that crosses a lone line near this oval."""
    spokes = oval[:, None] + (widened(oval, 1) - oval)[:, None] * np.arange(-9, 8)[:, None]
    inked = _inked(ink, spokes)
    lone = ~inked[:, 0] & ~inked[:, -1] & (np.diff(inked, axis=1).sum(axis=1) == 2)
    return np.asarray((spokes * inked[..., None])[lone].sum(axis=1) / inked[lone].sum(axis=1, keepdims=True))


def _outlines(samples: Iterable[Points]) -> Points:
    """The ellipse through each set of points, if a seal could have its shape."""
    ellipses = (cv2.fitEllipse(points.astype(np.float32)) for points in samples if len(points) > 5)
    fits = [
        (*centre, *axes, np.radians(angle))
        for centre, axes, angle in ellipses
        if min(axes) >= SMALLEST and max(axes) <= min(LARGEST, 2 * min(axes))
    ]
    x, y, width, height, turn = np.array(fits).reshape(-1, 5).T[..., None]
    ring = x + 1j * y + ((width / 2 - 1) * np.cos(_TURN) + 1j * (height / 2 - 1) * np.sin(_TURN)) * np.exp(1j * turn)
    return np.stack([ring.real, ring.imag], axis=2)


def _farthest(edges: Points) -> Points:
    """In each direction from the middle. Unlike the hull, it keeps the ring right beside what sticks out."""
    spokes = (edges - edges.mean(axis=0)) @ (1, 1j)
    order = np.argsort(-abs(spokes))
    return np.asarray(edges[order[np.unique((np.angle(spokes[order]) * 15).round(), return_index=True)[1]]])


def _rectangles(ink: Layer) -> Points:
    """At each tilt, the outermost lines along which the ink piles up."""
    points, along = _edges(ink) @ (1, 1j), np.linspace(0, 1, len(_TURN) // 4, endpoint=False)
    found = []
    for tilt in np.exp(1j * np.radians(np.arange(0, 90, 2))):
        level = points / tilt
        (left, right), (top, bottom) = _sides(level.real), _sides(level.imag)
        short, long = sorted((right - left, bottom - top))
        if short >= SMALLEST and long <= min(LARGEST, 3 * short):
            corners = np.array([left + 1j * top, right + 1j * top, right + 1j * bottom, left + 1j * bottom])
            frame = (corners[:, None] + (np.roll(corners, -1) - corners)[:, None] * along).flatten() * tilt
            found.append(np.column_stack([frame.real, frame.imag]))
    return np.array(found)


def _edges(ink: Layer) -> Points:
    return np.concatenate(cv2.findContours(ink, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0])[:, 0]


def _sides(places: Points) -> tuple[float, float]:
    start = places.min()
    counts = np.bincount(((places - start) / 2).astype(int))
    piles = np.flatnonzero(counts >= 0.5 * counts.max())
    return start + 2 * piles[0] + 2, start + 2 * piles[-1]
