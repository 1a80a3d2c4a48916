"""`liuzhuan ocr`: read contracts with no server running."""

import json
import re
from contextlib import closing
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
    from ocr_service.process import ReaderProcess

    def read(path: Path, name: str) -> dict[str, object]:
        try:
            pages.check_size(path.stat().st_size)
            return reader.read(weights.require(settings), name, path.read_bytes(), number_format or []).model_dump()
        except OSError as error:
            return {"file": name, "error": f"the file cannot be opened: {error.strerror}"}
        except (UnreadableFile, NoWeights) as refusal:
            return {"file": name, "error": refusal.message}
        except EngineFailed as failure:
            return {"file": name, "error": f"the OCR engine failed: {failure}"}

    settings = load_settings(home)
    refused = False
    with closing(ReaderProcess()) as reader:
        for path in files:
            result = read(path, typer.format_filename(path))
            typer.echo(json.dumps(result, ensure_ascii=False))
            if "error" in result:
                typer.echo(f"{result['file']}: {result['error']}", err=True)
                refused = True
    raise typer.Exit(int(refused))
