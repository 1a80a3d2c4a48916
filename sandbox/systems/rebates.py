"""The rebate centre: an agreement for an approved contract, then its lines, imported in batches."""

from sandbox.books import Books
from sandbox.records import Content
from sandbox.systems import contracts, forms
from sandbox.systems.forms import Entry, Field, Form, Invalid, System


def _accept_agreement(books: Books, entry: Entry) -> Content:
    contract = books.document("contract", entry["source_no"])
    if contract is None:
        raise Invalid("合同系统中没有这个单号")
    if contract.status != contracts.STATUS["approved"]:
        raise Invalid("合同尚未审核通过，不能录入采购协议")
    if contract.contract_no != entry["contract_no"]:
        raise Invalid("合同编号与合同系统中的不一致")
    return forms.content_of(entry, "已生效")


def _accept_import(books: Books, entry: Entry) -> Content:
    agreement = books.document("agreement", entry["source_no"])
    if agreement is None:
        raise Invalid("采购协议不存在，请先录入总单")
    header = {"contract_no": agreement.contract_no, "supplier_name": agreement.supplier_name}
    return forms.content_of({**entry, **header}, "导入成功", forms.read_lines(entry["lines"]))


_AGREEMENT = (
    Field("source_no", "合同系统单号"),
    forms.CONTRACT_NO,
    forms.SUPPLIER,
    *forms.TERMS,
    *forms.VALIDITY,
    forms.TOTAL,
    forms.REFERENCE,
)
_IMPORT = (Field("source_no", "采购协议号"), forms.REFERENCE, forms.LINES)

REBATES = System(
    "rebates",
    "返利中心",
    "#8a4b12",
    (
        Form("agreement", "采购协议", "XY", _AGREEMENT, _accept_agreement, lines_from="import"),
        Form("import", "细单导入", "DR", _IMPORT, _accept_import),
    ),
)
