"""`liuzhuan payments`: read a bill with no server running."""

import json
from pathlib import Path
from typing import Annotated

import typer

from cli.errors import stop
from cli.files import read_up_to

app = typer.Typer(help="Read a WeChat Pay bill.", no_args_is_help=True)


@app.command()
def bill(
    file: Annotated[Path, typer.Argument(help="A WeChat Pay trade bill: CSV, Excel, gzip or zip.", readable=False)],
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="HEADING=USUAL", help="What a renamed column means, such as 下单金额=订单金额."),
    ] = None,
) -> None:
    """Print one JSON object for each trade, then whether the bill agrees with its own summary."""
    import anyio

    from domain.core.errors import Invalid
    from domain.payments.reconciliation.reader import MOST_BYTES, read_apart
    from domain.payments.reconciliation.rules.columns import Column, dictionary, spelling
    from domain.payments.reconciliation.rules.faults import BadBill

    name = typer.format_filename(file)
    added: dict[Column, list[str]] = {}
    try:
        for heading, _, usual in (pair.rpartition("=") for pair in column or ()):
            added.setdefault(dictionary({})[spelling(usual)], []).append(heading)
        dictionary(added)
    except (KeyError, Invalid):
        usual = ", ".join(each.label for each in Column)
        raise typer.BadParameter(f"give a new heading, = and one of {usual}", param_hint="--column") from None
    try:
        read = anyio.run(read_apart, read_up_to(file, MOST_BYTES), added)
    except BadBill as bad:
        stop(f"{name}: {bad.fault.english}")

    for trade in read.trades:
        numbers = {"out_trade_no": trade.out_trade_no, "out_refund_no": trade.out_refund_no}
        printed = {"kind": trade.kind, **numbers, "amount_fen": trade.amount, "description": trade.description}
        typer.echo(json.dumps(printed, ensure_ascii=False))
    typer.echo(json.dumps({"rows": len(read.trades), "adds_up": not read.faults}))
    if read.faults:
        stop(*(f"{name}: does not add up: {fault.english}" for fault in read.faults))
