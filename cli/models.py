"""`liuzhuan models`: the OCR weights."""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress

from config.settings import Settings, load_settings

app = typer.Typer(help="Manage the OCR weights.", no_args_is_help=True)


@app.command()
def fetch(home: Annotated[Path | None, typer.Option(help="The installation to fetch them for.")] = None) -> None:
    """Download the official OCR weights from a model hub, and print their folder."""
    from ocr_service import weights

    settings = load_settings(home)
    if not fetch_if_missing(settings):
        raise typer.Exit(1)
    typer.echo(weights.folder(settings))


def fetch_if_missing(settings: Settings) -> bool:
    """Whether there are weights afterwards. If not, it has said why, and how to get them."""
    from ocr_service import hub, weights

    if weights.find(settings):
        return True
    root = weights.folder(settings)
    try:
        with Progress(
            "{task.description}", BarColumn(), DownloadColumn(), console=Console(stderr=True), transient=True
        ) as bar:
            task = bar.add_task("Looking for the OCR weights", total=None)
            hub.download(
                settings.ocr_hubs,
                root,
                lambda label, done, size: bar.update(task, description=label, completed=done, total=size),
            )
    except hub.DownloadFailed as failure:
        typer.echo(
            f"There are no OCR weights in {root}, and none could be downloaded ({failure}).\n"
            f"Until there are, planners are asked to type each contract's fields. {weights.HOW_TO_GET}",
            err=True,
        )
        return False
    return True
