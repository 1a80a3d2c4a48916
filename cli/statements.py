"""`liuzhuan statements`: try a ledger with no server running."""

import json
from datetime import datetime
from enum import StrEnum, auto
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from pydantic import ValidationError

from cli.errors import stop
from cli.files import read_up_to
from config.site import Calendar

if TYPE_CHECKING:
    from domain.statements.rules.sheet import Sheet

app = typer.Typer(help="Draw up customer statements from a ledger.", no_args_is_help=True)


class Format(StrEnum):
    PDF = auto()
    PNG = auto()
    XLSX = auto()


@app.command()
def preview(
    ledger: Annotated[Path, typer.Argument(help="CSV or Excel, a row for each line of a document.", readable=False)],
    month: Annotated[datetime, typer.Option(formats=["%Y-%m"], metavar="YYYY-MM", help="The month to draw up.")],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write each customer's file here.")] = None,
    format: Annotated[Format, typer.Option(case_sensitive=False, help="Of the files.")] = Format.PDF,
    issuer: Annotated[str, typer.Option(help="The name on the files' letterhead.")] = "",
    timezone: Annotated[str, typer.Option(help="The zone of the month, and of times that name none.")] = (
        Calendar().timezone
    ),
) -> None:
    """Print a month's figures, one JSON object for each customer with a balance or a movement."""
    import anyio

    from domain.files.rules import LARGEST
    from domain.files.tabular.faults import BadTable
    from domain.files.tabular.reader import apart
    from domain.statements.reader import read
    from domain.statements.rules.preview import preview_month, printed

    name = typer.format_filename(ledger)
    if not 1900 <= month.year < 2200:
        raise typer.BadParameter("the year must be from 1900 to 2199", param_hint="--month")
    try:
        zone = Calendar(timezone=timezone).zone
    except ValidationError:
        raise typer.BadParameter("give a name such as Asia/Shanghai", param_hint="--timezone") from None
    content = read_up_to(ledger, LARGEST)
    try:
        previews = preview_month(anyio.run(apart, read, content, zone), month.date(), zone, issuer)
    except BadTable as bad:
        stop(*(f"{name}: {fault.english}" for fault in bad.faults))

    for sheet, status in previews:
        typer.echo(json.dumps(printed(sheet, status), ensure_ascii=False))
    if out:
        _write([sheet for sheet, _ in previews], out, format)


def _write(sheets: "list[Sheet]", out: Path, format: Format) -> None:
    from domain.core.errors import TooLarge
    from domain.statements.printing import render
    from domain.statements.rules.formats import FileFormat
    from domain.statements.rules.sheet import MOST_LINES

    wanted, unwritten = FileFormat[format.name], []
    try:
        out.mkdir(parents=True, exist_ok=True)
        for sheet in sheets:
            try:
                (out / sheet.file_name(wanted)).write_bytes(render(sheet, wanted))
            except TooLarge:
                unwritten.append(f"customer {sheet.customer_code} has over {MOST_LINES:,} lines, so no file")
                continue
            if (given := sheet.fitting(wanted)) is not wanted:
                typer.echo(f"customer {sheet.customer_code} has too many lines for {wanted}: wrote {given}", err=True)
    except OSError as error:
        stop(f"{typer.format_filename(out)}: cannot be written to: {error.strerror}")
    if unwritten:
        stop(*unwritten)
