"""`liuzhuan ocr`: read contracts with no server running."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

import typer

from config.settings import load_settings


def _regular_expressions(formats: list[str] | None) -> list[str] | None:
    for pattern in formats or []:
        try:
            re.compile(pattern)
        except re.error as error:
            raise typer.BadParameter(f"{pattern} is not a regular expression: {error}") from None
    return formats


def ocr(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Scans: PDF or images.", readable=False)],
    number_format: Annotated[
        list[str] | None,
        typer.Option(metavar="REGEX", help="A format of the site's contract numbers.", callback=_regular_expressions),
    ] = None,
    home: Annotated[Path | None, typer.Option(help="The installation whose weights to use.")] = None,
) -> None:
    """Read scanned contracts. Prints one JSON object for each, with the fields that a person must check."""
    from ocr_service import pages, weights
    from ocr_service.errors import EngineFailed, NoWeights, UnreadableFile
    from ocr_service.process import Readers

    def read(path: Path) -> dict[str, object]:
        name = typer.format_filename(path)
        try:
            with path.open("rb") as file:  # a pipe has no size to ask for
                content = file.read(pages.MAX_MEGABYTES * 2**20 + 1)
            pages.check_size(len(content))
            return readers.read(weights.require(settings), name, content, number_format or []).model_dump()
        except IsADirectoryError:
            return {"file": name, "error": "it is a folder; name the files in it"}
        except OSError as error:
            return {"file": name, "error": f"the file cannot be opened: {error.strerror}"}
        except (UnreadableFile, NoWeights) as refusal:
            return {"file": name, "error": refusal.message}
        except EngineFailed as failure:
            return {"file": name, "error": f"the OCR engine failed: {failure}"}

    settings = load_settings(home)
    refused = False
    readers, threads = Readers(settings.ocr_processes), ThreadPoolExecutor(settings.ocr_processes)
    try:
        for result in threads.map(read, files):
            typer.echo(json.dumps(result, ensure_ascii=False))
            if "error" in result:
                typer.echo(f"{result['file']}: {result['error']}", err=True)
                refused = True
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        readers.close()
    raise typer.Exit(int(refused))
