"""The routes behind `SandboxControl`."""

from typing import Annotated, Literal

from fastapi import APIRouter, Body, HTTPException

from sandbox.books import Books
from sandbox.faults import Faults, Injected
from sandbox.records import (
    App,
    Approval,
    Callback,
    Column,
    Document,
    DocumentKind,
    Fault,
    FaultState,
    Message,
    Receiver,
    SystemName,
    WeComOperation,
)
from sandbox.systems import contracts, rebates
from sandbox.systems import goods as goods_lists
from sandbox.systems.forms import Invalid
from sandbox.wecom import WeComStandIn

Text = Annotated[str, Body()]
Flag = Annotated[bool, Body()]


def control_router(books: Books, faults: Faults, wecom: WeComStandIn) -> APIRouter:
    router = APIRouter(prefix="/_sandbox")

    @router.post("/wecom/apps")
    async def register_app(app: App) -> None:
        wecom.register(app)

    @router.post("/wecom/receivers")
    async def register_receiver(receiver: Receiver) -> None:
        if not await wecom.callbacks.register(receiver):
            raise HTTPException(422, "the address did not answer the challenge")

    @router.post("/wecom/taps")
    async def callback_of_tap(message: Message, key: Text, at: Annotated[int, Body()]) -> Callback:
        return wecom.callbacks.of_tap(message, key, at)

    @router.post("/wecom/end-tokens")
    async def end_tokens(corp_id: Text, revoked: Flag) -> None:
        wecom.end_tokens(corp_id, revoked)

    @router.get("/wecom/messages")
    async def messages(corp_id: str, member: str | None = None) -> list[Message]:
        return books.messages(corp_id, member)

    @router.get("/wecom/request-count")
    async def request_count(corp_id: str, operation: WeComOperation) -> int:
        return len(books.find("requests", corp_id=corp_id, operation=operation))

    @router.get("/documents")
    async def documents(
        system: SystemName | None = None,
        kind: DocumentKind | None = None,
        reference: str | None = None,
        contract_no: str | None = None,
    ) -> list[Document]:
        return books.documents(system=system, kind=kind, reference=reference, contract_no=contract_no)

    @router.post("/contracts/{number}/submit")
    async def submit_for_approval(number: str) -> None:
        try:
            contracts.submit(books, number)
        except Invalid as invalid:
            raise HTTPException(409, str(invalid)) from None

    @router.post("/approvals")
    async def set_approval(contract_no: Text, verdict: Annotated[Approval, Body()], reason: Text = "") -> None:
        contracts.set_verdict(books, contract_no, verdict, reason)

    @router.post("/template")
    async def set_template(headings: Annotated[dict[str, Column | None], Body()], contract_no: Text = "") -> None:
        try:
            rebates.set_headings(books, headings, contract_no)
        except Invalid as invalid:
            raise HTTPException(422, str(invalid)) from None

    @router.post("/{system}/goods")
    async def bar_goods(system: Literal["rebates", "m5"], goods: Text, barred: Flag, contract_no: Text = "") -> None:
        goods_lists.set_barred(books, system, goods, contract_no, barred)

    def injected(fault_id: str) -> Injected:
        if fault_id not in faults.injected:
            raise HTTPException(404, "no such fault")
        return faults.injected[fault_id]

    @router.post("/faults")
    async def inject(fault: Fault) -> FaultState:
        return faults.inject(fault).state()

    @router.get("/faults/{fault_id}")
    async def fault_state(fault_id: str) -> FaultState:
        return injected(fault_id).state()

    @router.delete("/faults/{fault_id}")
    async def release(fault_id: str) -> None:
        injected(fault_id).released.set()

    return router
