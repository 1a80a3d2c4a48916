"""A tenant's WeChat official account, and its template for each purpose."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from config.site import WeChat, WeChatTemplate
from domain.core.errors import Invalid, NotFound
from domain.core.signing import Signer
from domain.core.tables import Tenant
from domain.core.transaction import Tx
from domain.core.validation import parse
from domain.core.values import Input
from domain.notifications.accounts import WECHAT_SECRET, Credential, Text, locked_tenant
from domain.notifications.sms_purposes import TO_GUESTS, SmsPurpose
from domain.people.tenants import change_settings

# WeChat's console shows a keyword as `{{thing1.DATA}}`.
Keyword = Annotated[Text, AfterValidator(lambda typed: re.sub(r"[{}\s]|\.data", "", typed.lower()))]


class Account(Input):
    app_id: Text
    app_secret: Credential | None = Field(default=None, repr=False, description="Null keeps the one stored.")


class Template(Input):
    template_id: Text
    name: Keyword | None = Field(default=None, description="The keyword for the client's name, such as `thing1`.")
    matter: Keyword | None = None
    time: Keyword | None = None


def callback_secrets(signer: Signer, tenant: Tenant) -> tuple[str, str]:
    """The Token and the EncodingAESKey, for WeChat's console."""
    token, key = (signer.digest(f"wechat {part}/{tenant.id}".encode()) for part in ("token", "key"))
    return token[:32], key[:43]


async def set_account(tx: Tx, signer: Signer, account: Account) -> Tenant:
    tenant = await locked_tenant(tx)
    app_id = parse(WeChat, {"appId": account.app_id}).app_id
    is_kept = app_id == tenant.settings.wechat.app_id and WECHAT_SECRET in tenant.secrets
    if not (account.app_secret or is_kept):
        raise Invalid.field("appSecret", "请填写这个公众号的 AppSecret")
    secrets = {WECHAT_SECRET: signer.seal(account.app_secret)} if account.app_secret else {}
    return await change_settings(tx, {"wechat": {"app_id": app_id}}, secrets)


async def remove_account(tx: Tx) -> Tenant:
    return await change_settings(tx, {"wechat": {"app_id": None}}, {WECHAT_SECRET: None})


async def set_template(tx: Tx, purpose: SmsPurpose, given: Template | None) -> Tenant:
    templates = dict((await locked_tenant(tx)).settings.wechat.templates)
    if purpose not in TO_GUESTS:
        raise NotFound(f"“{purpose.label}”不通过微信发送")
    templates.pop(purpose, None)
    if given:
        if not (given.name or given.matter or given.time):
            raise Invalid.field("name", "请至少填写一个关键词")
        if given.name and given.name == given.matter:
            raise Invalid.field("matter", "两项内容不能用同一个关键词")
        templates[purpose] = parse(WeChatTemplate, given.model_dump(by_alias=True))
    return await change_settings(tx, {"wechat": {"templates": templates}}, {})
