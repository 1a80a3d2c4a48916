"""`liuzhuan dispatch`: plan a day with no server running."""

import json
import time
from pathlib import Path
from typing import Annotated

import typer

from cli.errors import stop
from cli.files import read_up_to

app = typer.Typer(help="Plan a day's visits and routes.", no_args_is_help=True)

MOST_SECONDS = 3600
FAULTS_SHOWN = 20


@app.command()
def plan(
    file: Annotated[Path, typer.Argument(metavar="DAY.json", help="Workers, visits and travel times.", readable=False)],
    seconds: Annotated[float, typer.Option(help="How long to take, reading included. A small day ends sooner.")] = 10,
    seed: Annotated[int, typer.Option(help="Another seed searches another way.")] = 0,
) -> None:
    """Serve as many visits as possible, then travel least. Prints the routes, and why each visit left out is.

    The largest day has 2,500 visits, 500 workers and 3,000 places, in a file of 100 MiB.
    """
    if not 0 <= seconds <= MOST_SECONDS:
        raise typer.BadParameter(f"give a number from 0 to {MOST_SECONDS}", param_hint="--seconds")
    deadline = time.monotonic() + seconds

    from domain.dispatch.planning.reader import MOST_BYTES, read_day
    from domain.dispatch.planning.rules.faults import BadDay
    from domain.dispatch.planning.solver import solve

    name = typer.format_filename(file)
    try:
        day = read_day(read_up_to(file, MOST_BYTES))
        planned = solve(day, deadline - time.monotonic(), seed)
    except BadDay as bad:
        more = [f"and {len(bad.faults) - FAULTS_SHOWN} more faults"] if len(bad.faults) > FAULTS_SHOWN else []
        stop(*(f"{name}: {fault}" for fault in [*bad.faults[:FAULTS_SHOWN], *more]))

    routes = [route.model_dump() for route in planned.routes]
    unassigned = [{"visit": each.visit, "reason": each.english} for each in planned.unassigned]
    typer.echo(json.dumps({"routes": routes, "unassigned": unassigned}, ensure_ascii=False))
