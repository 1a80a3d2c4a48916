"""Rebuilds Temporal's side from PostgreSQL."""

from collections import Counter

from sqlmodel import col

from domain.core.actor import Actor
from domain.core.database import Database
from domain.core.transaction import Tx
from domain.core.workflows import Owner, schedules_of
from domain.people.tenants import all_tenants
from domain.tables import CASES
from domain.tasks.rules import WAITING
from domain.tasks.tables import Task


async def resume(database: Database) -> Counter[str]:
    """Owe a signal to every workflow that should be running, and count them by type.

    The relay starts those that are missing. One that is already running only reads its record again.
    """
    async with database.session() as session:
        tenants = await all_tenants(session)
    woken: Counter[str] = Counter()
    for tenant in tenants:
        async with database.begin(Actor.system(tenant.id)) as tx:
            for owner in await _owed(tx):
                tx.wake(owner, "resumed")
                woken[owner.workflow_type] += 1
    return woken


async def _owed(tx: Tx) -> set[Owner]:
    owners = {schedules_of(tx.actor.tenant_id)}
    for table in CASES:
        owners.update(case.owner for case in await tx.all(tx.select(table).where(table.owes_work())))
    owners.update(task.owner for task in await tx.all(tx.select(Task).where(col(Task.state).in_(WAITING))))
    return owners
