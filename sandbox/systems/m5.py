"""M5, the ERP: purchase orders and their receipt notices."""

from sandbox.books import Books
from sandbox.records import Content
from sandbox.systems import forms, goods
from sandbox.systems.forms import Entry, Field, Form, Invalid, System


def _accept_order(books: Books, entry: Entry) -> Content:
    lines = forms.read_lines(entry["lines"])
    for number, line in enumerate(lines, 1):
        if goods.is_barred(books, "m5", line, entry["contract_no"]):
            raise Invalid(f"第 {number} 行货品 {line.name} 的质管基础数据未维护，不能保存")
    return forms.content_of(entry, "已保存", lines)


def _accept_receipt(books: Books, entry: Entry) -> Content:
    order = books.document("order", entry["source_no"])
    if order is None:
        raise Invalid("采购订单不存在，请先保存采购订单")
    header = {"contract_no": order.contract_no, "supplier_name": order.supplier_name}
    return forms.content_of({**entry, **header}, "待收货", order.lines)


_ORDER = (
    forms.CONTRACT_NO,
    Field("source_no", "采购协议号", required=False),
    *forms.SUPPLIER,
    forms.PLANNER,
    *forms.TERMS,
    forms.REFERENCE,
    forms.LINES,
)
_RECEIPT = (Field("source_no", "采购订单号"), forms.REFERENCE)

M5 = System(
    "m5",
    "M5 供应链管理",
    "#1d6b52",
    (
        Form("order", "采购订单", "PO", _ORDER, _accept_order),
        Form("receipt", "收货通知单", "SH", _RECEIPT, _accept_receipt),
    ),
    {"goods": "质管基础数据"},
    notice="每月最后一天 22:00 起月结，其间不能保存单据。请提前安排。",
)
