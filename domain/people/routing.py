"""Who is reached when work belongs to a role."""

from collections.abc import Collection, Sequence
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import and_, bindparam, or_
from sqlmodel import col
from sqlmodel.sql.expression import SelectOfScalar

from domain.core.actor import Role
from domain.core.queries import among_given, kept
from domain.core.transaction import Tx
from domain.people.rules import Kind, Scope, UserState
from domain.people.tables import DutyShift, Organisation, RoleRoute, User

USERS = kept(User).where(among_given(User.id, "ids"))

_ACTIVE_STAFF = (col(User.kind) == Kind.STAFF, col(User.state) == UserState.ACTIVE)
_HOLDERS = (
    kept(User)
    .where(
        *_ACTIVE_STAFF,
        col(User.roles).contains(bindparam("roles")),
        col(User.id).is_distinct_from(bindparam("but")),
        or_(
            col(User.scope) == Scope.TENANT,
            col(User.org_id) == bindparam("org_id"),
            and_(col(User.scope) == Scope.ORG_TREE, among_given(User.org_id, "path")),
        ),
    )
    .order_by(col(User.name))
)
_HOLDERS_OUT_OF = _HOLDERS.where(among_given(User.id, "ids"))


class Route(NamedTuple):
    role: Role
    people: Sequence[User]


def active_staff(tx: Tx) -> SelectOfScalar[User]:
    return tx.system.select(User).where(*_ACTIVE_STAFF).order_by(col(User.name))


async def users_with(tx: Tx, ids: Collection[UUID]) -> Sequence[User]:
    return await tx.run(USERS, ids=list(ids))


async def holders(
    tx: Tx, role: Role, org_id: UUID, but: UUID | None = None, *, out_of: Collection[UUID] | None = None
) -> Sequence[User]:
    """The active staff who have a role, and whose data scope covers an organisation."""
    organisation = await tx.system.get(Organisation, org_id)
    query = _HOLDERS if out_of is None else _HOLDERS_OUT_OF
    return await tx.run(query, roles=[role], but=but, org_id=org_id, path=organisation.path, ids=list(out_of or ()))


async def route(tx: Tx, role: Role, org_id: UUID, but: UUID | None = None) -> Route:
    """The role that does this role's work today, and those to tell: whoever is on duty, or else all who hold it.

    A role that nobody holds falls back to its named one, and in the end to the administrators, of whom there is
    always one, unless that is the person whom `but` leaves out.
    """
    tried: set[Role] = set()
    while not (people := await holders(tx, role, org_id, but)) and role is not Role.ADMIN:
        tried.add(role)
        named = await route_of(tx, role)
        role = named.fallback_role if named and named.fallback_role not in tried else Role.ADMIN
    shifts = tx.system.select(DutyShift).where(
        col(DutyShift.role) == role, col(DutyShift.starts_at) <= tx.now, col(DutyShift.ends_at) > tx.now
    )
    on_duty = {shift.user_id for shift in await tx.all(shifts)}
    return Route(role, [person for person in people if person.id in on_duty] or people)


async def escalation_contacts(tx: Tx, role: Role, org_id: UUID) -> Sequence[User]:
    named = await route_of(tx, role)
    contacts = await tx.all(active_staff(tx).where(col(User.id).in_(named.escalation_user_ids))) if named else []
    return contacts or await holders(tx, Role.ADMIN, org_id)


async def route_of(tx: Tx, role: Role) -> RoleRoute | None:
    return await tx.first(tx.system.select(RoleRoute).where(col(RoleRoute.role) == role))
