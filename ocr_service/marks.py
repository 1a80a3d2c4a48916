"""Finds ink that was added after printing: seals and pen."""

from collections.abc import Mapping
from dataclasses import dataclass

from PIL import Image

from ocr_service.imaging import Quad
from ocr_service.text import Box, Span


@dataclass(frozen=True)
class Mark:
    pass


def find_marks(original: Image.Image, quads: Mapping[Box, Quad], runs: Mapping[Box, Span]) -> list[Mark]:
    return []
