"""`make bench NAME=reconciliation ARGS='--seed N'`"""

import asyncio
import random
from datetime import UTC, datetime, timedelta
from math import ceil
from typing import Annotated

import typer

from activities.services import Services
from benchmarks import report
from benchmarks.meter import Used, metered
from benchmarks.reconciliation.days import WRONG_EVERY, plant
from benchmarks.stack import new_company, reach, running_stack, system_of
from cli.servers.stack import Stack
from sandbox.client import eventually
from sandbox.company import Surroundings

_API = "/api/payments/reconciliations"


def main(
    seed: Annotated[int | None, typer.Option(help="Random unless given.")] = None,
    rows: Annotated[int, typer.Option(min=100, help="In the large bill. The small one has a tenth.")] = 100_000,
    port: int = 8700,
) -> None:
    seed = random.randrange(10**6) if seed is None else seed
    with running_stack(port) as (stack, sandbox_url):
        figures = {"seed": seed, **asyncio.run(_measure(stack, sandbox_url, rows, seed))}
    report.table(("Figure", "Value"), figures.items())
    report.finish(figures)


async def _measure(stack: Stack, sandbox_url: str, rows: int, seed: int) -> dict[str, float]:
    async with reach(stack, sandbox_url) as (services, around):
        _warm, few, many = [await _reconcile(services, around, size, seed) for size in (100, rows // 10, rows)]
    return {
        "rows": rows,
        f"seconds_{rows // 10}": round(few.seconds, 2),
        f"seconds_{rows}": round(many.seconds, 2),
        "growth": round(many.seconds / few.seconds, 2),
        "peak_mb": round(many.peak_mb),
    }


async def _reconcile(services: Services, around: Surroundings, rows: int, seed: int) -> Used:
    """From finance's request, through the download and the comparison, to the task."""
    report.progress(f"A day of {rows:,} trades")
    company = await new_company(services, around)
    merchant, finance = await company.connect_wechatpay(), await company.hire("finance", "FINANCE")
    day = (datetime.now(UTC) - timedelta(days=2)).date()
    async with services.database.begin(await system_of(company)) as tx:
        bill = await plant(tx, merchant.account.mch_id, day, rows, seed)
    await merchant.replace_bill(day, bill)
    with metered() as used:
        begun = await finance.post(_API, {"day": str(day)})
        await eventually(lambda: finance.task_for(begun["id"]), "finance's task", 1800)
    ended, wrong = await finance.get(f"{_API}/{begun['id']}"), ceil(rows / WRONG_EVERY)
    if ended["openDifferences"] != wrong or ended["payments"]["agreedRows"] != rows - wrong:
        raise RuntimeError(f"The day did not end with the {wrong} planted differences: {ended}")
    return used


if __name__ == "__main__":
    typer.run(main)
