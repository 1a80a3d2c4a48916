"""A table from a CSV or Excel file, and as one."""

import io
from collections.abc import Iterable, Mapping
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, Cell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from domain.files import sheets
from domain.files.sheets import BadSheet, Flaw
from domain.procurement.mapping.rules.columns import HEADER_WITHIN_ROWS, Sheet, columns_of, likeliest_header, sheet_of
from domain.procurement.mapping.rules.rows import MOST_ROWS, Table

_MOST_LINES = max(MOST_ROWS.values()) + HEADER_WITHIN_ROWS
_FLAWS = {
    Flaw.UNREADABLE: "不是能读取的 CSV 或 Excel 文件，请重新另存",
    Flaw.TOO_LARGE: "文件解压后过大，请只保留需要的工作表",
    Flaw.TOO_MANY_ROWS: f"超过了 {max(MOST_ROWS.values()):,} 行的上限",
    Flaw.BROKEN_QUOTE: "第 {row} 行：引号没有闭合，或引号后面还有内容",
}


async def read_apart(table: Table, content: bytes) -> Sheet:
    try:
        return await sheets.apart(read, table, content)
    except BadSheet as bad:
        return _refused(bad)


def read(table: Table, content: bytes) -> Sheet:
    try:
        return _read_workbook(table, content) if sheets.is_workbook(content) else _read_text(table, content)
    except BadSheet as bad:
        return _refused(bad)


def _read_text(table: Table, content: bytes) -> Sheet:
    readings = ((likeliest_header(table, each.top), each) for each in sheets.text_sheets(content, _MOST_LINES))
    return sheet_of(*min(readings, key=lambda reading: reading[0].misfit))


def _read_workbook(table: Table, content: bytes) -> Sheet:
    found = [(likeliest_header(table, each), each) for each in sheets.workbook_sheets(content, _MOST_LINES)]
    fitting = [(header, sheet) for header, sheet in found if not header.missing]
    fitting = [(header, sheet) for header, sheet in fitting if table.label in sheet.name] or fitting
    if len(fitting) > 1:
        names = "、".join(sheet.name for _, sheet in fitting)
        return Sheet(faults=[f"多个工作表都像{table.label}表（{names}），请只保留一个"])
    header, sheet = min(fitting or found, key=lambda each: each[0].misfit)
    return sheet_of(header, sheet.unmerged(header.row, range(len(header.cells))))


def _refused(bad: BadSheet) -> Sheet:
    return Sheet(faults=[_FLAWS[bad.flaw].format(row=bad.row)])


def written(table: Table, rows: Iterable[Mapping[str, Any]]) -> bytes:
    """Every cell is text, so that no code loses its zeros and no name is run as a formula."""
    workbook, saved = Workbook(write_only=True), io.BytesIO()
    sheet, columns = workbook.create_sheet(table.label), columns_of(table)

    def cell(text: str) -> Cell:
        made = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("", text))
        made.data_type, made.number_format = "s", "@"
        return made

    sheet.freeze_panes = "A2"
    headings = [cell(column.heading) for column in columns]
    for place, heading in enumerate(headings, 1):
        heading.font = Font(bold=True)
        dimension = sheet.column_dimensions[get_column_letter(place)]
        dimension.width, dimension.number_format = 24, "@"
    sheet.append(headings)
    for row in rows:
        sheet.append([cell(text) if (text := column.shown(row)) else None for column in columns])
    workbook.save(saved)
    return saved.getvalue()
