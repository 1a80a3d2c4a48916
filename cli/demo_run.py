"""Hands the demo its surroundings, and tells the visitor where to look."""

import asyncio
import json
import shlex
import sys

import httpx
from temporalio.client import Client

from activities.services import open_services
from cli.accounts import setup_link
from cli.servers.messages import StackError, say
from cli.up import print_addresses
from config.settings import Settings
from domain.people.tenants import all_tenants
from gateways import temporal
from sandbox.client import Refused
from sandbox.company import Surroundings
from sandbox.demo.tour import Tour, touring
from workers.verify import verify


async def free_tenant_code(settings: Settings) -> str:
    """Each run on a kept home gets a company of its own: `demo`, `demo-2` and so on."""
    async with open_services(settings) as services, services.database.session() as session:
        codes = [tenant.code for tenant in await all_tenants(session)]
    demos = ["demo", *(f"demo-{number}" for number in range(2, len(codes) + 2))]
    if codes != demos[:-1]:
        raise StackError("This home holds real tenants. Give the demo a folder of its own.")
    return demos[-1]


async def play(settings: Settings, sandbox_url: str, code: str, *, once: bool) -> None:
    async with open_services(settings) as services:
        link = await setup_link(services)
    async with httpx.AsyncClient(base_url=settings.base_url, timeout=60, trust_env=False) as http:
        around = Surroundings(http, await temporal.connect(settings), settings.intake_folder, sandbox_url)
        try:
            async with touring(around, link, code, say) as tour:
                print("\n" + "\n".join(f"{line:<14} {outcome.result}" for line, outcome in tour.outcomes.items()))
                await _say_whether_all_agrees(settings, around.temporal)
                if once:
                    print(json.dumps({"workflows": await tour.workflows()}), flush=True)
                    return
                _print_invitation(settings, tour)
                say("The demo is running. Ctrl-C stops it.")
                await asyncio.Event().wait()
        except (Refused, TimeoutError, httpx.HTTPError) as error:
            raise StackError(f"The demo could not go on: {error}\nTo keep its logs, run it with --home.") from None


async def _say_whether_all_agrees(settings: Settings, client: Client) -> None:
    async with open_services(settings) as services:
        problems = [f"{finding.subject}: {finding.problem}" async for finding in verify(services, client)]
    for line in problems or ["workflows, deadlines, books and files all agree."]:
        say(f"verify: {line}")


def _print_invitation(settings: Settings, tour: Tour) -> None:
    company, outcomes = tour.company, tour.outcomes.values()
    print()
    print_addresses(settings)
    print(f"{'Stand-ins':<14} {company.around.sandbox_url}")
    tenant = "" if company.code == "demo" else f", the tenant code {company.code}"
    print(f"\nSign in with the password {company.password}{tenant} and one of these logins:")
    sign_ins = {login: what for outcome in outcomes for login, what in outcome.sign_ins.items()}
    for login, what in (sign_ins | {"admin": "users, roles, tokens, settings and the audit log"}).items():
        print(f"  {login:<12} {what}")
    for outcome in outcomes:
        for name, link in outcome.links.items():
            print(f"\n{name}:\n{link}")
    example = shlex.join([sys.argv[0], "verify", "--home", str(settings.home)])
    print(f"\nOther commands reach this demo through its home, as in:\n{example}\n", flush=True)
