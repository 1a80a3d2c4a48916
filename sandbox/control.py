"""Sets the stand-ins up, reads their books and makes them misbehave."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager

import httpx
from pydantic import TypeAdapter

from sandbox.channels.control import ChannelControl
from sandbox.client import connection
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
from sandbox.wechatpay.control import WeChatPayControl
from sandbox.wecom.cards import taps_on

__all__ = ["Document", "Fault", "InjectedFault", "Message", "SandboxControl"]


class SandboxControl:
    """Keeps no connection, so it needs no closing."""

    def __init__(self, sandbox_url: str) -> None:
        self._url = f"{sandbox_url.rstrip('/')}/_sandbox"
        self.channels = ChannelControl(self.call)
        self.wechatpay = WeChatPayControl(self.call, sandbox_url)

    async def register_app(self, corp_id: str, agent_id: int, secret: str, members: Iterable[str] = ()) -> None:
        """Registering an application again replaces its secret and adds to its members."""
        app = App(corp_id=corp_id, agent_id=agent_id, secret=secret, members=list(members))
        await self.call("POST", "wecom/apps", app.model_dump())

    async def register_receiver(self, receiver: Receiver) -> None:
        """Raises unless the address passes WeCom's check."""
        await self.call("POST", "wecom/receivers", receiver.model_dump())

    async def callback_of_tap(self, message: Message, label: str, seconds_ago: int = 0) -> Callback:
        """What WeCom would post for a tap on this button. The caller posts it, once or many times."""
        [key] = [tap["key"] for tap in taps_on(message.card) if tap["text"] == label]
        tap = {"message": message.model_dump(mode="json"), "key": key, "at": int(time.time()) - seconds_ago}
        return Callback.model_validate_json(await self.call("POST", "wecom/taps", tap))

    async def end_tokens(self, corp_id: str, *, revoked: bool = False) -> None:
        """Expire, or revoke, the access tokens issued so far."""
        await self.call("POST", "wecom/end-tokens", {"corp_id": corp_id, "revoked": revoked})

    async def messages(self, corp_id: str, member: str | None = None) -> list[Message]:
        """What reached members, oldest first."""
        found = await self.call("GET", "wecom/messages", corp_id=corp_id, member=member)
        return TypeAdapter(list[Message]).validate_json(found)

    async def request_count(self, corp_id: str, operation: WeComOperation = "send") -> int:
        """Every request that arrived, including those refused, held or dropped as duplicates."""
        return int(await self.call("GET", "wecom/request-count", corp_id=corp_id, operation=operation))

    async def documents(
        self,
        system: SystemName | None = None,
        kind: DocumentKind | None = None,
        *,
        reference: str | None = None,
        contract_no: str | None = None,
    ) -> list[Document]:
        """Oldest first."""
        found = await self.call(
            "GET", "documents", system=system, kind=kind, reference=reference, contract_no=contract_no
        )
        return TypeAdapter(list[Document]).validate_json(found)

    async def submit_for_approval(self, number: str) -> None:
        """Press 送审 on this document of the contract system, as a planner would."""
        await self.call("POST", f"contracts/{number}/submit")

    async def set_approval(self, contract_no: str, verdict: Approval, reason: str = "") -> None:
        """The approver's verdict on this contract: now if it has been submitted, and at each later submission.

        A contract without one follows the automatic approval switch, which starts on.
        """
        await self.call("POST", "approvals", {"contract_no": contract_no, "verdict": verdict, "reason": reason})

    async def set_template(self, headings: Mapping[str, Column | None], contract_no: str = "") -> None:
        """The headings that the rebate centre wants, in order, and what it reads from each. Default: every contract."""
        await self.call("POST", "template", {"headings": dict(headings), "contract_no": contract_no})

    async def set_registered(self, goods: str, *, registered: bool, contract_no: str = "") -> None:
        """The rebate centre refuses the rows of goods, by code or name, that are not registered with it."""
        await self._bar("rebates", goods, contract_no, not registered)

    async def set_quality_data(self, goods: str, *, maintained: bool, contract_no: str = "") -> None:
        """M5 refuses an order for goods, by code or name, whose quality data is not maintained."""
        await self._bar("m5", goods, contract_no, not maintained)

    async def _bar(self, system: SystemName, goods: str, contract_no: str, barred: bool) -> None:
        await self.call("POST", f"{system}/goods", {"goods": goods, "contract_no": contract_no, "barred": barred})

    async def inject(self, fault: Fault) -> "InjectedFault":
        state = FaultState.model_validate_json(await self.call("POST", "faults", fault.model_dump()))
        return InjectedFault(self, state.id)

    @asynccontextmanager
    async def fault(self, fault: Fault) -> AsyncIterator["InjectedFault"]:
        """Inject a fault for the length of a block."""
        injected = await self.inject(fault)
        try:
            yield injected
        finally:
            await injected.release()

    async def call(self, method: str, path: str, body: object = None, **query: str | None) -> bytes:
        params = {name: value for name, value in query.items() if value is not None}
        content, json = (body, None) if isinstance(body, bytes) else (None, body)
        async with connection() as http:
            response = await http.request(method, f"{self._url}/{path}", params=params, content=content, json=json)
        if response.is_error:
            message = f"{method} {path}: {response.status_code} {response.text}"
            raise httpx.HTTPStatusError(message, request=response.request, response=response)
        return response.content


class InjectedFault:
    def __init__(self, control: SandboxControl, fault_id: str) -> None:
        self._control = control
        self._path = f"faults/{fault_id}"

    async def hits(self) -> int:
        return (await self._state()).hits

    async def wait_until_held(self, seconds: float = 60) -> None:
        """Raises `TimeoutError` if no call is being held by then."""
        async with asyncio.timeout(seconds):
            while not (await self._state()).holding:  # noqa: ASYNC110 (the state is in another process)
                await asyncio.sleep(0.05)

    async def release(self) -> None:
        """Let held and delayed calls go on, and strike no more."""
        await self._control.call("DELETE", self._path)

    async def _state(self) -> FaultState:
        return FaultState.model_validate_json(await self._control.call("GET", self._path))
