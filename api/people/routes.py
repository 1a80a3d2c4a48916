"""Accounts and tokens."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from fastapi import APIRouter, Response
from pydantic import StringConstraints

from api.dependencies import Call, Paged, Read, Words, Write
from api.envelope import Envelope, Listing, Receipt, listing, ok
from api.people.auth import Session, check_password, start_session
from api.staffing import rechecking
from domain.core.actor import Role
from domain.core.errors import Invalid
from domain.core.queries import page_of
from domain.core.values import Input, Shape
from domain.people import accounts, identity, queries
from domain.people.accounts import Grant
from domain.people.rules import Kind, Password, Scope
from domain.people.tables import User

router = APIRouter(prefix="/api", tags=["people"])


class UserView(Shape):
    id: UUID
    status: str
    kind: Kind
    name: str
    login: str | None
    roles: list[Role]
    tenant_id: UUID
    org_id: UUID
    scope: Scope
    phone: str | None
    wecom_member: str | None
    created_at: datetime


class Invited(Shape):
    id: UUID
    status: str
    link: str
    expires_at: datetime | None


class Issued(Shape):
    id: UUID
    token: str


class PasswordChange(Input):
    current: Annotated[str, StringConstraints(max_length=200)]
    password: Password


def invited(call: Call, purpose: Literal["password", "entry"], grant: Grant) -> Envelope[Invited]:
    """The link is signed after the action, so the stored answer holds no secret and a repeat gets the same link."""
    token = identity.credential(call.services.signer, purpose, grant.id, grant.credentials, grant.expires_at)
    link = f"{call.services.settings.base_url}/links/{purpose}/{token}"
    return ok(Invited(id=grant.id, status=grant.status, link=link, expires_at=grant.expires_at))


@router.get("/me")
async def get_my_account(tx: Read) -> Envelope[UserView]:
    return ok(UserView.model_validate(await tx.get(User, tx.actor.id)))


@router.post("/me/password")
async def change_my_password(body: PasswordChange, write: Write, response: Response) -> Envelope[Session]:
    """Ends every other session."""
    async with write.services.database.session() as session:
        me = await session.get_one(User, write.actor.id)
    if not await check_password(write, me, "", body.current):
        raise Invalid.field("current", "当前密码不正确")
    changed = await write(Grant, accounts.change_password, await write.services.passwords.hash(body.password))
    me.credentials = changed.data.credentials
    return await start_session(write, me, response)


@router.get("/users")
async def list_users(tx: Read, paging: Paged, words: Words = "") -> Envelope[Listing[UserView]]:
    return listing(await page_of(tx, queries.staff(tx, words), paging, "name"), UserView.model_validate)


@router.post("/users")
async def invite_user(body: accounts.Invitation, write: Write) -> Envelope[Invited]:
    """Answers with the link at which the person chooses a password."""
    return invited(write, "password", (await write(Grant, accounts.invite, body)).data)


@router.get("/users/{user_id}")
async def get_user(user_id: UUID, tx: Read) -> Envelope[UserView]:
    return ok(UserView.model_validate(await tx.get(User, user_id)))


@router.put("/users/{user_id}")
async def edit_user(user_id: UUID, body: accounts.Profile, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, rechecking(accounts.edit), user_id, body)


@router.post("/users/{user_id}/reset-password")
async def reset_password(user_id: UUID, write: Write) -> Envelope[Invited]:
    """Ends the password, every session and any earlier link."""
    return invited(write, "password", (await write(Grant, accounts.reset_password, user_id)).data)


@router.post("/users/{user_id}/disable")
async def disable_user(user_id: UUID, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, rechecking(accounts.disable), user_id)


@router.post("/users/{user_id}/enable")
async def enable_user(user_id: UUID, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, accounts.enable, user_id)


@router.get("/tokens")
async def list_tokens(tx: Read, paging: Paged) -> Envelope[Listing[UserView]]:
    return listing(await page_of(tx, queries.tokens(tx), paging, "name"), UserView.model_validate)


@router.post("/tokens")
async def issue_token(body: accounts.TokenRequest, write: Write) -> Envelope[Issued]:
    """For a bot or a program. It lasts until it is revoked."""
    grant = (await write(Grant, accounts.issue_token, body)).data
    token = identity.credential(write.services.signer, "bearer", grant.id, grant.credentials, None)
    return ok(Issued(id=grant.id, token=token))


@router.post("/tokens/{token_id}/revoke")
async def revoke_token(token_id: UUID, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, rechecking(accounts.disable), token_id)
