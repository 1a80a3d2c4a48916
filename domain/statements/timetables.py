from collections.abc import Sequence

from domain.core.transaction import Tx
from domain.core.workflows import Timetable
from domain.statements.tables import Strategy


async def timetables(tx: Tx) -> Sequence[Timetable]:
    return [timetable_of(strategy) for strategy in await tx.all(tx.select(Strategy))]


def timetable_of(strategy: Strategy) -> Timetable:
    """A monthly strategy ticks every day too, since the tick itself works out what is due.

    So day 31 needs no special case, and a period that fell due while its Schedule was lost waits a day at most.
    """
    return Timetable(
        name="statement-tick",
        workflow_type="StatementTick",
        record_id=strategy.id,
        hour=strategy.run_at.hour,
        minute=strategy.run_at.minute,
        paused=not strategy.enabled,
    )
