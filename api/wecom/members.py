"""Which member each user is, and so whom each role's work reaches."""

from uuid import UUID

from fastapi import APIRouter, Response

from api.dependencies import Paged, Read, Words, Write
from api.envelope import Envelope, Receipt
from api.pages import Render
from domain.core.actor import Role
from domain.core.queries import page_of
from domain.core.values import Input
from domain.notifications.trials import try_wecom
from domain.people import accounts, queries, tenants
from domain.people.rules import STAFF_ROLES, WeComMember

router = APIRouter(tags=["people"])


class Membership(Input):
    wecom_member: WeComMember | None


@router.put("/api/users/{user_id}/wecom-member")
async def set_wecom_member(user_id: UUID, body: Membership, write: Write) -> Envelope[Receipt]:
    """The member then gets the user's messages, and signs in as them. Null ends both."""
    return await write(Receipt, accounts.set_wecom_member, user_id, body.wecom_member)


@router.post("/api/users/{user_id}/wecom-trial")
async def send_trial_message(user_id: UUID, write: Write) -> Envelope[Receipt]:
    """Answers with the delivery, which tells how it went."""
    return await write(Receipt, try_wecom, user_id)


@router.get("/console/wecom", include_in_schema=False)
async def wecom_page(render: Render, tx: Read, paging: Paged, words: Words = "") -> Response:
    tx.actor.require(Role.ADMIN)
    tenant, staff = await tx.tenant(), await tx.all(queries.colleagues_in_scope(tx))
    holders = {role: [user for user in staff if role in user.roles] for role in STAFF_ROLES}
    return await render(
        "wecom/members.html",
        page=await page_of(tx, queries.staff(tx, words), paging, "name"),
        holders=[(role, people) for role, people in holders.items() if people],
        code=tenant.code,
        base_url=render.services.settings.base_url,
        has_wecom=tenants.has_wecom(tenant),
        takes_callbacks=tenants.takes_wecom_callbacks(tenant),
    )
