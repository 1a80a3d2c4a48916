"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from config.settings import Settings, load_settings

HomeOption = Annotated[Path | None, typer.Option("--home", help="The folder for data, logs and settings.")]
HostOption = Annotated[str | None, typer.Option("--host", help="Where the API listens. Loopback unless set.")]
PortOption = Annotated[
    int | None, typer.Option("--port", min=1, max=65500, help="The API's port, 8600 unless set. The others follow it.")
]


def operator_settings(home: Path | None, host: str | None = None, port: int | None = None) -> Settings:
    """What the operator asked for, without what an earlier `up` resolved."""
    given = {name: value for name, value in (("host", host), ("port", port)) if value is not None}
    return load_settings(home, runtime=False).model_copy(update=given)
