"""The whole reader, with the real engine, on a contract that is typeset here."""

import io

import numpy as np
import pylopdf_fonts_zh_cn
import pypdfium2
import pytest
import typst
from PIL import Image, ImageFilter

from ocr_service import imaging, pages, text_layer
from ocr_service.reader import read_contract
from ocr_service.text import Glyph, Span

SOURCE = """
#set text(size: 10.5pt, lang: "zh")
= 药品购销合同
供方：浉河甦垚药业有限公司 #h(1fr) 合同编号：PO-2610

需方：临江医药有限公司 #h(1fr) 计划员：何静
#table(columns: (2fr, 2fr, 1fr, 1fr, 1fr, 1fr), inset: 8pt,
  "品名", "规格", "单位", "数量", "单价", "金额",
  "盐酸二甲双胍片", "0.5g*60片", "瓶", [200], "3.50", "700.00",
  "氯化钠注射液", "100ml:0.9g", "袋", "30", "4.125", "123.75",
  table.cell(colspan: 4)[合计：捌佰贰拾叁元柒角伍分], table.cell(colspan: 2)[小写：¥823.75])
第一条 卖方应当开具增值税专用发票，买方以电汇方式结算，付款条件为票到30天。

第二条 本合同一式两份，双方盖章以后生效，有效期自2026年3月1日至2027年2月28日。
"""
TRUE = {
    "supplier_name": "浉河甦垚药业有限公司",
    "planner_name": "何静",
    "contract_no": "PO-2610",
    "settlement_text": "电汇",
    "payment_term_text": "票到30天",
    "contract_validity": {"start": "2026-03-01", "end": "2027-02-28"},
    "items": [
        {"name": "盐酸二甲双胍片", "spec": "0.5g*60片", "unit": "瓶"}
        | {"quantity": "200", "unit_price": "3.50", "amount": "700.00"},
        {"name": "氯化钠注射液", "spec": "100ml:0.9g", "unit": "袋"}
        | {"quantity": "30", "unit_price": "4.125", "amount": "123.75"},
    ],
    "total_amount": "823.75",
}


def typeset(source=SOURCE):
    fonts = typst.Fonts(include_system_fonts=False, font_paths=[pylopdf_fonts_zh_cn.sans_path().parent])
    return typst.compile(source.encode(), font_paths=fonts)


def scanned(pdf, blur=0.0, kind="PNG"):
    file = io.BytesIO()
    next(pages.decode(pdf)).filter(ImageFilter.GaussianBlur(blur)).save(file, kind)
    return file.getvalue()


@pytest.fixture(scope="module")
def read(test_weights):
    return lambda content: read_contract(test_weights, "scan", content, [r"PO-\d{4}"])


def doubted(reading):
    return {doubt.field for doubt in reading.needs_review}


@pytest.mark.parametrize("rotation", [0, 90])
def test_a_text_layer_settles_rare_characters_that_the_page_alone_leaves_in_doubt(read, rotation):
    file = io.BytesIO()
    with pypdfium2.PdfDocument(typeset()) as document:
        document[0].set_rotation(rotation)
        document.save(file)

    reading = read(file.getvalue())

    assert (reading.model_dump(include=set(TRUE)), doubted(reading)) == (TRUE, set())


def test_from_the_page_alone_the_rest_is_read_and_the_rare_name_is_flagged(read):
    reading = read(scanned(typeset()))

    common = {field: value for field, value in TRUE.items() if field != "supplier_name"}
    assert (reading.model_dump(include=set(common)), doubted(reading)) == (common, {"supplier_name"})


def test_text_that_the_page_does_not_show_is_not_believed(read):
    with pypdfium2.PdfDocument(typeset("#set page(width: auto, height: auto, margin: 2pt)\n票到90天")) as document:
        picture = io.BytesIO()
        document[0].render(scale=4).to_pil().save(picture, "PNG")
    pasted = f"#box(place(dx: -1pt, dy: -10.5pt, image(bytes({tuple(picture.getvalue())}), height: 12.5pt)))"
    hidden = SOURCE.replace("票到30天。", f"{pasted}#text(fill: white)[票到30天] 。")
    assert "票到30天" in "".join(letter.char for letter in text_layer.letters_on(typeset(hidden), 1))

    assert read(typeset(hidden)).payment_term_text == "票到90天"


def test_on_a_blurred_page_only_what_arithmetic_proves_passes(read):
    reading = read(scanned(typeset(), blur=3.2))

    words = {f"items[{row}].{column}" for row in range(len(reading.items)) for column in ("name", "spec", "unit")}
    assert doubted(reading) >= words | set(TRUE) - {"items", "total_amount"}


def span(text, score=0.99):
    return Span(tuple(Glyph(char, score, 0, None) for char in text))


@pytest.mark.parametrize(
    ("claimed", "seen", "agrees"),
    [
        ("YP2026OI17", span("YP20260117"), True),
        ("云岚济沣制药", span("云岚济津制药", 0.6), True),
        ("云岚济沣制药", span("云岚济津制药"), False),
        ("数量共计900盒", span("数量共计200盒", 0.6), False),
        ("票到30天", span("票到3天", 0.6), False),
        ("乱码乱码", span("电汇结算", 0.6), False),
        ("", span(""), False),
    ],
)
def test_a_text_layer_may_differ_only_where_the_model_could_not_tell(claimed, seen, agrees):
    assert text_layer.agrees(span(claimed), seen) is agrees


def test_a_box_over_two_short_cells_is_parted_and_a_tall_character_is_not():
    page = np.full((400, 400), 255, np.uint8)
    page[20:40, 20:40] = page[65:85, 20:40] = page[200:260, 20:60] = 0

    def quad(left, top, right, bottom):
        return np.array([(left, top), (right, top), (right, bottom), (left, bottom)], float)

    lines = [quad(100, top, 300, top + 30) for top in (0, 50, 100)]
    parted = list(imaging.unstacked(page, [quad(15, 15, 45, 90), quad(15, 195, 65, 265), *lines]))

    assert [round(each[:, 1].mean(), -1) for each in parted[:3]] == [30, 70, 230]
    assert len(parted) == 6


def test_a_blank_page_is_read_as_nothing_and_everything_is_flagged(read):
    file = io.BytesIO()
    Image.new("RGB", (1240, 1754), "white").save(file, "PNG")

    assert doubted(read(file.getvalue())) == set(TRUE) - {"planner_name"}
