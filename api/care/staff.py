"""Profiles, qualifications and leave. A member of staff goes by the id of their account."""

from collections.abc import Sequence
from datetime import date
from uuid import UUID

from fastapi import APIRouter
from sqlmodel import col

from api.dependencies import Paged, Read, Words, Write
from api.envelope import Envelope, Listing, Receipt, ok
from api.staffing import Changed, rechecking
from domain.core.actor import Role
from domain.core.queries import Paging, mentions, page_of
from domain.core.transaction import Tx
from domain.core.values import Grounds, Shape
from domain.dispatch import staff
from domain.dispatch.rules.roster import READERS, Absence, Certificate, Gender, Shift, StaffState, Terms
from domain.dispatch.tables import Leave, Qualification
from domain.people.rules import UserState
from domain.people.tables import User

router = APIRouter(prefix="/api/hss/master", tags=["home care: staff"])


class ProfileView(Shape):
    status: StaffState
    version: int
    gender: Gender
    region_codes: list[str]
    shifts: list[Shift]
    max_daily_orders: int


class StaffView(Shape):
    id: UUID
    name: str
    org_id: UUID
    account: UserState
    # Null until one is made. Nobody is given work without it.
    profile: ProfileView | None


class QualificationView(Receipt):
    name: str
    number: str | None
    skills: list[str]
    level: int
    valid_from: date
    valid_until: date | None


async def staff_page(tx: Tx, paging: Paging, words: str, *roles: Role) -> Listing[StaffView]:
    tx.actor.require(*READERS)
    query = staff.field_staff(tx).where(mentions(words, User.name), col(User.roles).contains(list(roles)))
    page = await page_of(tx, query, paging, default="name,asc")
    return Listing(items=await _views(tx, page.items), page=page.page, size=page.size, total=page.total)


@router.get("/staff")
async def list_staff(tx: Read, paging: Paged, words: Words = "") -> Envelope[Listing[StaffView]]:
    return ok(await staff_page(tx, paging, words))


@router.put("/staff/{staff_id}")
async def set_profile(staff_id: UUID, body: Terms, write: Write) -> Envelope[Changed]:
    """Makes the profile, or its next version."""
    return await write(Changed, rechecking(staff.set_profile), staff_id, body)


@router.post("/staff/{staff_id}/disable")
async def stop_assigning(staff_id: UUID, body: Grounds, write: Write) -> Envelope[Changed]:
    return await write(Changed, rechecking(staff.move_profile), staff_id, "disable", body.reason)


@router.post("/staff/{staff_id}/enable")
async def resume_assigning(staff_id: UUID, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, staff.move_profile, staff_id, "enable")


@router.post("/staff/{staff_id}/blacklist")
async def blacklist(staff_id: UUID, body: Grounds, write: Write) -> Envelope[Changed]:
    return await write(Changed, rechecking(staff.move_profile), staff_id, "blacklist", body.reason)


@router.post("/staff/{staff_id}/pardon")
async def take_off_blacklist(staff_id: UUID, body: Grounds, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, staff.move_profile, staff_id, "pardon", body.reason)


@router.get("/staff/{staff_id}/qualifications")
async def list_qualifications(staff_id: UUID, tx: Read) -> Envelope[list[QualificationView]]:
    """A carer may read their own."""
    held = await staff.qualifications_of(tx, (await staff.member(tx, staff_id)).id)
    return ok([QualificationView.model_validate(each) for each in held])


@router.post("/staff/{staff_id}/qualifications")
async def add_qualification(staff_id: UUID, body: Certificate, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, staff.add_qualification, staff_id, body)


@router.put("/qualifications/{qualification_id}")
async def edit_qualification(qualification_id: UUID, body: Certificate, write: Write) -> Envelope[Changed]:
    return await write(Changed, rechecking(staff.edit_qualification), qualification_id, body)


@router.post("/qualifications/{qualification_id}/disable")
async def revoke_qualification(qualification_id: UUID, write: Write) -> Envelope[Changed]:
    return await write(Changed, rechecking(staff.move), Qualification, qualification_id, "disable")


@router.post("/qualifications/{qualification_id}/enable")
async def restore_qualification(qualification_id: UUID, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, staff.move, Qualification, qualification_id, "enable")


@router.post("/staff/{staff_id}/leaves")
async def add_leave(staff_id: UUID, body: Absence, write: Write) -> Envelope[Changed]:
    return await write(Changed, rechecking(staff.add_leave), staff_id, body)


@router.post("/leaves/{leave_id}/cancel")
async def cancel_leave(leave_id: UUID, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, staff.move, Leave, leave_id, "cancel")


async def _views(tx: Tx, users: Sequence[User]) -> list[StaffView]:
    profiles = await staff.profiles_of(tx, *(user.id for user in users))
    return [
        StaffView(id=user.id, name=user.name, org_id=user.org_id, account=user.state, profile=profiles.get(user.id))
        for user in users
    ]
