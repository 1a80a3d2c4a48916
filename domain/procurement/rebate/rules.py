"""Which of a contract's values goes in which column of the rebate centre's workbook."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal
from typing import Annotated

from pydantic import Field, StringConstraints

from domain.core.actor import Role
from domain.core.errors import Invalid, Problem
from domain.core.lifecycle import NEW, Lifecycle, Move
from domain.core.values import Input, Labelled, Shape

HEADINGS_WITHIN_ROWS = 20
MOST_COLUMNS = 100

Value = str | int | Decimal | date | None


class Source(Labelled):
    BLANK = "BLANK", "留空"
    CONSTANT = "CONSTANT", "固定内容"
    SERIAL = "SERIAL", "序号"
    GOODS_CODE = "GOODS_CODE", "货品编码"
    NAME = "NAME", "品名"
    SPEC = "SPEC", "规格"
    UNIT = "UNIT", "单位"
    MAKER = "MAKER", "生产厂家"
    QUANTITY = "QUANTITY", "数量"
    UNIT_PRICE = "UNIT_PRICE", "单价"
    AMOUNT = "AMOUNT", "金额"
    SUPPLY_SOURCE = "SUPPLY_SOURCE", "货源"
    CONTRACT_NO = "CONTRACT_NO", "合同编号"
    SUPPLIER_CODE = "SUPPLIER_CODE", "供应商编码"
    SUPPLIER_NAME = "SUPPLIER_NAME", "供应商名称"
    VALID_FROM = "VALID_FROM", "开始日期"
    VALID_TO = "VALID_TO", "结束日期"
    HEADER_NO = "HEADER_NO", "总单编号"
    REFERENCE = "REFERENCE", "业务参考号"


# Besides each source's own label. A match is only a proposal, which a person confirms.
_OTHER_HEADINGS = {
    Source.SERIAL: "行号 no",
    Source.GOODS_CODE: "商品编码 产品编码 物料编码 药品编码 货品id 货品代码 商品代码 货品编号 商品编号",
    Source.NAME: "货品名称 商品名称 产品名称 物料名称 药品名称 通用名",
    Source.SPEC: "规格型号 货品规格 商品规格",
    Source.UNIT: "计量单位 包装单位 基本单位",
    Source.MAKER: "厂家 生产企业 生产厂商",
    Source.QUANTITY: "协议数量 采购数量",
    Source.UNIT_PRICE: "协议单价 协议价 含税单价 采购单价 供货价",
    Source.AMOUNT: "协议金额 含税金额 采购金额",
    Source.CONTRACT_NO: "合同号",
    Source.SUPPLIER_CODE: "供应商代码 供应商编号 供应商id",
    Source.SUPPLIER_NAME: "供应商",
    Source.VALID_FROM: "生效日期 起始日期 协议开始日期",
    Source.VALID_TO: "失效日期 截止日期 协议结束日期",
    Source.HEADER_NO: "总单号 总单id 协议编号",
}
_SOURCES = {
    heading: source
    for source in Source
    if source not in (Source.BLANK, Source.CONSTANT)
    for heading in (source.label, *_OTHER_HEADINGS.get(source, "").split())
}
# Other notes, such as （不含税） or （万元）, change a column's meaning.
_DECORATION = re.compile(r"\((?:必填|选填|元|含税)\)|[\s*:.]")


class TemplateState(Labelled):
    DRAFT = "DRAFT", "待确认", "waiting"
    ACTIVE = "ACTIVE", "使用中", "good"
    RETIRED = "RETIRED", "已停用"


KEEPERS = frozenset({Role.PURCHASING, Role.ADMIN})
TEMPLATE = Lifecycle(
    "rebate_template",
    "返利模板",
    [
        Move("create", "上传", NEW, TemplateState.DRAFT, KEEPERS),
        Move("activate", "确认并启用", tuple(TemplateState), TemplateState.ACTIVE, KEEPERS),
        Move("retire", "停用", (TemplateState.DRAFT, TemplateState.ACTIVE), TemplateState.RETIRED, KEEPERS),
    ],
)


class Filling(Input):
    source: Source
    constant: Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)] | None = None


class Layout(Input):
    """Rows count from 1, as in Excel. `columns` starts at column A."""

    first_row: int = Field(ge=2, le=HEADINGS_WITHIN_ROWS * 2)
    columns: list[Filling] = Field(max_length=MOST_COLUMNS)


class Top(Shape):
    """The first rows of a template's sheet."""

    sheet: str
    rows: list[list[str]]
    heading_row: int

    @property
    def headings(self) -> list[str]:
        return self.rows[self.heading_row - 1]


_PLAIN = (Source.GOODS_CODE, Source.NAME, Source.SPEC, Source.UNIT, Source.QUANTITY, Source.UNIT_PRICE, Source.AMOUNT)
PLAIN_HEADINGS = [source.label for source in _PLAIN]
PLAIN_LAYOUT = Layout(first_row=2, columns=[Filling(source=source) for source in _PLAIN])


def source_of(heading: str) -> Source:
    return _SOURCES.get(_DECORATION.sub("", unicodedata.normalize("NFKC", heading)).lower(), Source.BLANK)


def find_headings(sheets: Mapping[str, list[list[str]]]) -> Top:
    """The first of the rows with the most known headings or, failing that, with the most cells."""
    filled = [(name, row, cells) for name, rows in sheets.items() for row, cells in enumerate(rows, 1) if any(cells)]
    if not filled:
        raise Invalid.field("file", f"模板的前 {HEADINGS_WITHIN_ROWS} 行里没有表头")
    sheet, row, headings = max(filled, key=lambda found: _likeness(found[2]))
    width = max(place for place, heading in enumerate(headings, 1) if heading)
    last = max(row for name, row, _ in filled if name == sheet)
    return Top(sheet=sheet, rows=[cells[:width] for cells in sheets[sheet][:last]], heading_row=row)


def _likeness(cells: Sequence[str]) -> tuple[int, int]:
    return len({source_of(cell) for cell in cells} - {Source.BLANK}), sum(map(bool, cells))


def propose(top: Top) -> Layout:
    return Layout(first_row=top.heading_row + 1, columns=[Filling(source=source_of(each)) for each in top.headings])


def check(layout: Layout, top: Top) -> None:
    if len(layout.columns) != len(top.headings):
        raise Invalid.field("columns", f"模板有 {len(top.headings)} 列，请逐列指定")
    problems = [
        Problem(f"columns[{place}].constant", "请填写固定内容" if wanted else "只有选“固定内容”的列才能填写")
        for place, column in enumerate(layout.columns)
        if (wanted := column.source is Source.CONSTANT) != bool(column.constant)
    ]
    if layout.first_row <= top.heading_row:
        problems.append(Problem("firstRow", f"表头在第 {top.heading_row} 行，数据须从它的下面开始"))
    if {Source.GOODS_CODE, Source.NAME}.isdisjoint(column.source for column in layout.columns):
        problems.append(Problem("columns", "须有一列填入货品编码或品名"))
    if problems:
        raise Invalid("列的对应关系有误", problems)


def arrange(layout: Layout, lines: Sequence[Mapping[Source, Value]]) -> list[list[Value]]:
    return [
        [
            {**line, Source.SERIAL: serial, Source.CONSTANT: column.constant}.get(column.source)
            for column in layout.columns
        ]
        for serial, line in enumerate(lines, 1)
    ]
