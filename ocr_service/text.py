"""Text as it was read: each character keeps its score and its place."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property

SURE = 0.9  # a character that scores less is in doubt
CERTAIN = 0.95


@dataclass(frozen=True, eq=False)
class Box:
    """Where the detector found a run of text, in pixels on the page once it is upright and level."""

    page: int
    left: float
    right: float
    y: float
    height: float
    # Left, top, right and bottom as fractions of the page as the file shows it, for pointing at the original.
    in_file: tuple[float, float, float, float]


@dataclass(frozen=True, eq=False, slots=True)
class Glyph:
    char: str
    score: float
    x: float
    box: Box | None  # None for the gaps and line ends that layout puts in


@dataclass(frozen=True)
class Span:
    glyphs: tuple[Glyph, ...] = ()

    @classmethod
    def join(cls, spans: Iterable["Span"]) -> "Span":
        return cls(tuple(glyph for span in spans for glyph in span.glyphs))

    def __len__(self) -> int:
        return len(self.glyphs)

    def __getitem__(self, where: slice) -> "Span":
        return Span(self.glyphs[where])

    def group(self, match: re.Match[str], name: int | str = 0) -> "Span":
        return self[slice(*match.span(name))]

    @cached_property
    def text(self) -> str:
        """For matching: half-width, and one character for each glyph."""
        return "".join([_half_width(glyph.char) for glyph in self.glyphs])

    @property
    def printed(self) -> str:
        """For people. The models cannot tell a comma's or semicolon's width, so the text beside it decides."""
        text = "".join(glyph.char for glyph in self.glyphs if glyph.box)
        return re.sub(r"(?<=[一-鿿])[,;]|[,;](?=[一-鿿])", lambda mark: {",": "，", ";": "；"}[mark[0]], text)

    @property
    def score(self) -> float:
        return min((glyph.score for glyph in self.glyphs), default=0.0)

    @cached_property
    def boxes(self) -> list[Box]:
        return list(dict.fromkeys(glyph.box for glyph in self.glyphs if glyph.box))

    @cached_property
    def box(self) -> Box:
        return self.boxes[0]


@cache
def _half_width(char: str) -> str:
    folded = unicodedata.normalize("NFKC", char)
    return folded if len(folded) == 1 else char
