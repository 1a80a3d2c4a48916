"""The public pages. Opening one changes nothing, so a chat program's preview cannot use up a link."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from fastapi import Response
from sqlmodel import select

from api.dependencies import Call, Calling
from api.pages import page_router
from api.templating import TEMPLATES
from domain.core.errors import DeadLink, Unauthenticated
from domain.core.tables import Tenant
from domain.people import identity, tenants
from domain.people.rules import MIN_PASSWORD

router = page_router()


async def sign_in_page(call: Call, code: str, status: int = 200, **wecom: str) -> Response:
    """The password form. Its route is in `api.wecom`, which offers WeCom's sign-in first."""
    async with call.services.database.session() as session:
        names = (await session.exec(select(Tenant.name).limit(2))).all()
    site_name = names[0] if len(names) == 1 else None
    page = _page(
        call, "signin", site_name=site_name, founded=bool(names), asks_tenant=len(names) > 1, code=code, wecom=wecom
    )
    page.status_code = status
    return page


@router.get("/links/setup/{token}")
async def set_up(token: str, call: Calling) -> Response:
    with _or_dead("已经创建了单位的，请直接登录；否则请运维人员重新生成初始化链接。"):
        async with call.services.database.session() as session:
            await tenants.ensure_unused(session, tenants.charter_of(call.services.signer, token))
    return _page(call, "setup", token=token)


@router.get("/links/password/{token}")
async def choose_password(token: str, call: Calling) -> Response:
    with _or_dead("已经设置了密码的，请直接登录；否则请管理员为您重置密码。"):
        return await _holders_page(call, "password", token)


@router.get("/links/entry/{token}")
async def enter(token: str, call: Calling) -> Response:
    with _or_dead("请向发给您的人索取新的链接。"):
        return await _holders_page(call, "entry", token)


async def _holders_page(call: Call, purpose: Literal["password", "entry"], token: str) -> Response:
    async with call.services.database.session() as session:
        holder = await identity.holder_of(session, call.services.signer, purpose, token)
        tenant = await session.get_one(Tenant, holder.tenant_id)
    return _page(call, purpose, token=token, holder=holder, site_name=tenant.name, code=tenant.code)


@contextmanager
def _or_dead(advice: str) -> Iterator[None]:
    try:
        yield
    except Unauthenticated:
        raise DeadLink(f"这个链接已经用过、已过期或没有复制完整。{advice}") from None


def _page(call: Call, name: str, **context: object) -> Response:
    return TEMPLATES.TemplateResponse(call.request, f"people/{name}.html", {"min_password": MIN_PASSWORD, **context})
