"""The text that a PDF made from a document carries. It counts only where the page is seen to say the same."""

import ctypes
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from unicodedata import normalize

import numpy as np
import pypdfium2
from pypdfium2 import raw

from ocr_service.engine import Page
from ocr_service.text import SURE, Box, Glyph, Span

# A page that is mostly one picture is a scan, and its text is some other OCR's guess.
SCAN_COVERS = 0.5
MOST_LETTERS = 20_000
_GRID = 10_000
_LOOK_ALIKE = str.maketrans("OoIl×xX,;—–一〇", "0011***.:---0")


@dataclass(frozen=True)
class Letter:
    char: str
    x: float  # its centre, as fractions of the page as the file shows it
    y: float


def letters_on(content: bytes, number: int) -> list[Letter]:
    """The visible letters of one page. A file that is not a PDF has none."""
    try:
        with pypdfium2.PdfDocument(content) as document:
            page = document[number - 1]
            text = page.get_textpage()
            if not 0 < text.count_chars() <= MOST_LETTERS or _is_scan(page):
                return []
            return [letter for index in range(text.count_chars()) if (letter := _letter(page, text, index))]
    except pypdfium2.PdfiumError:
        return []


def claims(letters: Sequence[Letter], page: Page) -> dict[Box, Span]:
    """What the letters say is written in each box that the detector found."""
    if not letters:
        return {}
    centres = np.array([(letter.x, letter.y) for letter in letters]) - 0.5
    for _ in range(page.turn // 90):
        centres = centres[:, ::-1] * (1, -1)
    centres = (centres + 0.5) * page.image.shape[::-1]
    claimed = {}
    for box, quad in page.quads.items():
        sides = quad[[1, 3]] - quad[0]
        along, down = ((centres - quad[0]) @ sides.T / (sides**2).sum(axis=1)).T
        inside = np.flatnonzero((abs(along - 0.5) < 0.5) & (abs(down - 0.5) < 0.4))
        claimed[box] = Span(
            tuple(
                Glyph(letters[index].char, 1.0, box.left + along[index] * (box.right - box.left), box)
                for index in sorted(inside, key=lambda index: along[index])
            )
        )
    return claimed


def agrees(claim: Span, seen: Span) -> bool:
    """They may differ in characters that look alike, and in a few Chinese ones that the model was unsure of."""
    claimed, read = claim.text.translate(_LOOK_ALIKE), seen.text.translate(_LOOK_ALIKE)
    doubted = 0
    for change, start, end, read_start, read_end in SequenceMatcher(None, claimed, read, autojunk=False).get_opcodes():
        if change != "equal":
            if end - start != read_end - read_start or not _unsure(seen.glyphs[read_start:read_end]):
                return False
            doubted += end - start
    return bool(claim) and doubted * 4 <= len(claim)


def _unsure(glyphs: Iterable[Glyph]) -> bool:
    return all(glyph.score < SURE and not glyph.char.isascii() for glyph in glyphs)


def _is_scan(page: pypdfium2.PdfPage) -> bool:
    width, height = page.get_size()
    bounds = (picture.get_bounds() for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return bool(covered > SCAN_COVERS * width * height)


def _letter(page: pypdfium2.PdfPage, text: pypdfium2.PdfTextPage, index: int) -> Letter | None:
    char = chr(raw.FPDFText_GetUnicode(text, index))
    mode = raw.FPDFTextObj_GetTextRenderMode(raw.FPDFText_GetTextObject(text, index))
    if char.isspace() or not char.isprintable() or mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE:
        return None
    if "⺀" <= char <= "⿕":  # fonts give a radical for the character that shares its glyph
        char = normalize("NFKC", char)
    left, bottom, right, top = text.get_charbox(index, loose=True)
    x, y = ctypes.c_int(), ctypes.c_int()
    raw.FPDF_PageToDevice(page, 0, 0, _GRID, _GRID, 0, (left + right) / 2, (bottom + top) / 2, x, y)
    return Letter(char, x.value / _GRID, y.value / _GRID)
