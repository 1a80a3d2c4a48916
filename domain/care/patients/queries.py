from collections.abc import Sequence
from uuid import UUID

from sqlmodel import col
from sqlmodel.sql.expression import SelectOfScalar

from domain.care.patients.rules import OFFICE
from domain.care.patients.tables import Patient, Relative
from domain.core.lifecycle import Standing
from domain.core.queries import mentions
from domain.core.transaction import Tx
from domain.people.rules import UserState
from domain.people.tables import User


def patients(tx: Tx, words: str = "") -> SelectOfScalar[Patient]:
    tx.actor.require(*OFFICE)
    return tx.select(Patient).where(mentions(words, Patient.name))


async def relatives_of(tx: Tx, *patient_ids: UUID) -> Sequence[Relative]:
    """For clients whom the caller has been allowed to read."""
    query = tx.system.select(Relative).where(col(Relative.patient_id).in_(patient_ids))
    return await tx.all(query.where(col(Relative.state) == Standing.ACTIVE).order_by(col(Relative.created_at)))


async def family_of(tx: Tx, patient_id: UUID) -> Sequence[User]:
    """The relatives who can still sign in."""
    ids = [relative.user_id for relative in await relatives_of(tx, patient_id)]
    return await tx.all(tx.system.select(User).where(col(User.id).in_(ids), col(User.state) == UserState.ACTIVE))
