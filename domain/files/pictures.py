"""Upright JPEGs of photos and scans, which every browser can show. `preview` runs in a process apart."""

import io
from typing import NamedTuple

import pillow_heif
import pypdfium2
from PIL import Image, ImageOps
from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

from domain.core.errors import NotFound, TooLarge
from domain.files.rules import PDF, Unopenable

LONGEST_SIDE = 1800
MAX_PIXELS = 120_000_000

pillow_heif.register_heif_opener()
# `_ensure_pixels` holds a limit of its own, with a message that a user understands.
Image.MAX_IMAGE_PIXELS = None


class Preview(NamedTuple):
    jpeg: bytes
    pages: int


def preview(content: bytes, content_type: str, page: int = 1) -> Preview:
    try:
        image, pages = _pdf_page(content, page) if content_type == PDF else _photo(content, page)
    except (OSError, ValueError, EOFError, SyntaxError, RuntimeError):
        raise Unopenable.damaged() from None
    paper = Image.new("RGB", image.size, "white")
    paper.paste(image, mask=image.getchannel("A"))
    # Drawn afresh, so it has no EXIF: neither an orientation to apply twice, nor the place where it was taken.
    jpeg = io.BytesIO()
    paper.save(jpeg, "JPEG", quality=85)
    return Preview(jpeg.getvalue(), pages)


def cropped(jpeg: bytes, box: tuple[float, float, float, float]) -> bytes:
    """A part of a previewed page, given as fractions of it, with a margin that shows what stands around."""
    page, part, margin = Image.open(io.BytesIO(jpeg)), io.BytesIO(), LONGEST_SIDE // 100
    left, top, right, bottom = (round(edge * side) for edge, side in zip(box, page.size * 2, strict=True))
    left, top = max(left - 2 * margin, 0), max(top - margin, 0)
    right, bottom = min(right + 2 * margin, page.width), min(bottom + margin, page.height)
    page.crop((left, top, right, bottom)).save(part, "JPEG", quality=90)
    return part.getvalue()


def shrunk(jpeg: bytes, longest_side: int) -> bytes:
    with Image.open(io.BytesIO(jpeg)) as page:
        page.thumbnail((longest_side, longest_side))
        page.save(small := io.BytesIO(), "JPEG")
    return small.getvalue()


def _pdf_page(content: bytes, number: int) -> tuple[Image.Image, int]:
    document = pypdfium2.PdfDocument(content)
    try:
        _ensure_page(number, len(document))
        page = document[number - 1]
        for picture in page.get_objects([FPDF_PAGEOBJ_IMAGE]):
            _ensure_pixels(*picture.get_px_size())
        return page.render(scale=LONGEST_SIDE / max(page.get_size())).to_pil().convert("RGBA"), len(document)
    finally:
        document.close()


def _photo(content: bytes, number: int) -> tuple[Image.Image, int]:
    with Image.open(io.BytesIO(content), formats=("JPEG", "PNG", "WEBP", "TIFF", "HEIF")) as image:
        # The further frames of other formats are depth maps and animation, not pages.
        pages = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
        _ensure_page(number, pages)
        if pages > 1:
            image.seek(number - 1)
        _ensure_pixels(*image.size)
        image.draft("RGB", (LONGEST_SIDE, LONGEST_SIDE))
        upright = ImageOps.exif_transpose(image)
        # Or its pixels would be held beside each copy that follows.
        image.close()
    if upright.mode.startswith("I;16"):
        # Converting would clip every grey to white.
        upright = upright.convert("I").point(lambda level: level / 256)
    upright = upright.convert("RGBA")
    upright.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return upright, pages


def _ensure_pixels(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise TooLarge(f"图片不能超过 {MAX_PIXELS // 10_000} 万像素")


def _ensure_page(number: int, pages: int) -> None:
    if not 1 <= number <= pages:
        raise NotFound(f"这个文件只有 {pages} 页")
