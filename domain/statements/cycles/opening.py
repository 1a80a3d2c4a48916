"""Opening a cycle for each period that is due."""

from collections.abc import Sequence
from datetime import datetime
from itertools import takewhile
from uuid import UUID

from sqlalchemy import insert, literal
from sqlmodel import col, select

from domain.core.queries import among
from domain.core.transaction import Tx
from domain.statements.bindings import served_by
from domain.statements.rules.periods import Run, merged
from domain.statements.rules.states import CLERKS, GenerationState
from domain.statements.strategies import coming_runs, switch
from domain.statements.tables import Customer, Cycle, Generation, Strategy


async def open_due_cycles(tx: Tx, strategy_id: UUID, now: datetime, *, merge: bool = False) -> list[Cycle]:
    """It goes on from the last cycle, so a missed tick loses no period and a repeated one doubles none."""
    strategy = await tx.lock(Strategy, strategy_id)
    # With nobody to serve, the periods stay due rather than being used up.
    if not strategy.enabled or not (customers := await tx.all(served_by(strategy.id))):
        return []
    due = list(takewhile(lambda run: run.due_at <= now, await coming_runs(tx, strategy)))
    note = f"{strategy.name}，{len(customers)} 位客户"
    if merge and len(due) > 1:
        due, note = [merged(due)], f"{note}，合并 {len(due)} 期"
    return [await _open(tx, strategy, run, customers, note) for run in due]


async def run_now(tx: Tx, strategy_id: UUID, *, merge: bool) -> list[Cycle]:
    tx.actor.require(*CLERKS)
    return await open_due_cycles(tx, strategy_id, tx.now, merge=merge)


async def enable(tx: Tx, strategy_id: UUID, *, merge: bool) -> Strategy:
    """Merging is part of the same commit, or a tick could come between and open the periods one by one."""
    strategy = await switch(tx, strategy_id, "enable")
    if merge:
        await run_now(tx, strategy_id, merge=True)
    return strategy


async def _open(tx: Tx, strategy: Strategy, run: Run, customers: Sequence[UUID], note: str) -> Cycle:
    cycle = Cycle(
        org_id=strategy.org_id,
        number=(await tx.numbers("PC"))[0],
        strategy_id=strategy.id,
        frequency=run.period.frequency,
        first_day=run.period.first_day,
        starts_at=run.window.start,
        ends_at=run.window.end,
        customers=len(customers),
    )
    await tx.system.create(cycle, note=note)
    rows = select(literal(cycle.id), col(Customer.id), literal(GenerationState.WAITING.value))
    rows = rows.where(among(Customer.id, customers))
    await tx.session.exec(insert(Generation).from_select(["cycle_id", "customer_id", "state"], rows))
    return cycle
