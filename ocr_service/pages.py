"""Turns a file's bytes into page images. PaddleOCR's own loaders take a damaged file for an empty page."""

import io
import warnings
from collections.abc import Iterator
from contextlib import suppress

import pillow_heif
import pypdfium2
from PIL import ExifTags, Image, ImageOps, ImageSequence, UnidentifiedImageError
from PIL.TiffImagePlugin import TiffImageFile
from pypdfium2 import raw

from ocr_service import kinds
from ocr_service.errors import UnreadableFile

MAX_MEGABYTES = 100
MAX_PAGES = 50
MAX_MEGAPIXELS = 120
MAX_ELONGATION = 10  # past this, a page is too few pixels wide to read
LONG_SIDE = 2400  # an A4 page at about 200 dpi, whatever size the file says it has

pillow_heif.register_heif_opener()


def check_size(size: int) -> None:
    if size == 0:
        raise UnreadableFile("the file is empty", "文件是空的，请重新扫描。")
    if size > MAX_MEGABYTES * 2**20:
        raise UnreadableFile(
            f"the file is larger than {MAX_MEGABYTES} MB", f"文件超过 {MAX_MEGABYTES} MB，请降低分辨率后重新扫描。"
        )


def decode(content: bytes) -> Iterator[Image.Image]:
    """One RGB page at a time, once all of them are known to be within the limits."""
    check_size(len(content))
    return _pdf_pages(content) if kinds.is_pdf(content) else _image_pages(content)


def _pdf_pages(content: bytes) -> Iterator[Image.Image]:
    try:
        with _open_pdf(content) as document:
            document.init_forms()  # or filled fields are not drawn
            _check_page_count(len(document))
            for page in document:
                _check_shape(*page.get_size())
                for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
                    _check_pixels(*picture.get_px_size())
                page.close()
            for page in document:
                yield page.render(scale=LONG_SIDE / max(page.get_size())).to_pil().convert("RGB")
                page.close()  # frees its decoded pictures
    except pypdfium2.PdfiumError:
        raise kinds.damaged("PDF") from None


def _open_pdf(content: bytes) -> pypdfium2.PdfDocument:
    # PDFium would open what is left of a file cut short, and draw the missing parts as blank paper.
    end = content.rfind(b"startxref")
    if end < 0 or content.find(b" obj", end) >= 0:
        raise kinds.damaged("PDF")
    # Given bytes, PdfDocument blames a file with no pages for the error of the file before it.
    if handle := raw.FPDF_LoadMemDocument64(content, len(content), None):
        return pypdfium2.PdfDocument(handle)
    match raw.FPDF_GetLastError():
        case raw.FPDF_ERR_PASSWORD:
            raise UnreadableFile("the PDF needs a password", "PDF 设有密码，请去掉密码后重新提交。")
        case raw.FPDF_ERR_SECURITY:
            raise UnreadableFile(
                "the PDF is encrypted with a certificate or by a rights manager", "PDF 已加密，请解密后重新提交。"
            )
    raise kinds.damaged("PDF")


def _image_pages(content: bytes) -> Iterator[Image.Image]:
    try:
        with Image.open(io.BytesIO(content), formats=kinds.PICTURES) as image:
            # Further frames of a phone's photo are previews and depth maps, not pages.
            frames = _tiff_frames(content) if image.format == "TIFF" else [image.tell()]
            _check_page_count(len(frames))
            for frame in frames:
                image.seek(frame)
                _check_pixels(*image.size)
                _check_shape(*image.size)
            for frame in frames:
                image.seek(frame)
                yield _on_paper(image)
    except UnidentifiedImageError:
        raise kinds.not_a_scan(content) from None
    except Image.DecompressionBombError:
        raise _too_many_pixels() from None
    except (OSError, SyntaxError, ValueError, EOFError, TypeError, KeyError, RuntimeError, UserWarning):
        raise kinds.damaged("image") from None


def _tiff_frames(content: bytes) -> list[int]:
    """Those that are pages, not thumbnails."""
    # Where the list of pages is cut short, Pillow only warns, and gives the pages before the cut.
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Corrupt EXIF data|Truncated File Read")
        with TiffImageFile(io.BytesIO(content)) as tiff:
            subfile_types = [tiff.tag_v2.get(ExifTags.Base.NewSubfileType, 0) for _ in ImageSequence.Iterator(tiff)]
    return [frame for frame, bits in enumerate(subfile_types) if not bits & 1] or [0]


def _on_paper(image: Image.Image) -> Image.Image:
    """Shrunk before anything copies it: a full-size photo is half of the process's memory."""
    stretch = _pixel_height(image)
    image.draft(None, _fitted(image.width, image.height))
    image.load()
    page = image
    if page.mode.startswith("I;16"):  # converting would clip every grey to white
        page = page.convert("I").point(lambda level: level / 256).convert("L")
    mode = "RGBA" if page.has_transparency_data else "L" if page.mode in ("1", "L") else "RGB"
    if page.mode != mode:
        page = page.convert(mode)
    page = page.resize(_fitted(page.width, page.height * stretch), Image.Resampling.LANCZOS)
    with suppress(Exception):  # damaged EXIF fails in many ways, and the engine finds the way up without it
        ImageOps.exif_transpose(page, in_place=True)
    if mode == "RGBA":
        page = Image.alpha_composite(Image.new("RGBA", page.size, "white"), page)
    return page.convert("RGB")


def _pixel_height(image: Image.Image) -> float:
    """In pixel widths, once upright. A fax has 204 dots to the inch across and 98 down."""
    if not isinstance(image, TiffImageFile):
        return 1
    across, down = (float(image.tag_v2.get(tag, 0)) for tag in (ExifTags.Base.XResolution, ExifTags.Base.YResolution))
    if not (across > 0 and 1 / 4 < down / across < 4):
        return 1
    return down / across if image.tag_v2.get(ExifTags.Base.Orientation, 1) > 4 else across / down


def _fitted(width: float, height: float) -> tuple[int, int]:
    scale = min(1, LONG_SIDE / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def _check_page_count(count: int) -> None:
    if count == 0:
        raise UnreadableFile("the file has no pages", "文件里没有页面，请重新扫描。")
    if count > MAX_PAGES:
        raise UnreadableFile(
            f"the file has {count} pages; the limit is {MAX_PAGES}",
            f"文件有 {count} 页，超过 {MAX_PAGES} 页的上限，请每份合同单独扫描。",
        )


def _check_shape(width: float, height: float) -> None:
    if not 0 < max(width, height) <= MAX_ELONGATION * min(width, height):
        raise UnreadableFile(
            f"a page is more than {MAX_ELONGATION} times as long as it is wide",
            "页面过于狭长，请不要拼成长图，按页扫描后重新提交。",
        )


def _check_pixels(width: int, height: int) -> None:
    if width * height > MAX_MEGAPIXELS * 10**6:
        raise _too_many_pixels()


def _too_many_pixels() -> UnreadableFile:
    return UnreadableFile(
        f"an image has more than {MAX_MEGAPIXELS} megapixels",
        f"图片超过 {MAX_MEGAPIXELS / 100:g} 亿像素，请降低分辨率后重新扫描。",
    )
