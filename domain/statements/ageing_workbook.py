"""The receivables overview as an Excel file."""

import io
from collections.abc import Sequence
from datetime import date

from xlsxwriter import Workbook

from domain.core.money import to_yuan
from domain.statements.receivables import Balance
from domain.statements.rules.ageing import BANDS, CREDIT

_HEADINGS = ("客户编码", "客户名称", "应收余额", *BANDS, CREDIT, "其中已逾期", "说明")


def workbook(balances: Sequence[Balance], day: date) -> bytes:
    content = io.BytesIO()
    with Workbook(content, {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}) as book:
        sheet, money = book.add_worksheet("应收账龄"), book.add_format({"num_format": "#,##0.00"})
        sheet.set_column(0, len(_HEADINGS) - 1, 15, money)
        sheet.set_column(1, 1, 36)
        sheet.write_string(0, 0, f"应收账龄（截至 {day}，元）", book.add_format({"bold": True, "font_size": 14}))
        sheet.write_row(1, 0, _HEADINGS, book.add_format({"bold": True, "bottom": 1}))
        for row, balance in enumerate(balances, 2):
            sheet.write_string(row, 0, balance.customer.code)
            sheet.write_string(row, 1, balance.customer.name)
            if balance.fault:
                sheet.write_string(row, len(_HEADINGS) - 1, balance.fault)
            else:
                amounts = (balance.ageing.total, *balance.ageing.bands, balance.ageing.credit, balance.overdue)
                sheet.write_row(row, 2, [to_yuan(fen) for fen in amounts])
        sheet.freeze_panes(2, 2)
        sheet.autofilter(1, 0, len(balances) + 1, len(_HEADINGS) - 1)
    return content.getvalue()
