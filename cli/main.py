"""The `liuzhuan` command. Each command imports what is heavy only when it runs."""

import atexit
import gc
from collections.abc import Callable

import typer

from cli import backups, dispatch, models, operate, payments, statements
from cli.demo import demo
from cli.doctor import doctor
from cli.errors import ExplainingGroup
from cli.init import init
from cli.ocr import ocr
from cli.serve import serve
from cli.terms import terms
from cli.trial import trial
from cli.up import up
from cli.verify import verify

# By default, looking for garbage among what was imported takes a quarter of a short command, much of it on leaving.
gc.set_threshold(10_000)
atexit.register(gc.freeze)

app = typer.Typer(
    name="liuzhuan",
    help="Durable workflows for procurement contracts, customer statements, home care and repairs.",
    cls=ExplainingGroup,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

_NO_SITE = "With no site running"
_COMMANDS: dict[str, list[Callable[..., None]]] = {
    "Start": [demo, up, init, serve],
    "Look after a site": [doctor, verify, operate.resume, operate.token, operate.setup_link, operate.reset_password],
    "Back up and restore": [backups.backup, backups.restore, backups.reconcile, backups.release],
    _NO_SITE: [ocr, terms, trial],
}
for heading, commands in _COMMANDS.items():
    for command in commands:
        app.command(rich_help_panel=heading)(command)
for name, group in {"models": models, "statements": statements, "payments": payments, "dispatch": dispatch}.items():
    app.add_typer(group.app, name=name, rich_help_panel=_NO_SITE)

if __name__ == "__main__":
    app()
