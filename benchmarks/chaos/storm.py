"""One run: set a company up in calm, put load, kills and mischief on it, and hold the inquest."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from random import Random
from typing import Any

import httpx

from benchmarks import report
from benchmarks.chaos.inquest import Inquest
from benchmarks.chaos.judge import Verdict
from benchmarks.chaos.kills import Bots, Killer
from benchmarks.chaos.lines import Lines
from benchmarks.chaos.load import Load
from benchmarks.chaos.mischief import Mischief
from benchmarks.chaos.subscriber import Subscriber
from benchmarks.chaos.wire import Wire
from benchmarks.stack import new_company, reach
from cli.servers.stack import Stack
from config.settings import required

_BOTS = 2


@dataclass(frozen=True)
class Plan:
    seed: int
    size: int
    clients: int
    patience: float

    def random(self, purpose: str) -> Random:
        return Random(f"{self.seed}/{purpose}")


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    acknowledged: int
    kills: Counter[str]
    faults: int
    setbacks: Counter[str]
    # Those that ended, by kind.
    stories: Counter[str]


async def weather(stack: Stack, sandbox_url: str, plan: Plan) -> Outcome:
    wire = Wire(httpx.AsyncHTTPTransport(), plan.random("repeats"))
    async with AsyncExitStack() as running:
        services, calm = await running.enter_async_context(reach(stack, sandbox_url))
        http = httpx.AsyncClient(base_url=stack.settings.base_url, transport=wire, timeout=60, trust_env=False)
        around = replace(calm, http=await running.enter_async_context(http))
        subscriber = Subscriber(required(stack.settings.mqtt_url, "mqtt_url").get_secret_value())
        await running.enter_async_context(_beside(subscriber.run()))

        report.progress("Setting up a company")
        async with asyncio.timeout(plan.patience * 3):
            await subscriber.listening.wait()
            company = await new_company(services, around)
            lines = await Lines.open(company, plan.clients)
            bots = Bots(stack, sandbox_url, [(await company.bot(f"机器人 {n}")).token or "" for n in range(_BOTS)])
        running.callback(bots.kill)
        bots.start()

        load, killer = Load(lines, plan.seed), Killer(stack, bots, plan.random("kills"))
        mischief = Mischief(company.sandbox, lines.money.finance.merchant, plan.random("faults"))
        await _Storm(plan, wire, load, killer, mischief).blow()

        report.progress("Waiting for rest, then reading the books")
        inquest = Inquest(services, company, lines, subscriber)
        verdict = await inquest.hold(load.stories, wire.acknowledged, plan.patience)
    ended = Counter(story.kind for story in load.stories if not story.trouble)
    return Outcome(verdict, len(wire.acknowledged), killer.kills, mischief.struck, wire.setbacks, ended)


@dataclass(frozen=True)
class _Storm:
    plan: Plan
    wire: Wire
    load: Load
    killer: Killer
    mischief: Mischief

    async def blow(self) -> None:
        wire = self.wire
        wire.recording = True
        async with _beside(self.load.run(self.plan.clients)) as clients:
            async with _beside(self.mischief.run(self._until_acknowledged)), _beside(self._kill()) as killing:
                await self._while_it_moves(clients, killing)
            await self.mischief.end()
            self.load.is_open = False
            report.progress(f"The storm is over after {len(wire.acknowledged):,} writes. The open stories finish")
            await self._while_it_moves(clients)

    async def _kill(self) -> None:
        await self.killer.run(self.plan.size, self._until_acknowledged)
        await self._until_acknowledged(self.plan.size)

    async def _until_acknowledged(self, writes: int) -> None:
        while len(self.wire.acknowledged) < writes:  # noqa: ASYNC110 (looking late scatters the moment of a kill)
            await asyncio.sleep(0.25)

    async def _while_it_moves(self, *tasks: asyncio.Task[None]) -> None:
        """Until one ends, or nothing has moved for longer than the patience, with every process up."""
        moved_at, seen = time.monotonic(), None
        while not (await asyncio.wait(tasks, timeout=1, return_when=asyncio.FIRST_COMPLETED))[0]:
            now = len(self.wire.acknowledged), [story.trouble for story in self.load.stories]
            if now != seen or any(not restart.done() for restart in self.killer.down.values()):
                moved_at, seen = time.monotonic(), now
            elif time.monotonic() - moved_at > self.plan.patience:
                return


@asynccontextmanager
async def _beside(work: Coroutine[Any, Any, None]) -> AsyncIterator[asyncio.Task[None]]:
    """A task for the length of a block. If it has failed, so does the block."""
    task = asyncio.create_task(work)
    try:
        yield task
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task
