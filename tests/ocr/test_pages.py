import io
import random
import struct

import pytest
import xlsxwriter
from PIL import ExifTags, Image, ImageOps, TiffImagePlugin

from ocr_service import pages
from ocr_service.errors import UnreadableFile
from tests.ocr.samples import BLACK_CORNER, encrypted_pdf, heic, oriented, pdf, saved, stream, zipped

RANDOM = random.Random(1).randbytes(60 * 40)
NOISE = Image.frombytes("L", (60, 40), RANDOM)
PAGE = ImageOps.expand(Image.new("L", (50, 100)), (0, 0, 50, 100), fill=255)  # black at the top left
INK = ImageOps.invert(PAGE)
SIDEWAYS = PAGE.rotate(90, expand=True)  # as a camera stores it, with orientation 6
FAX = PAGE.convert("1").resize((100, 100))


def tiff(*frames):
    """Each frame is an image and its tags."""
    with TiffImagePlugin.AppendingTiffWriter(file := io.BytesIO()) as writer:
        for image, tags in frames:
            image.save(writer, "TIFF", tiffinfo=tags)
            writer.newFrame()
        return file.getvalue()


def claiming(side):
    """A JPEG whose header gives a size that it has no pixels for."""
    size = struct.Struct(">HH")
    return saved(NOISE, "JPEG").replace(size.pack(NOISE.height, NOISE.width), size.pack(side, side), 1)


def workbook():
    xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}).close()
    return file.getvalue()


def pdf_with_picture(side):
    entries = f"/Subtype /Image /Width {side} /Height {side} /ColorSpace /DeviceGray /BitsPerComponent 1"
    return pdf(b"/I Do", stream(b"\0", entries), page="/Resources << /XObject << /I 4 0 R >> >>")


def annotated(entries, catalog=""):
    annotation = f"<< /Type /Annot /F 4 /Rect [0 100 50 200] {entries} >>".encode()
    looks = stream(BLACK_CORNER, "/Subtype /Form /BBox [0 100 50 200]")
    return pdf(b"", annotation, looks, page="/Annots [4 0 R]", catalog=catalog)


def clear_paper():
    page = Image.frombytes("P", PAGE.size, PAGE.point(bool).tobytes())
    page.putpalette([0, 0, 0] * 2)
    return saved(page, "PNG", transparency=1)


