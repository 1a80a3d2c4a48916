"""Signing in by WeCom's OAuth. Inside WeCom, a link to any page does this with no question asked."""

import hmac
import re
import secrets
from typing import Annotated
from urllib.parse import parse_qs, urlencode

from fastapi import Query, Response
from fastapi.responses import RedirectResponse

from activities.senders import wecom_app
from api.dependencies import Call, Calling
from api.pages import page_router
from api.people.auth import set_cookie, start_session
from api.people.entry_pages import sign_in_page
from api.people.guest_pages import door
from domain.core.errors import Unauthenticated
from domain.core.tables import Tenant
from domain.people import identity, tenants
from domain.people.rules import UserState
from domain.people.tables import User
from gateways.errors import GatewayError
from gateways.wecom import sign_in_address

STATE_COOKIE = "liuzhuan_wecom_state"
STATE_SECONDS = 600
HOME = "/h5"
# Their readers have no password.
_GUEST_PAGES = ("/h5/family", "/h5/repairs")

# Browsers read `//host` and `/\\host` as another site, and skip control characters while they do.
_ON_THIS_SITE = re.compile(r"/(?![/\\])[!-~]*")

Wanted = Annotated[str, Query(alias="next")]

router = page_router()


@router.get("/signin")
async def sign_in(call: Calling, tenant: str = "", wanted: Wanted = "") -> Response:
    """With no page wanted, as after signing out, even WeCom gets the form."""
    code = tenant or parse_qs(wanted.partition("?")[2]).get("tenant", [""])[0]
    if wanted.startswith(_GUEST_PAGES):
        return await door(call, code, wanted)
    found = await _tenant(call, code) if "wxwork" in (call.origin.device or "").lower() else None
    if found is None:
        return await sign_in_page(call, code)
    if not wanted:
        return await sign_in_page(call, code, wecom_link=_again(found.code, HOME))
    services, state = call.services, secrets.token_hex(16)
    back_to = f"{services.settings.base_url}/links/wecom/{found.code}?{urlencode({'next': wanted})}"
    app = wecom_app(services.signer, found)
    response = RedirectResponse(sign_in_address(services.settings.wecom_sign_in_url, app, back_to, state), 303)
    set_cookie(call, response, STATE_COOKIE, state, STATE_SECONDS)
    return response


@router.get("/links/wecom/{tenant_code}")
async def come_back(tenant_code: str, call: Calling, code: str = "", state: str = "", wanted: Wanted = "") -> Response:
    """A failure shows the password form, so that WeCom being down keeps nobody from their work."""
    wanted = wanted if _ON_THIS_SITE.fullmatch(wanted) else HOME
    try:
        user = await _user(call, tenant_code, code, state)
    except (Unauthenticated, GatewayError) as error:
        trouble = error.reason if isinstance(error, GatewayError) else error.message
        return await sign_in_page(call, tenant_code, 401, trouble=trouble, wecom_link=_again(tenant_code, wanted))
    response = RedirectResponse(wanted, 303)
    response.delete_cookie(STATE_COOKIE)
    await start_session(call, user, response, by_wecom=True)
    return response


async def _user(call: Call, tenant_code: str, code: str, state: str) -> User:
    tenant, begun = await _tenant(call, tenant_code), call.request.cookies.get(STATE_COOKIE)
    # Without this, a link that carries somebody else's code would sign its reader in as them.
    if not (tenant and begun and hmac.compare_digest(begun.encode(), state.encode())):
        raise Unauthenticated("这次登录已过期，或不是从这里发起的")
    member = await call.services.wecom.member_for(wecom_app(call.services.signer, tenant), code)
    if member is None:
        raise Unauthenticated("您不是本单位企业微信的成员")
    async with call.services.database.session() as session:
        user = await identity.user_of_member(session, tenant.id, member)
    if user is None:
        raise Unauthenticated(f"您的企业微信账号“{member}”还没有对应的用户，请把这个账号告诉管理员")
    if user.state is UserState.INVITED:
        raise Unauthenticated("您的账号还没有激活，请先打开管理员发给您的链接")
    if user.state is not UserState.ACTIVE:
        raise Unauthenticated("您的账号已停用，请联系管理员")
    return user


async def _tenant(call: Call, code: str) -> Tenant | None:
    async with call.services.database.session() as session:
        tenant = await tenants.tenant_with_code(session, code)
    return tenant if tenant and tenants.has_wecom(tenant) else None


def _again(tenant_code: str, wanted: str) -> str:
    return f"/signin?{urlencode({'tenant': tenant_code, 'next': wanted})}"
