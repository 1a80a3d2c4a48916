"""Founding a tenant, and its settings."""

from datetime import UTC, datetime
from typing import Any
from uuid import UUID, uuid4

from sqlalchemy import func
from sqlmodel import col, select
from sqlmodel.ext.asyncio.session import AsyncSession

from config.site import SiteSettings
from domain.core.actor import Role
from domain.core.errors import Unauthenticated
from domain.core.signing import Signer
from domain.core.tables import Tenant
from domain.core.transaction import Tx
from domain.core.values import Input, Name, Shape
from domain.people.rules import LINK_LIFETIME, Kind, Login, Password, Scope, TenantCode
from domain.people.tables import Organisation, User

WECOM_SECRET = "wecom"


class Founding(Input):
    token: str
    tenant_name: Name
    tenant_code: TenantCode
    name: Name
    login: Login
    password: Password


class Charter(Shape):
    """What a set-up link permits: one tenant with this id and, if `first`, only while there is no other."""

    tenant_id: UUID
    first: bool


def setup_token(signer: Signer, *, first: bool) -> str:
    return signer.sign("setup", datetime.now(UTC) + LINK_LIFETIME, tenant_id=uuid4(), first=first)


def charter_of(signer: Signer, token: str) -> Charter:
    return Charter.model_validate(signer.read("setup", token))


async def ensure_unused(session: AsyncSession, charter: Charter) -> None:
    rivals = select(Tenant.id) if charter.first else select(Tenant.id).where(col(Tenant.id) == charter.tenant_id)
    if (await session.exec(rivals.limit(1))).first():
        raise Unauthenticated("这个初始化链接已经用过了，请直接登录")


async def found(tx: Tx, charter: Charter, founding: Founding, password_hash: str) -> User:
    """Make the tenant, its top organisation and its administrator."""
    # There is no row to lock yet, and two links may both claim to be the first.
    await tx.session.exec(select(func.pg_advisory_xact_lock(func.hashtext("found a tenant"))))
    await ensure_unused(tx.session, charter)
    top = charter.tenant_id
    await tx.create(Tenant(id=top, code=founding.tenant_code, name=founding.tenant_name))
    await tx.create(Organisation(id=top, name=founding.tenant_name, path=[top]))
    administrator = User(
        kind=Kind.STAFF,
        name=founding.name,
        login=founding.login,
        password_hash=password_hash,
        roles=[Role.ADMIN],
        scope=Scope.TENANT,
    )
    return await tx.create(administrator)


async def all_tenants(session: AsyncSession) -> list[Tenant]:
    return list(await session.exec(select(Tenant).order_by(col(Tenant.created_at))))


async def change_settings(tx: Tx, changes: SiteSettings, sealed_secrets: dict[str, str]) -> Tenant:
    """Apply the settings that the caller gave, and keep the rest."""
    tx.actor.require_whole_tenant()
    async with tx.act(Tenant, tx.actor.tenant_id, "edit") as tenant:
        merged: dict[str, Any] = tenant.settings.model_dump()
        for section, values in changes.model_dump(exclude_unset=True).items():
            merged[section] |= values
        tenant.settings = SiteSettings.model_validate(merged)
        tenant.secrets = tenant.secrets | sealed_secrets
    return tenant


async def verification_file(session: AsyncSession, name: str) -> str | None:
    """Tenants share the public address, so it answers for them all."""
    files = (tenant.settings.domains.verification_files for tenant in await all_tenants(session))
    return next((contents[name] for contents in files if name in contents), None)
