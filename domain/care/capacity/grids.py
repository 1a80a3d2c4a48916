"""Service grids. Within an organisation, a region is named by one grid in use at most."""

from collections.abc import Sequence
from uuid import UUID

from sqlmodel import col

from domain.care.capacity.rules.lifecycles import GridTerms, NewGrid
from domain.care.capacity.tables import Grid
from domain.care.patients.rules import WATCHERS
from domain.core.errors import Invalid
from domain.core.lifecycle import Standing
from domain.core.transaction import Tx
from domain.core.workflows import schedules_of
from domain.dispatch import terms
from domain.dispatch.tables import Region
from domain.people.tables import Organisation


async def listed(tx: Tx) -> Sequence[Grid]:
    tx.actor.require(*WATCHERS)
    return await tx.all(tx.select(Grid).order_by(col(Grid.name), col(Grid.id)))


async def add(tx: Tx, new: NewGrid) -> Grid:
    Grid.lifecycle.decide(None, "create", tx.actor.roles)
    organisation = await tx.get(Organisation, new.org_id or tx.actor.org_id)
    await terms.require_known(tx, Region, new.region_codes, "regionCodes")
    grid = Grid(org_id=organisation.id, name=new.name, region_codes=new.region_codes)
    await _require_alone(tx, grid, new.region_codes)
    tx.wake(schedules_of(tx.actor.tenant_id), "grid_added")
    return await tx.create(grid)


async def edit(tx: Tx, grid_id: UUID, given: GridTerms) -> Grid:
    async with tx.act(Grid, grid_id, "edit") as grid:
        await terms.require_known(tx, Region, given.region_codes, "regionCodes", grid.region_codes)
        if grid.state is Standing.ACTIVE:
            await _require_alone(tx, grid, given.region_codes)
        grid.name, grid.region_codes = given.name, given.region_codes
    return grid


async def enable(tx: Tx, grid_id: UUID) -> Grid:
    async with tx.act(Grid, grid_id, "enable") as grid:
        await _require_alone(tx, grid, grid.region_codes)
    return grid


async def _require_alone(tx: Tx, grid: Grid, codes: Sequence[str]) -> None:
    await tx.lock_name(f"grids/{grid.org_id}")
    others = tx.system.select(Grid).filter_by(org_id=grid.org_id, state=Standing.ACTIVE)
    for other in await tx.all(others.where(col(Grid.id) != grid.id)):
        if shared := sorted(set(codes).intersection(other.region_codes)):
            names = await terms.names(tx, Region)
            raise Invalid.field("regionCodes", f"{'、'.join(names[code] for code in shared)}已属于网格“{other.name}”")
