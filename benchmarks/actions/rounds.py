"""One timed round: visits from creation to acceptance, a step at a time for all of them."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import median, quantiles
from uuid import UUID, uuid4

import aiohttp
from sqlalchemy import func, text
from sqlalchemy.sql.elements import ColumnElement
from sqlmodel import SQLModel, col, select
from temporalio.client import Client

from benchmarks.actions.steps import STEPS, Step, Visit
from benchmarks.meter import cpu_seconds_of
from domain.care.visits.rules.lifecycles import AcceptanceState
from domain.care.visits.tables import Acceptance
from domain.core.database import Database
from domain.core.queries import among
from domain.core.tables import OutboxRow
from domain.notifications.tables import Delivery

_PATIENCE_SECONDS = 900
_RUNNING = "ExecutionStatus = 'Running' AND WorkflowType IN ('CareVisit', 'UpdatedVisit', 'Delivery', 'FamilyNotice')"


@dataclass(frozen=True)
class Side:
    url: str
    # Those whose CPU is counted, by name.
    processes: Mapping[str, int]


@dataclass(frozen=True)
class Latencies:
    # By step.
    latencies_ms: Mapping[str, Sequence[float]]

    @staticmethod
    def joining(rounds: Sequence["Latencies"]) -> "Latencies":
        return Latencies({step: [ms for each in rounds for ms in each.latencies_ms[step]] for step in STEPS})

    @property
    def samples(self) -> list[float]:
        return [*chain(*self.latencies_ms.values())]

    @property
    def median_ms(self) -> float:
        return median(self.samples)

    @property
    def p99_ms(self) -> float:
        return quantiles(self.samples, n=100, method="inclusive")[-1]


@dataclass(frozen=True)
class Round(Latencies):
    seconds: float
    # By process.
    cpu_seconds: Mapping[str, float]

    @property
    def rate(self) -> float:
        return len(self.samples) / self.seconds

    @property
    def cpu_ms_per_action(self) -> dict[str, float]:
        return {name: round(1000 * used / len(self.samples), 1) for name, used in self.cpu_seconds.items()}


@dataclass(frozen=True)
class Referee:
    """Times a side, and looks behind its API to see that the work was done."""

    database: Database
    temporal: Client

    async def time(self, side: Side, visits: Sequence[Visit], clients: int) -> Round:
        """Until the last workflow that the round began has ended."""
        await self.analyse()
        standing, latencies = await self.running(), defaultdict[str, list[float]](list)
        cpu, began = {name: cpu_seconds_of(pid) for name, pid in side.processes.items()}, time.perf_counter()
        async with aiohttp.ClientSession(side.url) as http:
            for name, step in STEPS.items():
                if name == "confirm":
                    await until(lambda: self._all_are(visits, AcceptanceState.PENDING), "the families to be asked")
                waiting = iter(visits)
                for own in await asyncio.gather(*(_take(http, step, waiting) for _ in range(clients))):
                    latencies[name] += own
        await self.until_running(standing)
        seconds = time.perf_counter() - began
        used = {name: cpu_seconds_of(pid) - cpu[name] for name, pid in side.processes.items()}
        if not await self._all_are(visits, AcceptanceState.ACCEPTED):
            raise RuntimeError("The round ended with visits that were not accepted.")
        return Round(latencies, seconds, used)

    async def analyse(self) -> None:
        """Tables grow here within seconds, faster than autovacuum tells the planner."""
        async with self.database.engine.begin() as connection:
            await connection.execute(text("ANALYZE hss_work_orders, hss_work_order_items, hss_acceptances"))

    async def running(self) -> int:
        """Scheduled jobs come and go by the clock, and are left out."""
        return (await self.temporal.count_workflows(_RUNNING)).count

    async def until_running(self, workflows: int) -> None:
        async def caught_up() -> bool:
            # Temporal's count lags, and may not yet show a delivery that has just begun.
            owed = await self.count(OutboxRow) or await self.count(Delivery, Delivery.owes_work())
            return not owed and await self.running() == workflows

        await until(caught_up, f"an empty outbox and {workflows} running workflows")

    async def count(self, table: type[SQLModel], *conditions: ColumnElement[bool]) -> int:
        async with self.database.session() as session:
            return (await session.exec(select(func.count()).select_from(table).where(*conditions))).one()

    async def _all_are(self, visits: Sequence[Visit], state: AcceptanceState) -> bool:
        theirs = among(Acceptance.order_id, [UUID(visit.order_id) for visit in visits])
        return await self.count(Acceptance, theirs, col(Acceptance.state) == state) == len(visits)


async def until(is_so: Callable[[], Awaitable[bool]], what: str) -> None:
    """Asks less often the longer it has waited, so that asking neither costs much nor overshoots by much."""
    began = time.monotonic()
    while not await is_so():
        if (waited := time.monotonic() - began) > _PATIENCE_SECONDS:
            raise TimeoutError(f"Waited {_PATIENCE_SECONDS} s for {what}.")
        await asyncio.sleep(0.05 + waited / 50)


async def _take(http: aiohttp.ClientSession, step: Step, visits: Iterator[Visit]) -> list[float]:
    """One client. It is aiohttp's, since httpx would take a fifth of the time that is being measured."""
    latencies = []
    for visit in visits:
        headers = {"Authorization": f"Bearer {getattr(visit.home, step.by).token}", "Idempotency-Key": str(uuid4())}
        path, body, began = step.path.format(order_id=visit.order_id), step.body(visit), time.perf_counter()
        async with http.post(path, json=body, headers=headers) as response:
            answer = await response.json()
        latencies.append(1000 * (time.perf_counter() - began))
        if not response.ok:
            raise RuntimeError(f"POST {step.path}: {answer}")
        visit.order_id = visit.order_id or answer["data"]["id"]
    return latencies
