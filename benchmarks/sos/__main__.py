"""`make bench NAME=sos`. All of it is on loopback, and it ends within two minutes."""

import asyncio
import json
import os
import signal
import sys
import threading
import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from math import ceil
from statistics import median
from typing import Annotated
from uuid import UUID, uuid4

import psutil
import typer
from websockets.asyncio.client import ClientConnection, connect

from benchmarks import report
from benchmarks.sos.crowd import ADDRESS, Traveller, plant, report_positions
from benchmarks.sos.echo import running_echo
from benchmarks.stack import new_company, reach, running_stack, system_of
from cli.servers.stack import Stack
from domain.repair.sos.rules import BYTES_PER_SECOND, Piece
from sandbox.client import Client

_API = "/api/repair/sos"
_PIECES_A_CALL = 4
# In seconds since the process began. What is left of two minutes is for stopping the servers.
_MEASURED_BY, _GIVEN_UP_AT, _KILLED_AT = 85, 95, 112

Delays = dict[str, list[float]]


def main(
    seconds: Annotated[float, typer.Option(min=1, max=35, help="Of each phase. Less after a slow start.")] = 30,
    workers: Annotated[int, typer.Option(min=1, max=2000)] = 500,
    port: int = 8700,
) -> None:
    signal.signal(signal.SIGALRM, lambda *_: sys.exit("Out of time: the machine is too busy for this benchmark."))
    signal.alarm(max(_GIVEN_UP_AT - ceil(_age()), 1))
    last_resort = threading.Timer(_KILLED_AT - _age(), _kill_what_we_started)
    last_resort.daemon = True
    last_resort.start()
    with running_echo() as echo_url, running_stack(port, ["api"]) as (stack, sandbox_url):
        try:
            phases, load = asyncio.run(_measure(stack, sandbox_url, echo_url, workers, seconds))
        finally:
            signal.alarm(0)
    rows = [
        (phase, what, len(delays), round(median(delays), 2), round(sorted(delays)[ceil(0.99 * len(delays)) - 1], 2))
        for phase, measured in phases.items()
        for what, delays in measured.items()
    ]
    report.table(("Phase", "Delay", "Samples", "Median ms", "p99 ms"), rows)
    names = ("samples", "median_ms", "p99_ms")
    figures = {f"{phase}_{what}": dict(zip(names, values, strict=True)) for phase, what, *values in rows}
    report.finish({**figures, "workers": workers, **load})


def _kill_what_we_started() -> None:
    """From a thread, since an overloaded event loop can take minutes to unwind."""
    report.progress("Out of time: killing this benchmark's own processes.")
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            child.kill()
    os._exit(1)


def _age() -> float:
    return time.time() - psutil.Process().create_time()


async def _measure(
    stack: Stack, sandbox_url: str, echo_url: str, workers: int, seconds: float
) -> tuple[dict[str, Delays], dict[str, float]]:
    async with reach(stack, sandbox_url) as (services, around):
        company = await new_company(services, around)
        desk = await company.hire("desk", "DISPATCHER")
        service = await desk.post("/api/repair/setup/services", {"code": "A", "name": "水管维修", "pricing": "QUOTED"})
        async with services.database.begin(await system_of(company)) as tx:
            caller, *crowd = await plant(tx, services.signer, UUID(service["id"]), workers + 1)
            every = (await tx.site()).tracks.report_seconds
        line = Line(stack.settings.base_url.replace("http", "ws", 1) + _API, echo_url, caller, desk)
        await line.time_calls(0)
        seconds = max(min(seconds, (_MEASURED_BY - _age()) / 2), 1)

        report.progress(f"Idle, for {seconds:.0f} s")
        idle = await line.time_calls(seconds)

        report.progress(f"With {workers} workers who report every {every} s, for {seconds:.0f} s")
        # httpx's own queue costs time by the square of its length.
        turns = asyncio.Semaphore(20)
        tally, began = Counter[str](), time.monotonic()
        async with asyncio.TaskGroup() as tasks:
            phones = [tasks.create_task(report_positions(around.http, turns, each, every, tally)) for each in crowd]
            loaded = await line.time_calls(seconds)
            for phone in phones:
                phone.cancel()
        load = {
            "reports_wanted_per_second": round(workers / every, 1),
            "reports_kept_per_second": round(tally["kept"] / (time.monotonic() - began), 1),
            "reports_failed": tally["failed"],
        }
    return {"idle": idle, "loaded": loaded}, load


@dataclass(frozen=True)
class Line:
    url: str
    echo_url: str
    caller: Traveller
    desk: Client

    async def time_calls(self, seconds: float) -> Delays:
        """Ours and the echo take turns, with the same bytes."""
        delays: Delays = defaultdict(list)
        until = time.monotonic() + seconds
        async with _open(f"{self.url}/duty", self.desk.token) as duty:
            await duty.recv()
            while not delays or time.monotonic() < until:
                await self._time_one_call(duty, delays)
        return delays

    async def _time_one_call(self, duty: ClientConnection, delays: Delays) -> None:
        def note(what: str) -> None:
            delays[what].append(1000 * (time.perf_counter() - began))

        fix = {"position": ADDRESS.model_dump(mode="json", by_alias=True), "accuracy": 10}
        press = json.dumps({"orderId": str(self.caller.order_id), "pressId": str(uuid4()), "fix": fix})
        frames = [Piece(1, serial, bytes(BYTES_PER_SECOND // 4)).frame for serial in range(_PIECES_A_CALL + 1)]

        # A phone opens its socket at the press, so both sides count the handshake.
        began = time.perf_counter()
        async with _open(f"{self.url}/call", self.caller.token) as phone:
            await phone.send(press)
            alert_id = (await _board(duty, empty=False))[0]["id"]
            note("alarm")
            await duty.send(json.dumps({"listen": alert_id}))
            for frame in frames:
                began = time.perf_counter()
                await phone.send(frame)
                while not isinstance(await duty.recv(), bytes):
                    pass
                # The first also waits for the listener to tune in.
                if frame is not frames[0]:
                    note("audio")
        await duty.send(json.dumps({"listen": None}))
        await self.desk.post(f"{_API}/{alert_id}/acknowledge")
        await self.desk.post(f"{_API}/{alert_id}/close", {"outcome": "MISTAKE", "note": "演练"})
        await _board(duty, empty=True)

        began = time.perf_counter()
        async with _open(self.echo_url) as echo:
            await echo.send(press)
            await echo.recv()
            note("alarm_echo")
            for frame in frames[1:]:
                began = time.perf_counter()
                await echo.send(frame)
                await echo.recv()
                note("audio_echo")


def _open(url: str, token: str | None = None) -> connect:
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return connect(url, additional_headers=headers, proxy=None, compression=None, open_timeout=None, ping_interval=None)


async def _board(duty: ClientConnection, *, empty: bool) -> list[dict[str, str]]:
    while True:
        alerts: list[dict[str, str]] = json.loads(await duty.recv())["alerts"]
        if bool(alerts) is not empty:
            return alerts


if __name__ == "__main__":
    typer.run(main)
