"""The contract system. A contract is saved as a draft, submitted, and approved or rejected. Amended, it is a draft."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Response
from fastapi import Form as Typed

from sandbox.books import CHINA, Books
from sandbox.records import Approval, Content, Document
from sandbox.systems import forms
from sandbox.systems.forms import Entry, Field, Form, Invalid, System
from sandbox.systems.site import Site

DRAFT, SUBMITTED, APPROVED, REJECTED = "草稿", "待审核", "审核通过", "已驳回"


def submit(books: Books, number: str) -> None:
    contract = books.revise(_in_state(books, number, DRAFT, REJECTED), status=SUBMITTED, rejected_because="")
    _decide(books, contract, *_verdict(books, contract.contract_no))


def set_verdict(books: Books, contract_no: str, verdict: Approval, reason: str = "") -> None:
    """With no contract number, this is the switch for automatic approval."""
    books.put("verdicts", contract_no=contract_no, verdict=verdict, reason=reason)
    for contract in books.documents(kind="contract", contract_no=contract_no or None):
        if contract.status == SUBMITTED:
            _decide(books, contract, *_verdict(books, contract.contract_no))


def _verdict(books: Books, contract_no: str) -> tuple[Approval, str]:
    rule = books.rule_for("verdicts", contract_no)
    return (rule["verdict"], rule["reason"]) if rule else ("approved", "")


def _decide(books: Books, contract: Document, verdict: Approval, reason: str) -> None:
    if verdict == "approved":
        books.revise(contract, status=APPROVED, approved_at=datetime.now(CHINA).replace(microsecond=0))
    elif verdict == "rejected":
        books.revise(contract, status=REJECTED, rejected_because=reason or "资料不全")


def _in_state(books: Books, number: str, *states: str) -> Document:
    contract = books.document("contract", number)
    if contract is None or contract.status not in states:
        raise Invalid(f"没有状态为{'或'.join(states)}的合同 {number}")
    return contract


def _accept_contract(books: Books, entry: Entry) -> Content:
    return forms.content_of(entry, DRAFT)


class ContractSite(Site):
    def _add_own_pages(self, router: APIRouter) -> None:
        router.post("/contract/{number}/submit")(self._submit)
        router.get("/approvals")(self._approvals)
        router.post("/approvals")(self._switch)
        router.post("/approvals/{number}")(self._review)

    async def _submit(self, number: str) -> Response:
        try:
            submit(self._books, number)
        except Invalid as invalid:
            return self._waiting(str(invalid))
        return self._go_to(f"contract/{number}")

    async def _approvals(self) -> Response:
        return self._waiting()

    async def _switch(self, automatic: Annotated[bool, Typed()]) -> Response:
        set_verdict(self._books, "", "approved" if automatic else "pending")
        return self._go_to("approvals")

    async def _review(
        self, number: str, verdict: Annotated[Approval, Typed()], reason: Annotated[str, Typed()] = ""
    ) -> Response:
        if verdict == "rejected" and not reason.strip():
            return self._waiting("请填写驳回原因")
        try:
            _decide(self._books, _in_state(self._books, number, SUBMITTED), verdict, reason.strip())
        except Invalid as invalid:
            return self._waiting(str(invalid))
        return self._go_to("approvals")

    def _waiting(self, error: str = "") -> Response:
        waiting = [each for each in self._books.documents(kind="contract") if each.status == SUBMITTED]
        automatic = _verdict(self._books, "")[0] == "approved"
        return self._page("approvals.html", contracts=waiting, automatic=automatic, error=error)


_FIELDS = (
    forms.CONTRACT_NO,
    Field("contract_type", "合同类型"),
    *forms.SUPPLIER,
    forms.PLANNER,
    *forms.TERMS,
    *forms.VALIDITY,
    forms.TOTAL,
    forms.REFERENCE,
)

CONTRACTS = System(
    "contracts",
    "合同管理系统",
    "#1f4e8c",
    (Form("contract", "采购合同", "HT", _FIELDS, _accept_contract, amendable=True),),
    {"approvals": "合同审核"},
)
