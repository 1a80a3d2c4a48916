"""Seals and pen strokes to put on a page. Sizes are in pixels; `em` is the height of a printed character."""

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter

RED, DARK_RED, BLUE, PURPLE, BLACK = (220, 40, 50), (120, 15, 25), (35, 55, 170), (110, 50, 160), (35, 35, 40)

# Each digit as one stroke through a unit square.
DIGITS = [
    [(0.5, 0), (0.1, 0.3), (0.1, 0.8), (0.5, 1), (0.9, 0.7), (0.9, 0.2), (0.5, 0)],
    [(0.1, 0.1), (0.5, 0), (0.9, 0.2), (0.1, 1), (1, 0.95)],
    [(0.1, 0.05), (0.8, 0.1), (0.4, 0.45), (0.9, 0.7), (0.6, 1), (0.1, 0.9)],
    [(0.7, 0), (0.15, 0.5), (0.2, 0.95), (0.8, 0.9), (0.8, 0.55), (0.2, 0.6)],
    [(0, 0.05), (0.9, 0), (0.4, 1)],
]


def press(page, mask, colour):
    ink = Image.new("RGB", page.size, "white")
    ink.paste(colour, mask=mask.filter(ImageFilter.BoxBlur(0.6)))
    return ImageChops.multiply(page, ink)


def pen(page, strokes, colour, rng, width=3):
    mask = Image.new("L", page.size)
    for stroke in strokes:
        corners = np.array(stroke, dtype=float)
        along = np.r_[0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum()]
        steps = np.linspace(0, along[-1], int(along[-1] / 4) + 2)
        points = np.column_stack([np.interp(steps, along, axis) for axis in corners.T])
        points += rng.uniform(0.5, 2) * np.sin(steps[:, None] / rng.uniform(15, 40, 2) + rng.uniform(0, 6, 2))
        ImageDraw.Draw(mask).line(points.flatten().tolist(), 255, width, joint="curve")
    return press(page, mask, colour)


def strike(box, em, rng):
    left, top, right, bottom = box
    y, tilt = (top + bottom) / 2, rng.uniform(-0.25, 0.25) * em
    return [[(left - rng.uniform(0.2, 0.8) * em, y - tilt), (right + rng.uniform(0.2, 0.8) * em, y + tilt)]]


def scribble(box, em, rng):
    left, top, right, bottom = box
    xs = np.arange(left - 0.3 * em, right + 0.6 * em, 0.35 * em)
    return [[(x, (top, bottom)[i % 2] + (i % 2 - 0.5) * rng.uniform(0, 0.9) * em) for i, x in enumerate(xs)]]


def writing(left, top, height, count, rng):
    strokes = []
    for place in range(count):
        digit = np.array(DIGITS[rng.integers(len(DIGITS))]) * (0.55, 1) * height * rng.uniform(0.9, 1.1)
        digit[:, 0] -= 0.2 * digit[:, 1]
        strokes.append(digit + np.array([left + (0.2 + 0.7 * place) * height, top + rng.uniform(-0.1, 0.1) * height]))
    return strokes


def seal(page, centre, size, colour, rng, square=False):
    """A frame with a ring of made-up characters in it, pressed unevenly."""
    width, height = size
    face = Image.new("L", (width, height))
    draw = ImageDraw.Draw(face)
    frame = draw.rectangle if square else draw.ellipse
    frame((0, 0, width - 1, height - 1), outline=255, width=int(rng.integers(5, 10)))
    for angle in np.linspace(0, 2 * np.pi, 12, endpoint=False):
        middle = np.array(size) * (0.5 + 0.33 * np.array([np.cos(angle), np.sin(angle)]))
        for _ in range(5):
            draw.line((middle + rng.uniform(-0.07, 0.07, (2, 2)) * size).flatten().tolist(), 255, 3)
    pressure = Image.fromarray(rng.integers(150, 256, (9, 9), dtype=np.uint8)).resize(size, Image.Resampling.BICUBIC)
    face = ImageChops.multiply(face, pressure).rotate(rng.uniform(-20, 20), Image.Resampling.BILINEAR, expand=True)
    mask = Image.new("L", page.size)
    mask.paste(face, (int(centre[0] - face.width / 2), int(centre[1] - face.height / 2)))
    return press(page, mask, colour)
