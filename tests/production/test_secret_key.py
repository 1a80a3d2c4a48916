"""Nothing runs with a key other than the one that the database was set up with."""

import asyncio
import os
from contextlib import aclosing

import pytest
from sqlalchemy import delete, insert, make_url, text

from config.settings import SettingsError
from domain.core.database import Database
from domain.core.signing import Signer
from domain.operations.tables import KeyCheck
from tests.production.holds import refusal_of
from tests.support.command import COMMAND
from workers import secret_key

MISTYPED = "m" * 64
REFUSAL = "not the one that this database was set up with"


async def test_a_command_with_another_key_is_refused(stack, monkeypatch):
    monkeypatch.setenv("LIUZHUAN_SECRET_KEY", MISTYPED)

    assert REFUSAL in await refusal_of("setup-link", "--home", stack.settings.home)


async def test_a_database_older_than_the_check_takes_only_the_key_that_opens_its_secrets(company, services):
    await company.connect_wecom()
    # All of it is rolled back.
    async with services.database.engine.connect() as connection:
        await connection.execute(delete(KeyCheck))

        with pytest.raises(SettingsError, match=REFUSAL):
            await connection.run_sync(secret_key.establish, Signer(MISTYPED))
        assert not await connection.run_sync(secret_key.check, services.signer)
        await connection.run_sync(secret_key.establish, services.signer)
        assert await connection.run_sync(secret_key.check, services.signer)


@pytest.mark.slow
async def test_a_process_waits_until_the_database_can_tell_and_then_refuses_another_key(stack, services):
    url = make_url(stack.settings.database_url.get_secret_value()).set(database="comes_later")
    env = {"LIUZHUAN_SECRET_KEY": MISTYPED, "LIUZHUAN_DATABASE_URL": url.render_as_string(hide_password=False)}
    command = (*COMMAND, "serve", "worker", "--home", stack.settings.home)
    process = await asyncio.create_subprocess_exec(*command, env=os.environ | env, stderr=asyncio.subprocess.PIPE)

    async def until_it_says(words):
        while words not in (line := (await process.stderr.readline()).decode()):
            assert "waiting for PostgreSQL" in line

    try:
        async with asyncio.timeout(120), aclosing(Database(env["LIUZHUAN_DATABASE_URL"])) as later:
            await until_it_says("waiting for PostgreSQL")
            async with services.database.glance() as session:
                await session.exec(text("CREATE DATABASE comes_later"))
            await until_it_says("has not prepared it")
            async with later.engine.begin() as connection:
                await connection.run_sync(KeyCheck.__table__.create)
                await connection.execute(insert(KeyCheck).values(sealed=services.signer.seal("theirs")))
            await until_it_says(REFUSAL)
            assert await process.wait() == 1
    finally:
        if process.returncode is None:
            process.kill()
