"""What each format holds, with no server."""

import io
import random
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal

import openpyxl
import pypdfium2
import pytest
from PIL import Image

from domain.core.errors import Invalid, TooLarge
from domain.statements.printing import logos, render
from domain.statements.rules.documents import Goods
from domain.statements.rules.formats import FileFormat
from domain.statements.rules.sample import sample_sheet
from domain.statements.rules.sheet import MOST_LINES, PDF_LINES, PICTURE_LINES, Mark, Stationery
from sandbox.demo.statements import ZONE
from tests.statements.samples import pages_of

PDF, PNG, XLSX = FileFormat.PDF, FileFormat.PNG, FileFormat.XLSX


def jpeg(colour):
    paper, saved = Image.new("RGB", (1600, 1600), "white"), io.BytesIO()
    paper.paste(colour, (320, 640, 1280, 960))
    paper.save(saved, "JPEG")
    return saved.getvalue()


STATIONERY = Stationery(
    "人民东路 188 号",
    "0510-1234",
    "澄江公司",
    "工行江阴支行",
    "6222021103001234567",
    "十五日前付款",
    logos.trimmed(jpeg("red")),
)
SHEET = replace(sample_sheet("澄江汽配", STATIONERY, datetime(2026, 3, 5, tzinfo=UTC), ZONE), mark=Mark.NONE)
SALE = SHEET.entries[0][0]


def of_sales(count, *items, **sale):
    goods = [Goods(item, item, Decimal(1), Decimal(10), 1000) for item in items]
    return replace(SHEET, entries=[(replace(SALE, **{"change": 1000} | sale), goods)] * count)


def text_of(sheet):
    return "".join("".join(pages_of(render(sheet, PDF))).split())


def worksheet(sheet):
    return openpyxl.load_workbook(io.BytesIO(render(sheet, XLSX))).active


def rows_of(page):
    return [[value for value in row if value is not None] for row in page.values]


def test_a_pdf_shows_the_letterhead_the_figures_the_ageing_and_each_line():
    text = text_of(replace(SHEET, left_out=["微仓铺货"]))

    for expected in (
        *("澄江汽配", "地址：人民东路188号", "电话：0510-1234", "账号：6222021103001234567", "十五日前付款"),
        *("2026-02-01至2026-02-28", "8,600.007,076.0091.206,000.000.000.00", "实收金额6,000.00", "不含：微仓铺货"),
        *("人民币玖仟伍佰捌拾肆元捌角", "¥9,584.80", "预收及未核销7,076.002,508.80"),
        *("2026-02-03XS-0101销售4,772.0013,372.00", "机油滤清器4018.50740.00", "7,076.006,091.209,584.80"),
    ):
        assert expected in text


def test_a_long_pdf_repeats_its_headings_numbers_its_pages_and_keeps_markup_as_text():
    name, number = "#panic() *甲* $x$ <b> @y", "XS2026020300000001"
    sheet = replace(of_sales(60, "=1+1 #read(x)", number=number), customer_name=name, mark=Mark.DRAFT)

    pages = pages_of(render(sheet, PDF))

    assert len(pages) > 2
    for place, page in enumerate(pages, 1):
        squeezed = "".join(page.split())
        assert f"第{place}页，共{len(pages)}页" in squeezed
        assert "草稿" in squeezed
        assert name in page
    assert all("应收余额" in page and "=1+1 #read(x)" in page and number in page for page in pages[:-1])
    assert "9,200.00" in "".join(pages)


def test_a_character_that_the_font_lacks_is_shown_by_its_code_and_kept_in_excel():
    sheet = replace(SHEET, customer_name="𠮷祥喆堃䶮")

    assert "〔U+20BB7〕祥喆堃䶮" in text_of(sheet)
    assert "字库中没有" in text_of(sheet)
    assert "字库中没有" not in text_of(SHEET)
    assert ["客户名称", "𠮷祥喆堃䶮", "对账单号", SHEET.number] in rows_of(worksheet(sheet))


def test_very_large_figures_do_not_run_into_each_other():
    goods = Goods("钢材", "", Decimal("123456.7891"), Decimal("98765.4321"), 1_219_326_311_126)
    sheet = replace(SHEET, entries=[(replace(SALE, change=sign * goods.amount), [goods]) for sign in (1, -1)])
    text = pypdfium2.PdfDocument(render(sheet, PDF))[0].get_textpage()

    for first, second in (("123,456.7891", "98,765.4321"), ("98,765.4321", "12,193,263,111.26")):
        start, length = text.search(first).get_next()
        following, _ = text.search(second, start).get_next()
        assert text.get_charbox(following)[0] - text.get_charbox(start + length - 1)[2] > 4


