"""What becomes of an organisation's plans."""

from dataclasses import replace
from uuid import UUID

from domain.care.patients.rules import WATCHERS
from domain.care.planning.rules.lifecycles import Mode
from domain.care.planning.tables import ModeRule
from domain.core.actor import Role
from domain.core.queries import among
from domain.core.transaction import Tx
from domain.core.values import Input
from domain.people import flags
from domain.people.tables import Organisation


class NewMode(Input):
    org_id: UUID
    mode: Mode


async def mode_of(tx: Tx, organisation: Organisation) -> Mode | None:
    """The nearest organisation's setting. None if planning is off there, and shadow while it is off for dispatchers."""
    if not await _open_to(tx, organisation, frozenset({Role.DISPATCHER})):
        return Mode.SHADOW if await _open_to(tx, organisation, WATCHERS) else None
    rules = await tx.all(tx.system.select(ModeRule).where(among(ModeRule.org_id, organisation.path)))
    given = {rule.org_id: rule.mode for rule in rules}
    return next((given[org_id] for org_id in reversed(organisation.path) if org_id in given), Mode.CONFIRM)


async def set_mode(tx: Tx, new: NewMode) -> ModeRule:
    """For plans that are made from now on. Leaving the automatic mode also stops one that waits to go out."""
    tx.actor.require(Role.ADMIN)
    organisation = await tx.lock(Organisation, new.org_id)
    note = f"{organisation.name}：{new.mode.label}"
    existing = await tx.first(tx.select(ModeRule).filter_by(org_id=new.org_id))
    if existing is None:
        return await tx.create(ModeRule(**new.model_dump()), note=note)
    async with tx.act(ModeRule, existing.id, "edit", note) as rule:
        rule.mode = new.mode
    return rule


async def _open_to(tx: Tx, organisation: Organisation, roles: frozenset[Role]) -> bool:
    theirs = replace(tx, actor=replace(tx.actor, roles=roles))
    return await flags.enabled(theirs, flags.Flag.RECOMMENDATIONS, organisation.id)
