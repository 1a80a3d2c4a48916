"""`liuzhuan serve`."""

import logging
from enum import StrEnum
from typing import Annotated

import typer

from cli.options import HomeOption
from config.settings import load_settings


class Part(StrEnum):
    API = "api"
    WORKER = "worker"
    OCR = "ocr"


def serve(part: Annotated[Part, typer.Argument(help="The process to run.")], home: HomeOption = None) -> None:
    """Run one process against servers that are already up, as in a container."""
    from config.logs import configure_logs

    settings = load_settings(home)
    configure_logs(settings.log_level)
    match part:
        case Part.API:
            from api.server import serve as run
        case Part.WORKER:
            from workers.main import serve as run

            # `up` waits for the event "worker ready", so no log level may hide it.
            logging.getLogger("workers.main").setLevel(min(logging.INFO, logging.getLogger().level))
        case Part.OCR:
            from ocr_service.server import serve as run
    run(settings)
