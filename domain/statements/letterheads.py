"""Each station's letterhead."""

from uuid import UUID

from sqlmodel import col

from domain.core.lifecycle import Standing
from domain.core.transaction import Tx
from domain.people.tables import Organisation
from domain.statements.rules.letterhead import KEEPERS, NewLetterhead, Wording
from domain.statements.rules.sheet import Stationery
from domain.statements.tables import Letterhead


async def in_use(tx: Tx, org_id: UUID) -> Letterhead | None:
    query = tx.select(Letterhead).where(col(Letterhead.org_id) == org_id, Letterhead.in_state(Standing.ACTIVE))
    return await tx.first(query)


async def heading_of(tx: Tx, org_id: UUID) -> tuple[str, UUID | None]:
    """The `issuer` and `letterhead_id` of a statement that is frozen now."""
    letterhead = await in_use(tx.system, org_id)
    return (letterhead.name, letterhead.id) if letterhead else ((await tx.system.get(Organisation, org_id)).name, None)


async def printed(tx: Tx, org_id: UUID) -> tuple[str, Stationery]:
    """The name and the rest, as the next statement will have them."""
    organisation = await _kept_by_actor(tx, org_id)
    letterhead = await in_use(tx, org_id)
    return (letterhead.name, letterhead.stationery) if letterhead else (organisation.name, Stationery())


async def save(tx: Tx, org_id: UUID, new: NewLetterhead, logo: bytes | None) -> Letterhead:
    await tx.lock(Organisation, (await _kept_by_actor(tx, org_id)).id)
    if old := await in_use(tx, org_id):
        async with tx.act(Letterhead, old.id, "replace"):
            logo = logo or (None if new.remove_logo else old.logo)
    return await tx.create(Letterhead(org_id=org_id, logo=logo, **new.model_dump(include=set(Wording.model_fields))))


async def _kept_by_actor(tx: Tx, org_id: UUID) -> Organisation:
    tx.actor.require(*KEEPERS)
    return await tx.get(Organisation, org_id)
