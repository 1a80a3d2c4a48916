"""`liuzhuan trial`."""

import json
import tempfile
from contextlib import AsyncExitStack
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.servers.blocking import run_to_end
from cli.servers.messages import StackError, say
from cli.servers.signals import until_signalled

if TYPE_CHECKING:
    from sandbox.trial.platform import TrialPlatform


def trial(
    port: Annotated[int, typer.Option(min=0, max=65535, help="Where the trial listens, on loopback.")] = 8610,
    token: Annotated[str | None, typer.Option(help="The token that the bot will send. Default: a new one.")] = None,
    item: Annotated[list[str] | None, typer.Option(help="Try only this item. May be repeated.")] = None,
    patience: Annotated[float, typer.Option(min=1, help="Seconds to wait for each claim and each report.")] = 300,
    reference: Annotated[bool, typer.Option("--reference", help="Try the reference bot, as an example.")] = False,
) -> None:
    """Put a new bot through the trial checklist, against the sandbox. Prints one JSON object for each item."""
    status = 130
    with until_signalled(), tempfile.TemporaryDirectory(prefix="liuzhuan-trial-") as folder:
        from cli.servers.addresses import LOOPBACK, Listener
        from sandbox.records import ACCOUNT
        from sandbox.server import Sandbox
        from sandbox.trial.checklist import CHECKLIST
        from sandbox.trial.platform import TrialPlatform

        items = list(dict.fromkeys(item or CHECKLIST))
        if unknown := [each for each in items if each not in CHECKLIST]:
            raise StackError(f"There is no item {unknown[0]}. The items are {', '.join(CHECKLIST)}.")
        if reference:
            require_chromium()
        Listener("The trial", LOOPBACK, port).require_free()
        platform = TrialPlatform(token)
        with Sandbox(Path(folder), port, [platform.router]) as sandbox:
            say(f"The platform and the systems are at {sandbox.url}")
            say(f"Bot token: {platform.token}")
            say(f"Account in each system: {' / '.join(ACCOUNT)}")
            say("Waiting for the bot to ask for work.")
            passed = run_to_end(partial(_passes, platform, sandbox.url, items, patience, reference))
        say(f"{passed} of {len(items)} items passed.")
        status = 0 if passed == len(items) else 1
    raise typer.Exit(status)


def require_chromium() -> None:
    from sandbox.bot.browser import NoChromium, chromium_program

    try:
        chromium_program()
    except NoChromium as missing:
        raise StackError(str(missing)) from None


async def _passes(platform: "TrialPlatform", url: str, items: list[str], patience: float, reference: bool) -> int:
    from sandbox.bot import ReferenceBot
    from sandbox.trial.checklist import results

    passed = 0
    async with AsyncExitStack() as running:
        if reference:
            await running.enter_async_context(ReferenceBot(url, platform.token, url, record=True).at_work())
        async for result in results(platform, url, items, patience):
            print(json.dumps(asdict(result), ensure_ascii=False), flush=True)
            passed += result.passed
    return passed
