"""The receipts that the SMS vendor and WeChat push. These routes are public: each proves itself by a secret."""

import asyncio
import hmac
from contextlib import suppress
from datetime import UTC, datetime
from uuid import UUID

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse

from api.dependencies import Call, Calling
from domain.core.actor import Actor
from domain.core.errors import Unauthenticated
from domain.core.tables import Tenant
from domain.notifications import accounts, official_account, outcomes
from domain.notifications.rules import Verdict
from domain.people.tenants import tenant_with_code
from gateways.sms import Report
from gateways.wechat_callbacks import receipt_in
from gateways.wecom_callbacks import Callbacks, NotFromWeCom, Seal

router = APIRouter(tags=["channels", "callbacks"])

SMS_PATH = "/api/callbacks/sms/{tenant_code}/{secret}"
WECHAT_PATH = "/api/callbacks/wechat/{tenant_code}"
_STRANGER = "这不是微信发来的请求"
# Together under the five seconds that WeChat waits.
_PAUSES = (0, 0.5, 1, 2)


@router.post(SMS_PATH)
async def receive_sms_receipts(
    tenant_code: str, secret: str, receipts: list[Report], call: Calling
) -> dict[str, int | str]:
    """The address holds a secret. The answer is in the vendor's form."""
    database = call.services.database
    async with database.session() as session:
        tenant = await tenant_with_code(session, tenant_code)
    expected = tenant and accounts.receipts_secret(call.services.signer, tenant)
    if not (tenant and expected and secret.isascii() and hmac.compare_digest(secret, expected)):
        raise Unauthenticated("回执地址不正确")
    for receipt in receipts:
        if (delivery_id := _ours(receipt)) and receipt.success is not None:
            async with database.begin(Actor.system(tenant.id), call.origin) as tx:
                await outcomes.take_receipt(tx, delivery_id, Verdict(receipt.failure))
    return {"code": 0, "msg": "成功"}


def _ours(receipt: Report) -> UUID | None:
    with suppress(ValueError):
        return UUID(receipt.out_id or "")
    return None


@router.get(WECHAT_PATH, response_class=PlainTextResponse)
async def answer_wechats_challenge(
    tenant_code: str, call: Calling, signature: str = "", timestamp: str = "", nonce: str = "", echostr: str = ""
) -> str:
    """WeChat asks this when the address is saved in its console. It is signed, but not encrypted."""
    _, callbacks = await _receiver(call, tenant_code)
    if not Seal(signature, timestamp, nonce).is_made_with(callbacks.token):
        raise Unauthenticated(_STRANGER)
    return echostr


@router.post(WECHAT_PATH, response_class=PlainTextResponse)
async def receive_wechat_event(
    tenant_code: str, call: Calling, msg_signature: str = "", timestamp: str = "", nonce: str = ""
) -> str:
    tenant, callbacks = await _receiver(call, tenant_code)
    try:
        event = callbacks.event_in(Seal(msg_signature, timestamp, nonce), await call.request.body(), datetime.now(UTC))
    except NotFromWeCom:
        raise Unauthenticated(_STRANGER) from None
    if receipt := receipt_in(event):
        # A receipt can overtake the answer to our call. One that is never placed costs the reader an SMS too.
        for pause in _PAUSES:
            await asyncio.sleep(pause)
            async with call.services.database.begin(Actor.system(tenant.id), call.origin) as tx:
                if await outcomes.take_wechat_receipt(tx, receipt.msgid, receipt.openid, Verdict(receipt.failure)):
                    break
    return "success"


async def _receiver(call: Call, tenant_code: str) -> tuple[Tenant, Callbacks]:
    async with call.services.database.session() as session:
        tenant = await tenant_with_code(session, tenant_code)
    if tenant is None:
        raise Unauthenticated(_STRANGER)
    secrets = official_account.callback_secrets(call.services.signer, tenant)
    return tenant, Callbacks(tenant.settings.wechat.app_id, *secrets)
