from sqlmodel import col
from sqlmodel.sql.expression import SelectOfScalar

from domain.core.actor import Role
from domain.core.queries import mentions
from domain.core.transaction import Tx
from domain.people.rules import Kind
from domain.people.tables import DutyShift, User


def staff(tx: Tx, words: str = "") -> SelectOfScalar[User]:
    tx.actor.require(Role.ADMIN)
    return tx.select(User).where(col(User.kind) == Kind.STAFF, mentions(words, User.name, User.login))


def tokens(tx: Tx) -> SelectOfScalar[User]:
    tx.actor.require(Role.ADMIN)
    return tx.select(User).where(col(User.kind).in_((Kind.API, Kind.BOT)))


def coming_shifts(tx: Tx) -> SelectOfScalar[DutyShift]:
    return tx.select(DutyShift).where(col(DutyShift.ends_at) > tx.now)
