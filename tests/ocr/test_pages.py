import io

import pypdfium2
import pytest
from PIL import Image

from ocr_service import pages
from ocr_service.errors import UnreadableFile


def saved(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def pdf(count, size=(595, 842)):
    document = pypdfium2.PdfDocument.new()
    for _ in range(count):
        document.new_page(*size)
    document.save(file := io.BytesIO())
    return file.getvalue()


NOISE = Image.effect_noise((300, 200), 60)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"PK\x03\x04word/document.xml", "not a PDF"),
        (saved(NOISE, "JPEG")[:5000], "cut short"),
        (saved(NOISE, "PNG")[:5000], "cut short"),
        (saved(NOISE, "PDF")[:5000], "cut short"),
        (pdf(pages.MAX_PAGES + 1), "51 pages"),
        (saved(Image.new("1", (14000, 14000)), "PNG"), "megapixels"),
    ],
    ids=["empty", "docx", "jpeg", "png", "pdf", "pages", "pixels"],
)
def test_a_bad_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(UnreadableFile, match=cause):
        list(pages.decode(content))


def test_every_page_of_a_pdf_is_rendered_large_enough_to_read_however_small_it_claims_to_be():
    assert [page.height for page in pages.decode(pdf(3, size=(240, 300)))] == [pages.LONG_SIDE] * 3


def test_a_transparent_background_becomes_paper():
    (page,) = pages.decode(saved(Image.new("RGBA", (20, 20)), "PNG"))
    assert page.getpixel((5, 5)) == (255, 255, 255)


def test_a_sixteen_bit_scan_keeps_its_greys():
    (page,) = pages.decode(saved(Image.new("I;16", (20, 20), 40 * 256), "PNG"))
    assert page.getpixel((5, 5)) == (40, 40, 40)


def test_a_photo_is_turned_as_its_camera_says():
    exif = Image.Exif()
    exif[0x0112] = 6
    (page,) = pages.decode(saved(NOISE, "JPEG", exif=exif))
    assert page.size == (200, 300)
