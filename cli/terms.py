"""`liuzhuan terms`: read payment phrases with no server running."""

import json
from typing import Annotated

import typer

from cli.errors import stop


def terms(
    file: Annotated[
        typer.FileBinaryRead, typer.Argument(metavar="[FILE]", help="One phrase to a line. Default: standard input.")
    ] = "-",  # type: ignore[assignment]
) -> None:
    """Read payment terms. Prints one JSON object for each phrase; its mode is null when a person must decide."""
    from charset_normalizer import from_bytes

    from domain.procurement.rules.terms import parse

    text = from_bytes(file.read(), cp_isolation=["utf_8", "gb18030", "utf_16"]).best()
    if text is None:
        stop(f"{file.name}: this is not text in UTF-8, GBK or UTF-16.")
    for phrase in filter(None, map(str.strip, str(text).splitlines())):
        term = parse(phrase)
        parts = vars(term) if term else dict.fromkeys(("mode", "n", "unit"))
        typer.echo(json.dumps({"phrase": phrase, **parts}, ensure_ascii=False))