def test_excel_holds_real_numbers_and_dates_and_is_ready_to_print():
    page = worksheet(replace(SHEET, mark=Mark.VOID))

    rows = rows_of(page)
    assert ["澄江汽配", "对账单（已作废）"] in rows
    assert ["期初应收", 8600, "30 天内", 7076] in rows
    assert ["＝ 期末应收", 9584.8, "大写：人民币玖仟伍佰捌拾肆元捌角"] in rows
    assert [datetime(2026, 2, 10), "SK-0032", "收款", 6000, 7372] in rows  # noqa: DTZ001
    assert ["XS-0101", "机油滤清器", "配件", 40, 18.5, 740] in rows
    assert ["本期合计及期末应收", 7076, 6091.2, 9584.8] in rows
    headings = next(place for place, row in enumerate(rows, 1) if "应收余额" in row)
    assert page.print_title_rows == f"${headings}:${headings}"
    assert page.oddFooter.right.text == "第 &P 页，共 &N 页"
    assert len(page._images) == 1


@pytest.mark.parametrize("name", ["=1+1", "{=SUM(A1)}", "@cmd", "007", "http://a.invalid", "<r>a & b</r>", "A&P"])
def test_names_stay_text_in_excel(name):
    sheet = replace(of_sales(1, name, number=name), issuer=name, customer_name=name, customer_code=name)

    page = worksheet(sheet)

    cells = [cell for row in page.iter_rows() for cell in row if cell.value == name]
    assert [(cell.data_type, cell.hyperlink) for cell in cells] == [("s", None)] * 7
    assert page.oddHeader.left.text == name.replace("&", "&&")


def test_a_picture_is_as_wide_as_a_phone_and_shows_the_logo_and_the_mark():
    plain, marked = (Image.open(io.BytesIO(render(replace(SHEET, mark=mark), PNG))) for mark in (Mark.NONE, Mark.DRAFT))

    assert (plain.format, plain.width) == ("PNG", 1000)
    red, green, blue = plain.convert("RGB").getpixel((150, 100))
    assert red > 230 > 30 > max(green, blue)
    assert marked.convert("RGB").tobytes() != plain.convert("RGB").tobytes()


@pytest.mark.slow
def test_the_densest_picture_is_within_a_group_robots_limit():
    draw = random.Random(1)
    items = ["".join(chr(draw.randint(0x4E00, 0x9FA5)) for _ in range(19)) for _ in range(PICTURE_LINES - 1)]

    content = render(of_sales(1, *items), PNG)

    assert content.startswith(b"\x89PNG")
    assert len(content) < 2_000_000


@pytest.mark.parametrize("wanted", [PDF, PNG, XLSX])
def test_the_same_statement_gives_the_same_bytes(wanted):
    empty = replace(SHEET, entries=[])
    first = render(empty, wanted)

    assert render(replace(empty, number="other"), wanted) != first
    assert render(empty, wanted) == first


def test_a_files_own_dates_are_the_statements_and_not_the_clocks():
    assert pypdfium2.PdfDocument(render(SHEET, PDF)).get_metadata_value("CreationDate").startswith("D:20260228160000")
    properties = worksheet(SHEET).parent.properties
    assert properties.created == properties.modified == datetime(2026, 2, 28, 16)  # noqa: DTZ001


@pytest.mark.parametrize(
    ("lines", "wanted", "ending"),
    [
        (PICTURE_LINES, PNG, ".png"),
        (PICTURE_LINES + 1, PNG, ".pdf"),
        (PDF_LINES, PDF, ".pdf"),
        (PDF_LINES + 1, PNG, ".xlsx"),
        (1, XLSX, ".xlsx"),
    ],
)
def test_a_statement_too_long_for_its_format_takes_the_next(lines, wanted, ending):
    assert of_sales(lines).file_name(wanted).endswith(ending)


def test_the_bytes_are_in_the_format_that_the_name_says_or_refused():
    assert render(of_sales(PICTURE_LINES + 1), PNG).startswith(b"%PDF")
    with pytest.raises(TooLarge, match="50,000"):
        render(of_sales(MOST_LINES + 1), PDF)


def test_a_logo_loses_its_margins_and_a_blank_one_is_refused():
    assert logos.size_of(STATIONERY.logo) == pytest.approx((600, 200), abs=5)
    with pytest.raises(Invalid, match="空白"):
        logos.trimmed(jpeg("white"))
