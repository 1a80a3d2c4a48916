"""Turns a file's bytes into page images. PaddleOCR's own loaders take a damaged file for an empty page."""

import io
from collections.abc import Iterator

import pillow_heif
import pypdfium2
from PIL import Image, ImageOps, UnidentifiedImageError

from ocr_service.errors import UnreadableFile

MAX_MEGABYTES = 100
MAX_PAGES = 50
MAX_MEGAPIXELS = 120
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
    """One RGB page at a time. The content decides the kind of file, never its name."""
    check_size(len(content))
    return _pdf_pages(content) if b"%PDF-" in content[:1024] else _image_pages(content)


def _pdf_pages(content: bytes) -> Iterator[Image.Image]:
    try:
        with pypdfium2.PdfDocument(content) as document:
            _check_page_count(len(document))
            for page in document:
                yield page.render(scale=LONG_SIDE / max(page.get_size())).to_pil().convert("RGB")
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise UnreadableFile("the PDF needs a password", "PDF 设有密码，请去掉密码后重新提交。") from None
        raise _damaged("PDF") from None


def _image_pages(content: bytes) -> Iterator[Image.Image]:
    try:
        with Image.open(io.BytesIO(content), formats=("JPEG", "PNG", "TIFF", "HEIF")) as image:
            # Further frames of a phone's photo are previews and depth maps, not pages.
            count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
            _check_page_count(count)
            for index in range(count):
                if index:
                    image.seek(index)
                if image.width * image.height > MAX_MEGAPIXELS * 10**6:
                    raise Image.DecompressionBombError
                yield _on_paper(ImageOps.exif_transpose(image))
    except UnidentifiedImageError:
        raise UnreadableFile(
            "the file is not a PDF, JPG, PNG, TIFF or HEIC, or its start is damaged",
            "文件不是 PDF 或图片（JPG、PNG、TIFF、HEIC），或者已经损坏，请提交合同的扫描件。",
        ) from None
    except Image.DecompressionBombError:
        raise UnreadableFile(
            f"the image has more than {MAX_MEGAPIXELS} megapixels", "图片像素过多，请降低分辨率后重新扫描。"
        ) from None
    except (OSError, SyntaxError, ValueError, EOFError):
        raise _damaged("image") from None


def _on_paper(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):  # converting would clip every grey to white
        image = image.convert("I").point(lambda level: level / 256)
    page = image.convert("RGBA")
    page.thumbnail((LONG_SIDE, LONG_SIDE), Image.Resampling.LANCZOS)
    return Image.alpha_composite(Image.new("RGBA", page.size, "white"), page).convert("RGB")


def _check_page_count(count: int) -> None:
    if count > MAX_PAGES:
        raise UnreadableFile(
            f"the file has {count} pages; the limit is {MAX_PAGES}",
            f"文件有 {count} 页，超过 {MAX_PAGES} 页的上限，请每份合同单独扫描。",
        )


def _damaged(kind: str) -> UnreadableFile:
    return UnreadableFile(f"the {kind} is damaged or cut short", "文件已损坏或不完整，请重新扫描。")
