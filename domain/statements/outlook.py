"""What a strategy will do next."""

from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from zoneinfo import ZoneInfo

from domain.core.queries import count
from domain.core.transaction import Tx
from domain.statements.bindings import served_by
from domain.statements.rules.periods import Run, merged
from domain.statements.strategies import coming_runs
from domain.statements.tables import Strategy

RUNS_AHEAD = 5


@dataclass(frozen=True)
class Outlook:
    strategy: Strategy
    zone: ZoneInfo
    # Bound, and not disabled.
    customers: int
    overdue: list[Run]
    ahead: list[Run]
    next_tick: datetime

    @property
    def runs(self) -> list[Run]:
        return self.overdue + self.ahead

    @property
    def running(self) -> bool:
        return self.strategy.enabled and self.customers > 0

    def next_run(self, *, merge: bool = False) -> Run:
        return merged(self.overdue) if merge and self.overdue else self.runs[0]

    def made_at(self, run: Run) -> datetime | None:
        """When the Schedule will open it, as things stand."""
        return max(run.due_at, self.next_tick) if self.running else None


async def outlook_of(tx: Tx, strategy: Strategy) -> Outlook:
    zone = (await tx.site()).calendar.zone
    runs, overdue = await coming_runs(tx, strategy), []
    while (run := next(runs)).due_at <= tx.now:
        overdue.append(run)
    ahead = [run, *islice(runs, RUNS_AHEAD - 1)]
    customers = await count(tx, served_by(strategy.id))
    return Outlook(strategy, zone, customers, overdue, ahead, strategy.timing(zone).next_tick(tx.now))
