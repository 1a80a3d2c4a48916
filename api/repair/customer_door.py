"""The public booking link, and signing up behind it."""

from collections.abc import Sequence
from typing import Annotated
from urllib.parse import quote, unquote

from fastapi import APIRouter, BackgroundTasks, Query, Response
from fastapi.responses import RedirectResponse

from api.dependencies import Call, Calling
from api.envelope import Envelope, ok
from api.people import guest_codes, guest_pages
from api.people.auth import Session, set_cookie, start_session
from api.people.guest_codes import DAY, CodeEntry, CodeRequest
from api.templating import TEMPLATES
from domain.core.actor import Actor, Role
from domain.core.errors import DeadLink, RuleBroken, TooManyAttempts
from domain.core.tables import Tenant
from domain.core.values import Name
from domain.notifications.accounts import lacking
from domain.notifications.rules import Channel
from domain.notifications.sms_purposes import SmsPurpose
from domain.people import guests
from domain.repair.catalogue.tables import RepairService
from domain.repair.customers import joining, queries
from domain.repair.customers.joining import BOOKING_DOOR

router = APIRouter(tags=["signing in"])

BOOKING_PAGE = "/h5/repairs/new"
_CLOSED = "这家机构还没有开通在线预约，请电话联系机构。"


class SignUp(CodeEntry):
    name: Name


@router.get(BOOKING_DOOR + "{tenant_code}", include_in_schema=False)
async def door(call: Calling, tenant_code: str, agent: Annotated[str, Query(max_length=100)] = "") -> Response:
    """The agent's code waits in a cookie, so that it outlasts signing up and a visit to WeChat."""
    tenant = await _tenant(call, tenant_code)
    guest = await guest_pages.guest_inside(call, tenant)
    response: Response
    if guest and Role.CUSTOMER in guest.roles:
        response = RedirectResponse(BOOKING_PAGE, 303)
    else:
        back_to = f"{BOOKING_DOOR}{tenant.code}/wechat"
        response = await guest_pages.ask_wechat(call, tenant, back_to) or await _form(call, tenant)
    if agent.strip():
        seconds = tenant.settings.repair_customers.referral_days * DAY
        set_cookie(call, response, _agent_cookie(tenant), quote(agent.strip(), safe=""), seconds)
    return response


@router.get(BOOKING_DOOR + "{tenant_code}/wechat", include_in_schema=False)
async def come_back(call: Calling, tenant_code: str) -> Response:
    tenant = await _tenant(call, tenant_code)
    guest = await guest_pages.named_by_wechat(call, tenant)
    if not (guest and Role.CUSTOMER in guest.roles):
        return await _form(call, tenant)
    response = RedirectResponse(BOOKING_PAGE, 303)
    await start_session(call, guest, response)
    return response


@router.post("/api/auth/sign-up-code")
async def request_sign_up_code(body: CodeRequest, call: Calling, afterwards: BackgroundTasks) -> Envelope[None]:
    """Texts a code to any mobile number, if the company offers repairs."""
    tenant = await guest_codes.tenant_of(call, body)
    await _require_open(call, tenant)
    await guest_codes.allow_a_code(call, tenant, body.phone)
    # The company pays for each, and callers with many addresses get past the other limits.
    asked_today = await guest_codes.count(call, DAY, f"{tenant.id}/sign-ups")
    if asked_today > tenant.settings.repair_customers.sign_up_codes_a_day:
        raise TooManyAttempts("今天的注册人数已满，请明天再试。老客户可以点下面的“直接登录”")
    afterwards.add_task(guest_codes.text_a_code, call, tenant, body.phone)
    return ok(None)


@router.post("/api/auth/sign-up")
async def sign_up(body: SignUp, call: Calling, response: Response) -> Envelope[Session]:
    """Signs a repair customer in, and makes their account if the number has none."""
    tenant = await guest_codes.tenant_of(call, body)
    await _require_open(call, tenant)
    async with call.services.database.begin(Actor.system(tenant.id), call.origin) as tx:
        is_theirs = await guests.redeem_code(tx, call.services.signer, body.phone, body.code)
        customer = await joining.join(tx, body.phone, body.name) if is_theirs else None
    if customer is None:
        raise guest_codes.wrong_code()
    return await start_session(call, customer, response)


def agent_code(call: Call, tenant: Tenant) -> str | None:
    """Of the last agent's link that this browser opened."""
    return unquote(call.request.cookies.get(_agent_cookie(tenant), "")) or None


def _agent_cookie(tenant: Tenant) -> str:
    return f"liuzhuan_agent_{tenant.code}"


async def _tenant(call: Call, code: str) -> Tenant:
    tenant = await guest_pages.tenant_in_link(call, code)
    if tenant is None:
        raise DeadLink(_CLOSED)
    return tenant


async def _bookable(call: Call, tenant: Tenant) -> Sequence[RepairService]:
    """Nothing, while nobody could be texted a code to sign up with."""
    if lacking(tenant, Channel.SMS, SmsPurpose.SIGN_IN):
        return []
    async with call.services.database.begin(Actor.system(tenant.id), call.origin) as tx:
        return await queries.services(tx)


async def _require_open(call: Call, tenant: Tenant) -> None:
    if not await _bookable(call, tenant):
        raise RuleBroken(_CLOSED)


async def _form(call: Call, tenant: Tenant) -> Response:
    services = await _bookable(call, tenant)
    context = {
        "site_name": tenant.name,
        "code": tenant.code,
        "services": services,
        "wanted": BOOKING_PAGE,
        "obstacle": None if services else _CLOSED,
    }
    return TEMPLATES.TemplateResponse(call.request, "repair/customer/door.html", context)
