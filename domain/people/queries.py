from sqlmodel import col
from sqlmodel.sql.expression import SelectOfScalar

from domain.core.actor import Role
from domain.core.queries import mentions
from domain.core.transaction import Tx
from domain.people.routing import active_staff
from domain.people.rules import Kind
from domain.people.tables import DutyShift, Organisation, User


def staff(tx: Tx, words: str = "") -> SelectOfScalar[User]:
    tx.actor.require(Role.ADMIN)
    return tx.select(User).where(col(User.kind) == Kind.STAFF, mentions(words, User.name, User.login))


def colleagues_in_scope(tx: Tx) -> SelectOfScalar[User]:
    return active_staff(tx).where(User.visible_to(tx.actor))


def tokens(tx: Tx) -> SelectOfScalar[User]:
    tx.actor.require(Role.ADMIN)
    return tx.select(User).where(col(User.kind).in_((Kind.API, Kind.BOT)))


def coming_shifts(tx: Tx) -> SelectOfScalar[DutyShift]:
    return tx.select(DutyShift).where(col(DutyShift.ends_at) > tx.now)


async def organisation_tree(tx: Tx) -> list[Organisation]:
    """Each organisation directly before those below it; siblings in the order they were added."""
    found = await tx.all(tx.select(Organisation).order_by(col(Organisation.created_at)))
    age = {organisation.id: position for position, organisation in enumerate(found)}
    return sorted(found, key=lambda organisation: [age[step] for step in organisation.path if step in age])
