"""Opening a cycle for each period that is due."""

from datetime import datetime
from uuid import UUID

from sqlalchemy import insert, literal
from sqlmodel import col

from domain.core.lifecycle import Standing
from domain.core.queries import count
from domain.core.transaction import Tx
from domain.statements.rules.periods import due_periods
from domain.statements.rules.states import GenerationState
from domain.statements.strategies import bound_to, last_cycle, next_period
from domain.statements.tables import Binding, Cycle, Generation, Strategy


async def open_due_cycles(tx: Tx, strategy_id: UUID, now: datetime) -> list[Cycle]:
    """It goes on from the last cycle, so a missed tick loses no period and a repeated one doubles none."""
    strategy = await tx.lock(Strategy, strategy_id)
    bound = bound_to(strategy.id)
    customers = await count(tx, bound)
    # With nobody bound yet, the periods stay due rather than being used up.
    if strategy.state is not Standing.ACTIVE or not customers:
        return []
    zone = (await tx.site()).calendar.zone
    last = await last_cycle(tx, strategy)
    opened = []
    for period in due_periods(next_period(strategy, last), strategy.run_day, strategy.run_at, zone, now):
        window = period.window(zone)
        last = Cycle(
            org_id=strategy.org_id,
            number=(await tx.numbers("PC"))[0],
            strategy_id=strategy.id,
            frequency=period.frequency,
            first_day=period.first_day,
            # The two differ once the site's time zone has been changed.
            starts_at=last.ends_at if last else window.start,
            ends_at=window.end,
            customers=customers,
        )
        opened.append(await tx.system.create(last, note=f"{strategy.name}，{customers} 位客户"))
        rows = bound.with_only_columns(
            literal(last.id), col(Binding.customer_id), literal(GenerationState.WAITING.value)
        )
        await tx.session.exec(insert(Generation).from_select(["cycle_id", "customer_id", "state"], rows))
    return opened
