"""Write the migration that brings the schema up to the models: `python -m scripts.new_migration "Add refunds"`."""

import asyncio
import subprocess
import sys
from functools import partial

from alembic import command
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from cli.servers.stack import Stack
from config.settings import required
from domain import migrations
from domain.core.database import Database
from tests.support.stack import temporary_settings


def write(message: str, connection: Connection) -> None:
    config = migrations.alembic_config(connection)
    last = int(ScriptDirectory.from_config(config).get_current_head() or 0)
    command.revision(config, message, autogenerate=True, rev_id=f"{last + 1:04d}")


async def main(url: str, message: str) -> None:
    database = Database(url)
    async with database.engine.begin() as connection:
        await connection.run_sync(migrations.upgrade)
        await connection.run_sync(partial(write, message))
    await database.aclose()


if __name__ == "__main__":
    with temporary_settings() as settings, Stack(settings, products=(), prepare=False) as stack:
        asyncio.run(main(required(stack.settings.database_url, "database_url").get_secret_value(), sys.argv[1]))
    for tidy in (["check", "--fix", "--exit-zero"], ["format"]):
        subprocess.run([sys.executable, "-m", "ruff", *tidy, "--quiet", migrations.__path__[0]], check=True)