REFUSED = {
    "empty": (lambda: b"", "empty"),
    "docx": (lambda: zipped("[Content_Types].xml", "_rels/.rels", "word/document.xml"), "really a Word document"),
    "xlsx": (workbook, "really an Excel workbook"),
    "zipped pdf": (lambda: zipped("a.pdf", content=pdf()), "really a ZIP archive"),
    "ofd": (lambda: zipped("OFD.xml", "Doc_0/Document.xml"), "really an OFD document"),
    "html": (lambda: "\ufeff<!DOCTYPE html><title>请登录</title>".encode(), "really a web page"),
    "text": (lambda: "采购合同\r\n甲方：某某医药有限公司\r\n".encode("gbk"), "really plain text"),
    "gif": (lambda: saved(PAGE, "GIF"), r"really a \.gif file"),
    "scrambled": (lambda: RANDOM, "unknown kind, damaged or encrypted"),
    "zeros": (lambda: bytes(5000), "unknown kind, damaged or encrypted"),
    "password": (lambda: encrypted_pdf(b"secret"), "needs a password"),
    "certificate": (lambda: pdf(b"", b"<< /Filter /Adobe.PubSec >>", trailer="/Encrypt 4 0 R"), "certificate"),
    "no pages": (lambda: pdf(count=0), "no pages"),
    "update cut short": (lambda: pdf() + b"3 0 obj\n<< /Length 90 >>\nstream\n0 0", "cut short"),
    "pdf pages": (lambda: pdf(count=51), "51 pages"),
    "tiff pages": (lambda: tiff(*[(NOISE, {})] * 51), "51 pages"),
    "pixels": (lambda: claiming(11000), "120 megapixels"),
    "far more pixels": (lambda: claiming(60000), "120 megapixels"),
    "narrow later page": (lambda: tiff((NOISE, {}), (Image.new("1", (10, 900)), {})), "as long as it is wide"),
    "pixels in a pdf": (lambda: pdf_with_picture(40000), "120 megapixels"),
    "narrow pdf": (lambda: pdf(size=(3, 14400)), "as long as it is wide"),
    "narrow picture": (lambda: saved(Image.new("L", (10, 900)), "PNG"), "as long as it is wide"),
}


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(("make", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_bad_file_is_refused_with_its_cause_before_any_page_is_read(make, cause):
    with pytest.raises(UnreadableFile, match=cause):
        next(pages.decode(make()))


def test_a_file_is_not_blamed_for_the_fault_of_the_one_before():
    for content, cause in ((encrypted_pdf(b"secret"), "password"), (pdf(count=0), "no pages")):
        with pytest.raises(UnreadableFile, match=cause):
            next(pages.decode(content))


WHOLE = {
    "jpeg": lambda: saved(NOISE, "JPEG"),
    "progressive jpeg": lambda: saved(NOISE, "JPEG", progressive=True),
    "png": lambda: saved(NOISE, "PNG"),
    "webp": lambda: saved(NOISE, "WEBP"),
    "heic": lambda: heic(NOISE),
    "tiff": lambda: tiff(*[(NOISE, {})] * 3),
    "fax": lambda: saved(NOISE.convert("1"), "TIFF", compression="group4", save_all=True, append_images=[FAX, FAX]),
    "pdf": lambda: saved(NOISE, "PDF", save_all=True, append_images=[NOISE]),
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("make", WHOLE.values(), ids=WHOLE)
def test_a_file_cut_anywhere_is_refused_unless_nothing_was_lost(make, monkeypatch):
    monkeypatch.setattr(pages, "LONG_SIDE", 100)

    def outcome(content):
        try:
            return [page.tobytes() for page in pages.decode(content)]
        except UnreadableFile as refusal:
            return refusal.message.endswith("damaged or cut short") or refusal.message

    content = make()
    whole = outcome(content)
    assert isinstance(whole, list)
    assert [size for size in range(40, len(content), 13) if outcome(content[:size]) not in (True, whole)] == []


SAME_PAGE = {
    "pdf": pdf,
    "pdf after stray bytes, padded": lambda: b"\r\n\r\n" + pdf() + bytes(5000),
    "pdf with only an owner's password": lambda: encrypted_pdf(b""),
    "pdf turned": lambda: pdf(b"0 0 100 50 re f", size=(200, 100), page="/Rotate 90"),
    "pdf a mile high": lambda: pdf(b"20000 0 0 20000 0 0 cm " + BLACK_CORNER, size=(2_000_000, 4_000_000)),
    "pdf with a stamp": lambda: annotated("/Subtype /Stamp /AP << /N 5 0 R >>"),
    "pdf with a field": lambda: annotated(
        "/Subtype /Widget /FT /Tx /T (a) /V (1) /AP << /N 5 0 R >>", "/AcroForm << /Fields [4 0 R] >>"
    ),
    "cmyk jpeg": lambda: saved(PAGE.convert("CMYK"), "JPEG"),
    "jpeg turned": lambda: saved(SIDEWAYS, "JPEG", exif=oriented(6)),
    "large jpeg turned": lambda: saved(SIDEWAYS.resize((5000, 2500)), "JPEG", exif=oriented(6)),
    "jpeg mirrored": lambda: saved(ImageOps.mirror(PAGE), "JPEG", exif=oriented(2)),
    "jpeg with broken exif": lambda: saved(PAGE, "JPEG", exif=b"Exif\0\0broken"),
    "jpeg with a preview": lambda: saved(PAGE, "MPO", save_all=True, append_images=[NOISE]),
    "heic turned": lambda: heic(SIDEWAYS, exif=oriented(6)),
    "png turned": lambda: saved(SIDEWAYS, "PNG", exif=oriented(6)),
    "png with clear paper": lambda: saved(Image.merge("LA", (Image.new("L", PAGE.size), INK)), "PNG"),
    "palette with clear paper": clear_paper,
    "palette tiff": lambda: saved(PAGE.convert("RGB").quantize(), "TIFF"),
    "tiff turned": lambda: saved(SIDEWAYS, "TIFF", exif=oriented(6), compression="tiff_lzw"),
    "tiff with a thumbnail": lambda: tiff((PAGE, {}), (NOISE, {ExifTags.Base.NewSubfileType: 1})),
    "fax": lambda: saved(FAX, "TIFF", compression="group4", dpi=(200, 100)),
    "fax turned": lambda: saved(FAX.rotate(90), "TIFF", compression="group4", dpi=(100, 200), exif=oriented(6)),
    "webp": lambda: saved(PAGE, "WEBP"),
    "bmp": lambda: saved(PAGE, "BMP"),
}


@pytest.mark.parametrize("make", SAME_PAGE.values(), ids=SAME_PAGE)
def test_a_page_looks_the_same_however_it_was_saved(make):
    (page,) = pages.decode(make())
    assert (page.mode, page.height / page.width) == ("RGB", pytest.approx(2, abs=0.01))
    quarters = page.convert("L").resize((2, 2), Image.Resampling.BOX).tobytes()
    assert list(quarters) == pytest.approx([0, 255, 255, 255], abs=10)


def test_a_field_that_was_filled_by_a_program_is_drawn():
    form = "/AcroForm << /Fields [4 0 R] /NeedAppearances true >>"
    (page,) = pages.decode(annotated("/Subtype /Widget /FT /Tx /T (a) /V (120) /DA (/Helv 20 Tf 0 g)", form))
    assert page.convert("L").getextrema() == (0, 255)


def test_every_page_of_a_pdf_is_rendered_large_enough_to_read_however_small_it_claims_to_be():
    assert [page.height for page in pages.decode(pdf(count=3, size=(240, 300)))] == [pages.LONG_SIDE] * 3


def test_the_pages_of_a_tiff_may_differ_in_size_and_colour():
    content = tiff((FAX, {}), (Image.new("RGB", (30, 20), "red"), {}), (PAGE, {}))
    seen = [(page.size, page.getpixel((0, 0))) for page in pages.decode(content)]
    assert seen == [((100, 100), (0, 0, 0)), ((30, 20), (255, 0, 0)), ((100, 200), (0, 0, 0))]


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_a_sixteen_bit_scan_keeps_its_greys(kind):
    (page,) = pages.decode(saved(Image.new("I;16", (20, 20), 40 * 256), kind))
    assert page.getpixel((5, 5)) == (40, 40, 40)
