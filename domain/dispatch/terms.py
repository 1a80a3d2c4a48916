"""The dictionaries of regions and skills."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import TypeVar
from uuid import UUID

from sqlmodel import col
from sqlmodel.sql.expression import SelectOfScalar

from domain.core import queries
from domain.core.errors import Invalid
from domain.core.lifecycle import Standing
from domain.core.transaction import Tx
from domain.core.values import Shape
from domain.dispatch.rules import starter
from domain.dispatch.rules.roster import Entry, NewRegion
from domain.dispatch.tables import Region, Skill, Term

T = TypeVar("T", bound=Term)


class Added(Shape):
    codes: list[str]


async def listed(tx: Tx, table: type[T]) -> Sequence[T]:
    """By code. Each region comes before those within it."""
    return await tx.run(_in_order(table))


async def names(tx: Tx, table: type[Term]) -> dict[str, str]:
    """By code, including what is switched off."""
    return {term.code: term.name for term in await listed(tx, table)}


async def options(tx: Tx, table: type[Term], kept: Iterable[str | None] = ()) -> dict[str, str]:
    """What a form may offer: the terms in use, and any that the record being edited already has."""
    held = set(kept)
    return {
        term.code: term.name for term in await listed(tx, table) if term.state is Standing.ACTIVE or term.code in held
    }


async def require_known(
    tx: Tx, table: type[Term], codes: Iterable[str], field: str, kept: Iterable[str | None] = ()
) -> None:
    if unknown := set(codes) - (await options(tx, table, kept)).keys():
        raise Invalid.field(field, f"没有这个{table.lifecycle.label}，或它已停用：{'、'.join(sorted(unknown))}")


async def add_region(tx: Tx, new: NewRegion) -> Region:
    await _require_free(tx, Region, new.code)
    above: list[str] = []
    if new.parent_code:
        parent = await _coded(tx, Region, new.parent_code)
        if parent is None:
            raise Invalid.field("parentCode", "没有这个上级区域")
        above = parent.path
    return await tx.create(Region(code=new.code, name=new.name, path=[*above, new.code]))


async def add_skill(tx: Tx, new: Entry) -> Skill:
    await _require_free(tx, Skill, new.code)
    return await tx.create(Skill(code=new.code, name=new.name))


async def rename(tx: Tx, table: type[T], term_id: UUID, name: str) -> T:
    async with tx.act(table, term_id, "edit") as term:
        term.name = name
    return term


async def switch(tx: Tx, table: type[T], term_id: UUID, action: str) -> T:
    """Unlike other master data, a term belongs to no organisation. Once off, it stays on the records that have it."""
    async with tx.act(table, term_id, action) as term:
        return term


async def add_starter_skills(tx: Tx) -> Added:
    """Those that are missing."""
    Skill.lifecycle.decide(None, "create", tx.actor.roles)
    known = await names(tx, Skill)
    return Added(codes=[(await add_skill(tx, new)).code for new in starter.SKILLS if new.code not in known])


async def add_starter_regions(tx: Tx) -> Added:
    """Those that are missing."""
    Region.lifecycle.decide(None, "create", tx.actor.roles)
    known = await names(tx, Region)
    return Added(codes=[(await add_region(tx, new)).code for new in starter.REGIONS if new.code not in known])


async def _coded(tx: Tx, table: type[T], code: str) -> T | None:
    return await tx.first(tx.select(table).where(col(table.code) == code))


async def _require_free(tx: Tx, table: type[Term], code: str) -> None:
    table.lifecycle.decide(None, "create", tx.actor.roles)
    if taken := await _coded(tx, table, code):
        raise Invalid.field("code", f"这个编码已用于“{taken.name}”")


@cache
def _in_order(table: type[T]) -> SelectOfScalar[T]:
    return queries.kept(table).order_by(col(Region.path if table is Region else table.code))
