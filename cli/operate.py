"""Commands that act on a running installation's database."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from cli.options import HomeOption
from cli.servers.messages import StackError, say
from config.settings import Settings, load_settings

if TYPE_CHECKING:
    from activities.services import Services

T = TypeVar("T")

TenantOption = Annotated[str | None, typer.Option("--tenant", help="The tenant's code, when there are several.")]


def token(
    role: Annotated[list[str], typer.Option("--role", help="A role, such as planner, ops or bot. May be repeated.")],
    home: HomeOption = None,
    tenant: TenantOption = None,
    name: Annotated[str, typer.Option(help="What the console and the audit trail call it.")] = "命令行令牌",
) -> None:
    """Print a bearer token. It lasts until it is revoked in the console."""
    from cli import accounts

    print(with_services(load_settings(home), lambda services: accounts.token(services, tenant, role, name)))


def setup_link(home: HomeOption = None) -> None:
    """Print a one-time link that creates a tenant and its administrator."""
    from cli import accounts

    print(with_services(load_settings(home), accounts.setup_link))


def reset_password(
    login: Annotated[str, typer.Argument(help="The account's login.")],
    home: HomeOption = None,
    tenant: TenantOption = None,
) -> None:
    """End an account's password and print a link for choosing a new one: the way back in for an administrator."""
    from cli import accounts

    print(with_services(load_settings(home), lambda services: accounts.password_link(services, tenant, login)))


def resume(home: HomeOption = None) -> None:
    """Bring back the Schedules, and the workflow of every open case. Harmless when nothing is missing."""
    from workers import resume as resuming
    from workers.prepare import prepare

    async def prepare_and_resume(services: "Services") -> dict[str, int]:
        await prepare(services.settings)
        return await resuming.resume(services.database)

    print(json.dumps(with_services(load_settings(home), prepare_and_resume), sort_keys=True))
    say("These workflows are signalled as soon as a worker runs, and the missing ones start.")


def with_services(settings: Settings, work: Callable[["Services"], Awaitable[T]]) -> T:
    from activities.services import open_services
    from cli.servers.probes import problem_with
    from domain.core.errors import Refusal
    from workers import secret_key

    async def run() -> T:
        async with open_services(settings) as services:
            if problem := await problem_with("postgres", settings):
                raise StackError(f"PostgreSQL cannot be reached: {problem}\nIs `liuzhuan up` running on this home?")
            async with services.database.engine.connect() as connection:
                await connection.run_sync(secret_key.check, services.signer)
            return await work(services)

    try:
        return asyncio.run(run())
    except Refusal as refusal:
        raise StackError(refusal.message) from None
