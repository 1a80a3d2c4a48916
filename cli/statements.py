"""`liuzhuan statements`: try a ledger with no server running."""

import json
from datetime import datetime
from pathlib import Path
from typing import Annotated, NoReturn

import typer
from pydantic import ValidationError

from config.site import Calendar

app = typer.Typer(help="Customer statements.", no_args_is_help=True)


@app.command()
def preview(
    ledger: Annotated[Path, typer.Argument(help="CSV or Excel, a row for each line of a document.", readable=False)],
    month: Annotated[datetime, typer.Option(formats=["%Y-%m"], metavar="YYYY-MM", help="The month to draw up.")],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write each customer's PDF here.")] = None,
    issuer: Annotated[str, typer.Option(help="The name on the PDFs' letterhead.")] = "",
    timezone: Annotated[str, typer.Option(help="The zone of the month, and of times that name none.")] = (
        Calendar().timezone
    ),
) -> None:
    """Print a month's figures, one JSON object for each customer with a balance or a movement."""
    import anyio

    from domain.files.rules import LARGEST
    from domain.statements.printing import render
    from domain.statements.reader import apart, read
    from domain.statements.rules.faults import BadLedger
    from domain.statements.rules.formats import FileFormat
    from domain.statements.rules.preview import preview_month, printed

    name = typer.format_filename(ledger)
    if not 1900 <= month.year < 2200:
        raise typer.BadParameter("the year must be from 1900 to 2199", param_hint="--month")
    try:
        zone = Calendar(timezone=timezone).zone
    except ValidationError:
        raise typer.BadParameter("give a name such as Asia/Shanghai", param_hint="--timezone") from None
    try:
        with ledger.open("rb") as file:
            content = file.read(LARGEST + 1)
        previews = preview_month(anyio.run(apart, read, content, zone), month.date(), zone, issuer)
    except OSError as error:
        _stop(f"{name}: the file cannot be opened: {error.strerror}")
    except BadLedger as bad:
        _stop(*(f"{name}: {fault.english}" for fault in bad.faults))

    for sheet, status in previews:
        typer.echo(json.dumps(printed(sheet, status), ensure_ascii=False))
    if out is None:
        return
    for sheet, _ in previews:
        try:
            out.mkdir(parents=True, exist_ok=True)
            (out / sheet.file_name(FileFormat.PDF)).write_bytes(render(sheet, FileFormat.PDF))
        except OSError as error:
            _stop(f"{typer.format_filename(out)}: cannot be written to: {error.strerror}")


def _stop(*messages: str) -> NoReturn:
    typer.echo("\n".join(messages), err=True)
    raise typer.Exit(1)
