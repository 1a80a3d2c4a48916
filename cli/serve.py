"""`liuzhuan serve`."""

import asyncio
import gc
import logging
from contextlib import aclosing
from enum import StrEnum
from typing import Annotated

import typer

from cli.options import HomeOption
from config.settings import Settings, SettingsError, load_settings, required

_NEEDED = (
    *("secret_key", "database_url", "temporal_address", "s3_url", "s3_access_key", "s3_secret_key"),
    *("valkey_url", "mqtt_url", "ocr_url"),
)


class Part(StrEnum):
    API = "api"
    WORKER = "worker"
    OCR = "ocr"


def serve(part: Annotated[Part, typer.Argument(help="The process to run.")], home: HomeOption = None) -> None:
    """Run one process against servers that are already up, as in a container."""
    from config.logs import configure_logs

    settings = load_settings(home)
    if part is not Part.OCR:
        from gateways import temporal

        # Raised inside the web server's start-up, these would be logged as a crash.
        for name in _NEEDED:
            required(getattr(settings, name), name)
        temporal.tls_of(settings)
    configure_logs(settings.log_level)
    if part is not Part.OCR:
        asyncio.run(_check_the_key(settings))
    match part:
        case Part.API:
            from api.server import serve as run
        case Part.WORKER:
            from workers.main import serve as run

            # `up` waits for the event "worker ready", so no log level may hide it.
            logging.getLogger("workers.main").setLevel(min(logging.INFO, logging.getLogger().level))
        case Part.OCR:
            from ocr_service.server import serve as run
    # What was imported lives as long as the process. Walking it made each full collection a pause of 0.2 s.
    gc.freeze()
    run(settings)


async def _check_the_key(settings: Settings) -> None:
    """Only a prepared database can tell, so this waits for one. Nothing could be served without it."""
    import structlog

    from domain.core.database import Database
    from domain.core.signing import Signer
    from workers import secret_key

    signer = Signer(required(settings.secret_key, "secret_key").get_secret_value())
    async with aclosing(Database(required(settings.database_url, "database_url").get_secret_value())) as database:
        while True:
            try:
                async with database.engine.connect() as connection:
                    if await connection.run_sync(secret_key.check, signer):
                        return
                cause = "`liuzhuan init` has not prepared it"
            except SettingsError:
                raise
            except Exception as error:  # SQLAlchemy's, asyncpg's or the socket's
                cause = type(error).__name__
            structlog.get_logger().warning("waiting for PostgreSQL", cause=cause)
            await asyncio.sleep(1)
