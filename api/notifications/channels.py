"""Setting up SMS, the WeChat official account and email."""

from fastapi import APIRouter, Response
from pydantic import Field

from activities.services import Services
from api.dependencies import Calling, Read, Write
from api.envelope import Envelope, Receipt, ok
from api.notifications.receipts import SMS_PATH, WECHAT_PATH
from api.pages import Render, page_router
from domain.core.actor import Role
from domain.core.tables import Tenant
from domain.core.transaction import Tx
from domain.core.values import Shape
from domain.notifications import accounts, official_account, trials
from domain.notifications.accounts import lacking
from domain.notifications.rules import Channel
from domain.notifications.sms_purposes import OFFERS, TO_GUESTS, SmsPurpose

router = APIRouter(prefix="/api/channels", tags=["channels"])
pages = page_router("/console/channels")


class SmsView(Shape):
    is_set_up: bool
    receipts_url: str = Field(description="For Aliyun's console. It holds a secret.")


class WeChatView(Shape):
    is_set_up: bool
    receipts_url: str = Field(description="For WeChat's console, with the two secrets below, in safe mode.")
    token: str
    aes_key: str


@router.get("/sms")
async def get_sms_set_up(call: Calling, tx: Read) -> Envelope[SmsView]:
    """The rest is in `GET /api/settings`."""
    tenant = await _administered(tx)
    tx.actor.require_whole_tenant()
    return ok(_sms_view(call.services, tenant))


@router.put("/sms")
async def set_sms_account(body: accounts.SmsAccount, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, accounts.set_sms_account, write.services.signer, body)


@router.delete("/sms")
async def remove_sms_account(write: Write) -> Envelope[Receipt]:
    return await write(Receipt, accounts.remove_sms_account)


@router.put("/sms/templates/{purpose}")
async def set_sms_template(purpose: SmsPurpose, body: accounts.Template, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, accounts.set_template, purpose, body)


@router.delete("/sms/templates/{purpose}")
async def remove_sms_template(purpose: SmsPurpose, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, accounts.set_template, purpose, None)


@router.post("/sms/trial")
async def send_trial_sms(body: trials.SmsTrial, write: Write) -> Envelope[Receipt]:
    """A real SMS, with sample values. Answers with the delivery, which tells how it went."""
    return await write(Receipt, trials.try_sms, body)


@router.get("/wechat")
async def get_wechat_set_up(call: Calling, tx: Read) -> Envelope[WeChatView]:
    """The rest is in `GET /api/settings`."""
    tenant = await _administered(tx)
    tx.actor.require_whole_tenant()
    return ok(_wechat_view(call.services, tenant))


@router.put("/wechat")
async def set_official_account(body: official_account.Account, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, official_account.set_account, write.services.signer, body)


@router.delete("/wechat")
async def remove_official_account(write: Write) -> Envelope[Receipt]:
    return await write(Receipt, official_account.remove_account)


@router.put("/wechat/templates/{purpose}")
async def set_wechat_template(purpose: SmsPurpose, body: official_account.Template, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, official_account.set_template, purpose, body)


@router.delete("/wechat/templates/{purpose}")
async def remove_wechat_template(purpose: SmsPurpose, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, official_account.set_template, purpose, None)


@router.put("/email")
async def set_mail_account(body: accounts.MailAccount, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, accounts.set_mail_account, write.services.signer, body)


@router.delete("/email")
async def remove_mail_account(write: Write) -> Envelope[Receipt]:
    return await write(Receipt, accounts.set_mail_account, write.services.signer, None)


@router.post("/email/trial")
async def send_trial_mail(body: trials.MailTrial, write: Write) -> Envelope[Receipt]:
    """Answers with the delivery, which tells how it went."""
    return await write(Receipt, trials.try_mail, body)


@pages.get("")
async def sms_page(render: Render, tx: Read) -> Response:
    tenant, services = await _administered(tx), render.services
    return await render(
        "notifications/sms.html",
        sms=tenant.settings.sms,
        offers=OFFERS,
        ready={purpose: purpose.label for purpose in OFFERS if purpose in tenant.settings.sms.templates},
        base_url=services.settings.base_url,
        **dict(_sms_view(services, tenant)),
    )


@pages.get("/wechat")
async def wechat_page(render: Render, tx: Read) -> Response:
    tenant = await _administered(tx)
    view = dict(_wechat_view(render.services, tenant))
    return await render("notifications/wechat.html", wechat=tenant.settings.wechat, purposes=list(TO_GUESTS), **view)


@pages.get("/email")
async def email_page(render: Render, tx: Read) -> Response:
    tenant = await _administered(tx)
    is_set_up = not lacking(tenant, Channel.EMAIL)
    return await render("notifications/email.html", smtp=tenant.settings.smtp, is_set_up=is_set_up)


async def _administered(tx: Tx) -> Tenant:
    tx.actor.require(Role.ADMIN)
    return await tx.tenant()


def _sms_view(services: Services, tenant: Tenant) -> SmsView:
    path = SMS_PATH.format(tenant_code=tenant.code, secret=accounts.receipts_secret(services.signer, tenant))
    return SmsView(is_set_up=not lacking(tenant, Channel.SMS), receipts_url=services.settings.base_url + path)


def _wechat_view(services: Services, tenant: Tenant) -> WeChatView:
    token, aes_key = official_account.callback_secrets(services.signer, tenant)
    url = services.settings.base_url + WECHAT_PATH.format(tenant_code=tenant.code)
    return WeChatView(is_set_up=not lacking(tenant, Channel.WECHAT), receipts_url=url, token=token, aes_key=aes_key)
