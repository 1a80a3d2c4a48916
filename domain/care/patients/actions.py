from uuid import UUID

from domain.care.patients.rules import Kin, Particulars, Registration
from domain.care.patients.tables import Patient, Relative
from domain.core.actor import Role
from domain.core.transaction import Tx
from domain.people import accounts
from domain.people.accounts import Grant
from domain.people.rules import UserState
from domain.people.tables import Organisation, User


async def register(tx: Tx, registration: Registration) -> Patient:
    organisation = await tx.get(Organisation, registration.org_id or tx.actor.org_id)
    return await tx.create(Patient(**dict(registration.model_copy(update={"org_id": organisation.id}))))


async def edit(tx: Tx, patient_id: UUID, particulars: Particulars) -> Patient:
    async with tx.act(Patient, patient_id, "edit") as patient:
        patient.sqlmodel_update(dict(particulars))
    return patient


async def invite_relative(tx: Tx, patient_id: UUID, kin: Kin) -> Grant:
    patient = await tx.get(Patient, patient_id)
    guest = await accounts.add_guest(tx, Role.FAMILY, kin.name, kin.phone, patient.org_id)
    await tx.create(Relative(org_id=patient.org_id, patient_id=patient.id, user_id=guest.id, **dict(kin)))
    return accounts.link_grant(tx, guest)


async def renew_link(tx: Tx, relative_id: UUID) -> Grant:
    async with tx.act(Relative, relative_id, "link") as relative:
        return accounts.link_grant(tx, await tx.system.get(User, relative.user_id))


async def remove_relative(tx: Tx, relative_id: UUID) -> Relative:
    """Also ends their links and sessions."""
    async with tx.act(Relative, relative_id, "remove") as relative:
        if (await tx.system.get(User, relative.user_id)).state is not UserState.DISABLED:
            await accounts.disable(tx.system, relative.user_id)
    return relative
