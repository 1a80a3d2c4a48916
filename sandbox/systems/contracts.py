"""The contract system. It approves on submission, unless given another verdict for that contract number."""

from sandbox.books import Books
from sandbox.records import Approval, Content
from sandbox.systems import forms
from sandbox.systems.forms import Entry, Field, Form, System

STATUS: dict[Approval, str] = {"approved": "审核通过", "pending": "待审核", "rejected": "已驳回"}


def decide(books: Books, contract_no: str, verdict: Approval) -> None:
    books.put("approvals", contract_no=contract_no, verdict=verdict)
    for contract in books.documents(kind="contract", contract_no=contract_no):
        books.set_status(contract.number, STATUS[verdict])


def _accept_contract(books: Books, entry: Entry) -> Content:
    verdicts = books.find("approvals", contract_no=entry["contract_no"])
    return forms.content_of(entry, STATUS[verdicts[0]["verdict"] if verdicts else "approved"])


_FIELDS = (
    forms.CONTRACT_NO,
    Field("contract_type", "合同类型"),
    forms.SUPPLIER,
    forms.PLANNER,
    *forms.TERMS,
    *forms.VALIDITY,
    forms.TOTAL,
    forms.REFERENCE,
)

CONTRACTS = System(
    "contracts", "合同管理系统", "#1f4e8c", (Form("contract", "采购合同", "HT", _FIELDS, _accept_contract),)
)
