"""Actions on organisations, role routes and the duty rota."""

from uuid import UUID, uuid4

from pydantic import Field
from sqlmodel import col

from domain.core.actor import STAFF, Role
from domain.core.errors import Forbidden, Invalid
from domain.core.transaction import Tx
from domain.core.values import Input, Moment, Name
from domain.people.routing import active_staff, route_of
from domain.people.rules import Scope
from domain.people.tables import DutyShift, Organisation, RoleRoute, User


class OrganisationName(Input):
    name: Name


class NewOrganisation(OrganisationName):
    parent_id: UUID | None = None


class Routing(Input):
    fallback_role: Role = Role.ADMIN
    escalation_user_ids: list[UUID] = Field(default=[], max_length=20)


class NewShift(Input):
    role: Role
    user_id: UUID
    starts_at: Moment = Field(description="A time with no zone is the site's local time.")
    ends_at: Moment


async def grantable_scopes(tx: Tx) -> list[Scope]:
    """Scopes are compared by kind, not by what they cover today: a tree takes in organisations added later."""
    tx.actor.require(Role.ADMIN, Role.SYSTEM)
    widest_first = list(Scope)
    if tx.actor.org_ids is None:
        return widest_first
    own = (await tx.get(User, tx.actor.id)).scope
    # Someone else's own rows are beyond those who see only theirs.
    return [] if own is Scope.SELF else widest_first[widest_first.index(own) :]


async def placement(tx: Tx, org_id: UUID | None, scope: Scope) -> Organisation:
    """An organisation, once it is clear that this scope from there sees no more than the actor does."""
    if scope not in await grantable_scopes(tx):
        raise Forbidden("这超出了您自己的数据范围")
    return await tx.get(Organisation, org_id or tx.actor.org_id)


async def add_organisation(tx: Tx, new: NewOrganisation) -> Organisation:
    parent = await placement(tx, new.parent_id, Scope.ORG_TREE)
    own_id = uuid4()
    return await tx.system.create(Organisation(id=own_id, org_id=own_id, name=new.name, path=[*parent.path, own_id]))


async def rename_organisation(tx: Tx, org_id: UUID, name: str) -> Organisation:
    async with tx.act(Organisation, org_id, "edit") as organisation:
        organisation.name = name
    return organisation


async def set_routing(tx: Tx, role: Role, routing: Routing) -> RoleRoute:
    tx.actor.require(Role.ADMIN)
    tx.actor.require_whole_tenant()
    if not STAFF.issuperset({role, routing.fallback_role}):
        raise Invalid.field("fallbackRole", "只能选择员工角色")
    contacts = await tx.all(active_staff(tx).where(col(User.id).in_(routing.escalation_user_ids)))
    if len(contacts) != len(set(routing.escalation_user_ids)):
        raise Invalid.field("escalationUserIds", "升级联系人须是在职员工")
    existing = await route_of(tx, role)
    if existing is None:
        return await tx.create(RoleRoute(role=role, org_id=tx.actor.tenant_id, **routing.model_dump()))
    async with tx.act(RoleRoute, existing.id, "edit") as route:
        route.sqlmodel_update(routing.model_dump())
    return route


async def add_shift(tx: Tx, shift: NewShift) -> DutyShift:
    tx.actor.require(Role.ADMIN)
    user = await tx.first(active_staff(tx).where(col(User.id) == shift.user_id, User.visible_to(tx.actor)))
    if user is None or shift.role not in user.roles:
        raise Invalid.field("userId", f"请选择一名在职的{shift.role.label}")
    starts_at, ends_at = await tx.moment(shift.starts_at), await tx.moment(shift.ends_at)
    if ends_at <= starts_at:
        raise Invalid.field("endsAt", "结束时间须晚于开始时间")
    if ends_at <= tx.now:
        raise Invalid.field("endsAt", "结束时间已经过去了")
    return await tx.create(
        DutyShift(org_id=user.org_id, role=shift.role, user_id=user.id, starts_at=starts_at, ends_at=ends_at)
    )


async def remove_shift(tx: Tx, shift_id: UUID) -> DutyShift:
    async with tx.act(DutyShift, shift_id, "delete") as shift:
        shift.deleted_at = tx.now
    return shift
