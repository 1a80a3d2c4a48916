"""Ours, the baseline and the floor take turns on one stack, with one agency."""

from collections import defaultdict
from contextlib import ExitStack
from statistics import median

from sqlmodel import col

from activities.services import Services
from benchmarks import report
from benchmarks.actions import agency, rivals
from benchmarks.actions.rounds import Latencies, Referee, Round, Side
from benchmarks.actions.steps import STEPS
from cli.servers.stack import Stack
from domain.notifications.rules import ARRIVED
from domain.notifications.tables import Delivery
from sandbox.company import Surroundings

_CARERS = 50
_VISITS_FOR_LATENCY = 20


def our_side(stack: Stack) -> Side:
    return Side(stack.settings.base_url, _pids(stack, "api", "worker", "temporal", "postgres"))


async def compare(
    stack: Stack, services: Services, around: Surroundings, visits: int, clients: int
) -> dict[str, object]:
    referee, carers = Referee(services.database, around.temporal), min(_CARERS, visits)
    # For the floor and for notifications, which are in neither ratio. All the visits would triple the run.
    fewer = max(visits // 10, 1)
    crowded: dict[str, Round] = {}
    turns: defaultdict[str, list[Round]] = defaultdict(list)
    with ExitStack() as processes:
        floor, floor_url = processes.enter_context(rivals.running(rivals.floor_api, stack.settings))
        api, baseline_url = processes.enter_context(rivals.running(rivals.baseline_api, stack.settings))
        worker, _ = processes.enter_context(rivals.running(rivals.baseline_worker, stack.settings))
        sides = {
            "floor": Side(floor_url, {"api": floor, **_pids(stack, "postgres")}),
            "baseline": Side(baseline_url, {"api": api, "worker": worker, **_pids(stack, "temporal", "postgres")}),
            "ours": our_side(stack),
        }
        report.progress(f"Hiring {carers} carers")
        quiet = await agency.found(services, around, carers)
        report.progress("Warming up")
        for side in sides.values():
            await referee.time(side, quiet.plan(min(clients, visits)), clients)
        for name, side in sides.items():
            report.progress(f"{name}: {clients} clients. Then every side with one")
            crowded[name] = await referee.time(side, quiet.plan(fewer if name == "floor" else visits), clients)
            # A turn takes seconds, and a machine's speed drifts by the minute. So the turns are spread over the run.
            for other, theirs in sides.items():
                turns[other].append(await referee.time(theirs, quiet.plan(min(_VISITS_FOR_LATENCY, fewer)), 1))
    alone = {name: Latencies.joining(each) for name, each in turns.items()}
    if await referee.count(Delivery):
        raise RuntimeError("Messages were sent although notifications were off.")

    report.progress("ours, with notifications")
    talkative = await agency.found(services, around, min(carers, fewer), notifying=True)
    crowded["notifying"] = await referee.time(sides["ours"], talkative.plan(fewer), clients)
    sent = await referee.count(Delivery, col(Delivery.state).in_(ARRIVED))
    if sent != await referee.count(Delivery):
        raise RuntimeError("Some messages were not delivered.")

    _print(crowded, alone)
    return {
        "ratio": round(crowded["ours"].rate / crowded["baseline"].rate, 2),
        "latency_ratio": round(alone["baseline"].median_ms / alone["ours"].median_ms, 2),
        "share_of_floor": round(crowded["ours"].rate / crowded["floor"].rate, 2),
        "actions": {name: len(each.samples) for name, each in crowded.items()},
        "actions_per_second": {name: round(each.rate, 1) for name, each in crowded.items()},
        "median_ms": {name: round(each.median_ms, 1) for name, each in alone.items()},
        "cpu_ms_per_action": {name: each.cpu_ms_per_action for name, each in crowded.items()},
        "messages_per_visit": sent / fewer,
        "visits": visits,
        "clients": clients,
    }


def _pids(stack: Stack, *names: str) -> dict[str, int]:
    return {name: pid for name in names if (pid := stack.pid(name))}


def _print(crowded: dict[str, Round], alone: dict[str, Latencies]) -> None:
    processes = crowded["ours"].cpu_seconds
    report.table(
        ("Side", "Actions", "A second", *(f"CPU-ms: {name}" for name in processes)),
        [
            (name, len(each.samples), f"{each.rate:.1f}", *(each.cpu_ms_per_action.get(part, "") for part in processes))
            for name, each in crowded.items()
        ],
    )
    report.table(
        ("One client, ms", "Median", "p99", *STEPS),
        [
            (name, *(f"{ms:.1f}" for ms in (each.median_ms, each.p99_ms, *map(median, each.latencies_ms.values()))))
            for name, each in alone.items()
        ],
    )
