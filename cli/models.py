"""`liuzhuan models`: the OCR weights."""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.filesize import decimal
from rich.progress import BarColumn, DownloadColumn, Progress, TransferSpeedColumn

from config.settings import Settings, load_settings

app = typer.Typer(help="Download the OCR weights.", no_args_is_help=True)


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
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    bar = Progress(BarColumn(), DownloadColumn(), TransferSpeedColumn(), console=console, transient=True)
    task = bar.add_task("", total=None)

    def show(label: str, done: int, size: int | None) -> None:
        if label != bar.tasks[0].description:  # a log has no bar, so each file gets a line
            console.print(f"Resuming {label} after {decimal(done)}" if done else f"Downloading {label}")
            bar.reset(task, description=label, completed=done)
        bar.update(task, completed=done, total=size)

    try:
        with bar:
            hub.download(settings.ocr_hubs, root, show, lambda: console.print("Waiting for another download to end."))
    except hub.DownloadFailed as failure:
        typer.echo(
            f"There are no OCR weights in {root}, and none could be downloaded ({failure}).\n"
            f"Until there are, planners are asked to type each contract's fields. {weights.HOW_TO_GET}",
            err=True,
        )
        return False
    return True
