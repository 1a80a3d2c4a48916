"""The file that a command is given."""

from pathlib import Path

import typer

from cli.errors import stop


def read_up_to(file: Path, most_bytes: int) -> bytes:
    """One byte more if there is one, so that its reader can refuse it as too large. A pipe has no size to ask for."""
    try:
        with file.open("rb") as opened:
            return opened.read(most_bytes + 1)
    except OSError as error:
        stop(f"{typer.format_filename(file)}: the file cannot be opened: {error.strerror}")
