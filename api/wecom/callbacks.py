"""What WeCom reports. These routes are public: a callback proves itself by its signature."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from typing import Annotated
from uuid import UUID

import structlog
from fastapi import APIRouter, Depends, Response
from fastapi.responses import PlainTextResponse

from activities.notifications import response_code
from api.dependencies import Call, Calling
from api.envelope import Receipt
from api.tasks.routes import answer_task
from domain.core.actor import Actor
from domain.core.errors import Forbidden, Refusal, Unauthenticated
from domain.core.idempotency import once
from domain.core.transaction import Tx
from domain.notifications.tables import TaskCard
from domain.people import identity, tenants
from domain.people.rules import UserState
from domain.tasks import actions, cards
from domain.tasks.rules import Submission
from domain.tasks.tables import Task
from gateways.wecom_callbacks import Callbacks, NotFromWeCom, Seal, Tap

log = structlog.get_logger()

router = APIRouter(prefix="/api/callbacks/wecom", tags=["callbacks"])


async def _seal(msg_signature: str = "", timestamp: str = "", nonce: str = "") -> Seal:
    return Seal(msg_signature, timestamp, nonce)


Sealed = Annotated[Seal, Depends(_seal)]


@router.get("/{tenant_code}", response_class=PlainTextResponse)
async def answer_wecoms_challenge(tenant_code: str, seal: Sealed, call: Calling, echostr: str = "") -> str:
    """WeCom asks this when the address is saved in its admin console."""
    with _only_wecom():
        _, callbacks = await _receiver(call, tenant_code)
        return callbacks.open(seal, echostr, datetime.now(UTC))


@router.post("/{tenant_code}", response_class=Response)
async def receive_wecom_event(tenant_code: str, seal: Sealed, call: Calling) -> Response:
    """A genuine event gets 200 whatever comes of it, or WeCom would repeat it. The card then shows the outcome."""
    with _only_wecom():
        tenant_id, callbacks = await _receiver(call, tenant_code)
        tap = callbacks.tap_in(seal, await call.request.body(), datetime.now(UTC))
    if tap:
        try:
            await _take(call, tenant_id, tap, None)
        except Refusal as refusal:
            # The refused action left nothing behind, and the tap's key is free again.
            await _take(call, tenant_id, tap, refusal.message)
    return Response()


async def _receiver(call: Call, tenant_code: str) -> tuple[UUID, Callbacks]:
    async with call.services.database.session() as session:
        tenant = await tenants.tenant_with_code(session, tenant_code)
    if tenant is None or not tenants.takes_wecom_callbacks(tenant):
        raise NotFromWeCom("no such tenant, or it has no token and key")
    secrets = (
        call.services.signer.unseal(tenant.secrets[name]) for name in (tenants.WECOM_TOKEN, tenants.WECOM_AES_KEY)
    )
    return tenant.id, Callbacks(tenant.settings.wecom.corp_id, *secrets)


@contextmanager
def _only_wecom() -> Iterator[None]:
    try:
        yield
    except NotFromWeCom as error:
        log.warning("a WeCom callback was refused", why=str(error))
        raise Unauthenticated("回调无效或已过期") from None


async def _take(call: Call, tenant_id: UUID, tap: Tap, refusal: str | None) -> None:
    try:
        card_id = UUID(tap.card_id)
    except ValueError:
        # Another program sends cards through the same application.
        return
    async with call.services.database.begin(Actor.system(tenant_id), call.origin) as tx:
        if card := await tx.first(tx.select(TaskCard).filter_by(id=card_id)):
            key = f"wecom/{call.services.signer.digest(tap.identity.encode())}"
            await once(tx, key, "tap", Receipt, lambda: _tapped(tx, card, tap, refusal))


async def _tapped(tx: Tx, card: TaskCard, tap: Tap, refusal: str | None) -> TaskCard:
    if refusal is None:
        user = await identity.user_of_member(tx.session, card.tenant_id, tap.member)
        if user is None or user.id != card.user_id or user.state is not UserState.ACTIVE:
            raise Forbidden("您的账号已停用或已变更，请联系管理员")
        await _press(replace(tx, actor=await identity.actor_for(tx.session, user)), card.task_id, tap.key)
    return await cards.reach(tx, card.id, response_code(tap.response_code, tx.now), refusal)


async def _press(tx: Tx, task_id: UUID, key: str) -> None:
    """The page's own actions, with the member's own rights. A second tap finds its work done."""
    match key.split("/", 2):
        case [cards.CLAIM] if (await tx.lock(Task, task_id)).assignee_id != tx.actor.id:
            await actions.claim(tx, task_id)
        case [cards.RELEASE] if (await tx.lock(Task, task_id)).assignee_id == tx.actor.id:
            await actions.release(tx, task_id)
        case [cards.SUBMIT, token, action]:
            await answer_task(tx, task_id, Submission(action=action, submit_token=UUID(token)))
