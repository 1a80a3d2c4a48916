import asyncio
import logging
from typing import Annotated

import typer

from sandbox.bot import ReferenceBot
from sandbox.bot.browser import NoChromium


def main(
    platform_url: Annotated[str, typer.Option(help="The platform's address.")],
    sandbox_url: Annotated[str, typer.Option(help="The sandbox's address.")],
    token: Annotated[str, typer.Option(envvar="LIUZHUAN_BOT_TOKEN", help="A bot token from the console.")],
    platform: Annotated[str | None, typer.Option(help="The code of the RPA platform that it stands for.")] = None,
    capability: Annotated[list[str] | None, typer.Option(help="A capability tag. May be repeated.")] = None,
    record: Annotated[bool, typer.Option("--record", help="Upload a recording of each attempt.")] = False,
) -> None:
    """Work procurement nodes in the sandbox's systems until interrupted."""
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("sandbox.bot").setLevel(logging.INFO)
    try:
        bot = ReferenceBot(platform_url, token, sandbox_url, platform=platform, capabilities=capability, record=record)
    except NoChromium as missing:
        raise SystemExit(str(missing)) from None
    asyncio.run(bot.run())


if __name__ == "__main__":
    typer.run(main)
