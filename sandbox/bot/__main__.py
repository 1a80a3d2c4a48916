import asyncio
import logging
from typing import Annotated

import typer

from sandbox.bot import ReferenceBot


def main(
    platform_url: Annotated[str, typer.Option(help="The platform's address.")],
    sandbox_url: Annotated[str, typer.Option(help="The sandbox's address.")],
    token: Annotated[str, typer.Option(envvar="LIUZHUAN_BOT_TOKEN", help="A bot token from the console.")],
) -> None:
    """Work procurement nodes in the sandbox's systems until interrupted."""
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("sandbox.bot").setLevel(logging.INFO)
    asyncio.run(ReferenceBot(platform_url, token, sandbox_url).run())


if __name__ == "__main__":
    typer.run(main)
