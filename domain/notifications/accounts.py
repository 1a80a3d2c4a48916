"""A tenant's SMS account and mail server, and what each channel still lacks."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, StringConstraints

from config.site import Sms, SmsTemplate, Smtp
from domain.core.actor import Role
from domain.core.errors import Invalid
from domain.core.signing import Signer
from domain.core.tables import Tenant
from domain.core.transaction import Tx
from domain.core.validation import parse
from domain.core.values import Input, Name
from domain.notifications.addresses import address_on
from domain.notifications.rules import MASS_SENDS, Channel
from domain.notifications.sms_purposes import OFFERS, SmsPurpose, variables_in
from domain.people.tenants import change_settings, has_wecom

SMS_SECRET = "sms"
WECHAT_SECRET = "wechat"
_SMTP_SECRETS = "smtp/"

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Credential = Annotated[Text, Field(max_length=200, pattern=r"^[ -~]+$")]
Mailbox = Annotated[str, AfterValidator(lambda typed: address_on(Channel.EMAIL, typed))]
_SEALED = "Stored sealed, and never shown again. Null keeps the one stored for the same account."


class SmsAccount(Input):
    access_key_id: Text
    access_key_secret: Credential | None = Field(default=None, repr=False, description=_SEALED)
    sign_name: Annotated[str, AfterValidator(lambda name: name.strip(" 【】[]"))]


class Template(Input):
    code: Text
    text: Text = Field(description="As the vendor approved it, with variables such as `${name}`.")


class MailAccount(Input):
    host: Text
    port: int
    security: Literal["SSL", "STARTTLS", "NONE"] = "SSL"
    login: Credential | None = None
    password: Credential | None = Field(default=None, repr=False, description=_SEALED)
    from_address: Mailbox
    from_name: Name | None = None
    per_minute: int | None = None


def smtp_secret(smtp: Smtp) -> str:
    """The password is kept under its account's name, so that no edit can send it to another server."""
    return f"{_SMTP_SECRETS}{smtp.host}:{smtp.port}/{smtp.security}/{smtp.login}"


def lacking(tenant: Tenant, channel: Channel, purpose: SmsPurpose | None = None) -> str | None:
    """Why this channel cannot send yet, in words for whoever wants to. None if it is set up."""
    sms, smtp = tenant.settings.sms, tenant.settings.smtp
    if channel in (Channel.WECOM, *MASS_SENDS) and not has_wecom(tenant):
        return "还没有配置企业微信，请管理员在“设置”中填写"
    if channel is Channel.SMS and not (sms.access_key_id and sms.sign_name and SMS_SECRET in tenant.secrets):
        return "还没有配置短信，请管理员在“短信与邮件”中填写"
    if channel is Channel.SMS and purpose and purpose not in sms.templates:
        return f"还没有配置“{purpose.label}”的短信模板，请管理员在“短信与邮件”中填写"
    wechat = tenant.settings.wechat
    if channel is Channel.WECHAT and not (wechat.app_id and WECHAT_SECRET in tenant.secrets):
        return "还没有配置微信公众号，请管理员在“短信与邮件”中填写"
    if channel is Channel.WECHAT and purpose and purpose not in wechat.templates:
        return f"还没有配置“{purpose.label}”的微信模板，请管理员在“短信与邮件”中填写"
    has_password = not smtp.login or smtp_secret(smtp) in tenant.secrets
    if channel is Channel.EMAIL and not (smtp.host and smtp.from_address and has_password):
        return "还没有配置邮件服务器，请管理员在“短信与邮件”中填写"
    return None


def receipts_secret(signer: Signer, tenant: Tenant) -> str:
    """Aliyun does not sign its receipts, so their address holds this."""
    return signer.digest(f"sms receipts/{tenant.id}".encode())[:32]


async def set_sms_account(tx: Tx, signer: Signer, account: SmsAccount) -> Tenant:
    tenant = await locked_tenant(tx)
    sms = parse(Sms, account.model_dump(by_alias=True, exclude={"access_key_secret"}))
    if not sms.sign_name:
        raise Invalid.field("signName", "请填写这一项")
    is_kept = sms.access_key_id == tenant.settings.sms.access_key_id and SMS_SECRET in tenant.secrets
    if not (account.access_key_secret or is_kept):
        raise Invalid.field("accessKeySecret", "请填写这个 AccessKey 的 Secret")
    secrets = {SMS_SECRET: signer.seal(account.access_key_secret)} if account.access_key_secret else {}
    return await change_settings(tx, {"sms": sms.model_dump(exclude={"templates"})}, secrets)


async def remove_sms_account(tx: Tx) -> Tenant:
    """The templates stay, for the next key of the same company."""
    return await change_settings(tx, {"sms": {"access_key_id": None}}, {SMS_SECRET: None})


async def set_template(tx: Tx, purpose: SmsPurpose, given: Template | None) -> Tenant:
    templates = dict((await locked_tenant(tx)).settings.sms.templates)
    templates.pop(purpose, None)
    if given:
        if unknown := [name for name in variables_in(given.text) if name not in OFFERS[purpose].variables]:
            offered = "、".join(f"${{{name}}}" for name in OFFERS[purpose].variables)
            raise Invalid.field("text", f"没有 ${{{unknown[0]}}} 这个变量。可用的是 {offered}")
        if purpose is SmsPurpose.SIGN_IN and not variables_in(given.text):
            raise Invalid.field("text", "验证码的模板须含有 ${code}")
        templates[purpose] = parse(SmsTemplate, given.model_dump())
    return await change_settings(tx, {"sms": {"templates": templates}}, {})


async def set_mail_account(tx: Tx, signer: Signer, account: MailAccount | None) -> Tenant:
    tenant = await locked_tenant(tx)
    smtp = parse(Smtp, account.model_dump(by_alias=True, exclude={"password"}, exclude_none=True) if account else {})
    secrets: dict[str, str | None] = {name: None for name in tenant.secrets if name.startswith(_SMTP_SECRETS)}
    if account and smtp.login:
        sealed = signer.seal(account.password) if account.password else tenant.secrets.get(smtp_secret(smtp))
        if not sealed:
            raise Invalid.field("password", "请填写密码。更换服务器或账号后需要重新填写")
        secrets[smtp_secret(smtp)] = sealed
    elif account and account.password:
        raise Invalid.field("login", "请填写这个密码的账号")
    return await change_settings(tx, {"smtp": smtp.model_dump()}, secrets)


async def locked_tenant(tx: Tx) -> Tenant:
    tx.actor.require(Role.ADMIN)
    tx.actor.require_whole_tenant()
    return await tx.lock(Tenant, tx.actor.tenant_id)
