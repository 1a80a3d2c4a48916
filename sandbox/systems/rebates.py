"""The rebate centre: an agreement for an approved contract, then its lines, imported from workbooks."""

import io
import json
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal

import xlsxwriter
from fastapi import APIRouter, Response
from python_calamine import CalamineError, CalamineWorkbook

from sandbox.books import Books
from sandbox.records import Column, Content, RefusedRow
from sandbox.systems import contracts, forms, goods
from sandbox.systems.forms import Entry, Field, Form, Invalid, System

# Each heading, and what is read from its column. None is a column that must be there but is not read.
Headings = Mapping[str, Column | None]

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
HEADINGS: Headings = {
    "货品编码": "code",
    "品名": "name",
    "规格": "spec",
    "单位": "unit",
    "数量": "quantity",
    "单价": "unit_price",
    "金额": "amount",
}


def template(headings: Iterable[str] = HEADINGS, rows: Iterable[Sequence[object]] = ()) -> bytes:
    """The import template, blank unless rows are given."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"strings_to_formulas": False, "in_memory": True}) as workbook:
        sheet = workbook.add_worksheet("细单")
        sheet.set_default_row(18)
        sheet.set_column(0, 20, 18)
        sheet.write_row(0, 0, list(headings), workbook.add_format({"bold": True, "bg_color": "#F2E6D9"}))
        for number, row in enumerate(rows, 1):
            sheet.write_row(number, 0, row)
    return content.getvalue()


def set_headings(books: Books, headings: Headings, contract_no: str) -> None:
    if not {"code", "quantity", "unit_price"} <= set(headings.values()):
        raise Invalid("a template needs columns for code, quantity and unit_price")
    books.put("templates", contract_no=contract_no, headings=json.dumps(headings))


def _headings(books: Books, contract_no: str) -> Headings:
    rule = books.rule_for("templates", contract_no)
    return json.loads(rule["headings"]) if rule else HEADINGS


def _rows(content: bytes, headings: Headings) -> list[dict[Column, str]]:
    """The first sheet's rows under its headings, which must be the template's, in the template's order."""
    try:
        sheet = CalamineWorkbook.from_filelike(io.BytesIO(content)).get_sheet_by_index(0).to_python()
    except CalamineError:
        raise Invalid("导入模板不正确：文件不是 Excel 表格") from None
    rows = [texts for row in sheet if any(texts := [_text(cell) for cell in row])]
    top = next((place for place, row in enumerate(rows) if list(filter(None, row)) == list(headings)), None)
    if top is None:
        raise Invalid(f"导入模板不正确：表头应依次为{'、'.join(headings)}")
    if not rows[top + 1 :]:
        raise Invalid("导入模板中没有数据")
    places = {column: rows[top].index(heading) for heading, column in headings.items() if column}
    return [{column: row[place] for column, place in places.items()} for row in rows[top + 1 :]]


def _text(cell: object) -> str:
    return f"{Decimal(str(cell)).normalize():f}" if isinstance(cell, float) else str(cell).strip()


def _accept_agreement(books: Books, entry: Entry) -> Content:
    contract = books.document("contract", entry["source_no"])
    if contract is None:
        raise Invalid("合同系统中没有这个单号")
    if contract.status != contracts.APPROVED:
        raise Invalid("合同尚未审核通过，不能录入采购协议")
    if contract.contract_no != entry["contract_no"]:
        raise Invalid("合同编号与合同系统中的不一致")
    return forms.content_of(entry, "已生效")


def _accept_import(books: Books, entry: Entry) -> Content:
    """Each row is taken or refused by itself, and is added to whatever the agreement already has."""
    agreement = books.document("agreement", entry["source_no"])
    if agreement is None:
        raise Invalid("采购协议不存在，请先录入总单")
    lines, refused = [], []
    for number, cells in enumerate(_rows(bytes.fromhex(entry["workbook"]), _headings(books, agreement.contract_no)), 1):
        try:
            line = forms.line_of(cells)
            if goods.is_barred(books, "rebates", line, agreement.contract_no):
                raise Invalid(f"货品 {line.code} 未在返利中心备案")
            lines.append(line)
        except Invalid as invalid:
            refused.append(RefusedRow(row=number, reason=str(invalid)))
    header = {"contract_no": agreement.contract_no, "supplier_name": agreement.supplier_name}
    status = "导入失败" if not lines else "部分导入" if refused else "导入成功"
    content = forms.content_of({"source_no": agreement.number, **header}, status, lines)
    return content.model_copy(update={"refused": refused})


class RebateSite(goods.GoodsSite):
    def _add_own_pages(self, router: APIRouter) -> None:
        super()._add_own_pages(router)

        @router.get("/template.xlsx")
        async def blank() -> Response:
            return Response(template(_headings(self._books, "")), media_type=XLSX)


_AGREEMENT = (
    Field("source_no", "合同系统单号"),
    forms.CONTRACT_NO,
    *forms.SUPPLIER,
    *forms.TERMS,
    *forms.VALIDITY,
    forms.TOTAL,
    forms.REFERENCE,
)
_IMPORT = (Field("source_no", "采购协议号"), forms.REFERENCE, Field("workbook", "导入文件", "file"))

REBATES = System(
    "rebates",
    "返利中心",
    "#8a4b12",
    (
        Form("agreement", "采购协议", "XY", _AGREEMENT, _accept_agreement, lines_from="import", amendable=True),
        Form("import", "细单导入", "DR", _IMPORT, _accept_import),
    ),
    {"goods": "货品备案"},
)
