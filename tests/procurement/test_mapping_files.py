"""Mapping tables as people save them."""

import io

import pytest
from openpyxl import Workbook, load_workbook

from domain.procurement.mapping.rules.rows import SHAPES, Table
from domain.procurement.mapping.workbooks import read, written
from sandbox.demo.procurement import MAPPING

CLEAN = "供应商名称,供应商编码\n甲公司,0012\n乙公司,0012\n"
ROWS = [{"name": "甲公司", "code": "0012"}, {"name": "乙公司", "code": "0012"}]


def workbook(*sheets, merge=None):
    book, saved = Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    if merge:
        sheet.merge_cells(merge)
    book.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "gbk", "utf-16")),
        CLEAN.replace("甲", "\u200b甲").encode(),
        *(CLEAN.replace(",", separator).encode() for separator in ";\t|"),
        "对照表\r\n\r\n序号, CODE ,*供应商\r\n1,００１２, 甲公司\r\n,,\r\n2,0012,乙公司\r\n3,0012,乙公司".encode(),
        workbook([["说明"]], [["对照表"], ["名称", "编码"], ["甲公司", "0012"], ["乙公司"]], merge="B3:B4"),
    ],
    ids=lambda content: "",
)
def test_a_file_gives_the_same_rows_however_it_was_saved(content):
    sheet = read(Table.SUPPLIERS, content)
    assert (sheet.faults, [row.cells for row in sheet.rows]) == ([], ROWS)


@pytest.mark.parametrize(
    ("table", "content", "fault"),
    [
        ("suppliers", "品名,货品编码\n甲,1", "缺少这些列：供应商名称"),
        ("suppliers", "供应商名称,供应商编码\n", "没有数据"),
        ("suppliers", "名称,编码,供应商代码\n甲,1,2", "有两列都是“供应商编码”"),
        ("suppliers", CLEAN + "丙公司,", "第 4 行“供应商编码”：请填写这一项"),
        ("suppliers", CLEAN + "甲 公司,13", "第 4 行：与第 2 行是同一项"),
        ("suppliers", CLEAN + "丙公司,6.9E+12", "科学计数法"),
        ("suppliers", CLEAN + "丙,丁公司,1", "第 4 行：比表头多出几格"),
        ("suppliers", CLEAN + '"丙公司,1', "第 4 行：引号没有闭合"),
        ("suppliers", CLEAN + "丙公司,1\x07", "看不见的字符"),
        ("suppliers", CLEAN + "\n" * 60_000, "50,000 行"),
        ("suppliers", b"PK\x03\x04 broken", "不是能读取的"),
        ("suppliers", workbook(*[[["名称", "编码"], ["甲", 1]]] * 2), "多个工作表"),
        ("payments", "合同写法,承付模式\n老规矩,季结", "第 2 行“承付模式”：“季结”不是可选的值"),
        ("payments", "合同写法,承付模式\n老规矩,月结", "须在 0 到 366 之间"),
        ("numbers", "编号格式\nHT-(", "不是有效的正则表达式"),
        ("roles", "节点,角色\nOCR,运维", "“OCR”不是可选的值"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_a_bad_file_is_told_by_row_and_cause(table, content, fault):
    [told] = read(Table(table), content.encode() if isinstance(content, str) else content).faults
    assert fault in told


@pytest.mark.parametrize("table", Table)
def test_an_export_can_be_imported_again_and_holds_no_formula(table):
    listed = MAPPING | {
        "suppliers": [{"name": "=1+1", "code": "007"}],
        "payments": [{"text": "现结", "mode": "AFTER_RECEIPT", "n": 0, "unit": "workday"}],
        "roles": [{"node": "M5_ORDER", "error": "PAGE_CHANGED", "role": "OPS"}],
        "platforms": [{"platform": "yingdao"}],
    }
    rows = [SHAPES[table].model_validate(row) for row in listed[table]]
    content = written(table, [row.cells for row in rows])

    assert read(table, content).rows == rows
    assert "f" not in {cell.data_type for row in load_workbook(io.BytesIO(content)).active for cell in row}
