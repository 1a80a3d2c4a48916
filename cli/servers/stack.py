"""Everything that runs on one home."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import as_completed
from contextlib import ExitStack, suppress
from functools import partial
from typing import NoReturn, Self

from cli.servers import addresses, probes, programs
from cli.servers.addresses import PRODUCTS, SERVERS, TITLES
from cli.servers.blocking import run_to_end
from cli.servers.home import Home
from cli.servers.messages import StackError, say
from cli.servers.postgres import Postgres, require_open_to_its_user
from cli.servers.process import find_started
from cli.servers.services import Minio, Mosquitto, Product, Service, Temporal, Valkey, Worker
from cli.servers.supervisor import Supervisor
from config.settings import ENV_PREFIX, Settings, SettingsError

_PLAIN_SERVERS: dict[str, Callable[[str, Settings], Service]] = {
    "postgres": Postgres,
    "minio": Minio,
    "valkey": Valkey,
    "mosquitto": Mosquitto,
}


class Stack:
    """Entering brings up the servers, prepares them and starts `products`; leaving stops everything.

    `settings` are the operator's own (`load_settings(runtime=False)`): a server they name is not run here.
    `env` is added to the environment of the product's processes. A process that dies is reported and started again.
    """

    def __init__(
        self,
        settings: Settings,
        *,
        products: Sequence[str] = PRODUCTS,
        prepare: bool = True,
        env: Mapping[str, str] | None = None,
        report: Callable[[str], None] = say,
    ) -> None:
        self._given = settings.model_copy(update={"home": settings.home.absolute()})
        self.settings = self._given
        self.home = Home(self._given.home)
        self.env = dict(env or {})
        self._embedded = addresses.embedded(settings)
        self._servers = [name for name in SERVERS if name in self._embedded]
        self._products = [name for name in products if name in self._embedded]
        self._prepares = prepare
        self._prepared = False
        self._report = report
        self._running: dict[str, Supervisor] = {}
        self._exit = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as undo:
            undo.enter_context(self.home.claim())
            undo.callback(self._stop_everything)
            self._bring_up()
            self._exit = undo.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._exit.close()

    def start(self, *names: str) -> None:
        """Return when all are ready. One that already runs is left alone."""
        for name in names:
            if name not in self._embedded:
                raise StackError(f"This stack runs {', '.join(self._embedded)}, and not {name}.")
        new = [name for name in names if name not in self._running]
        try:
            for name in new:
                self._running[name] = Supervisor(self._service(name), self._report)
                self._running[name].start()
            for ready in as_completed(self._running[name].ready for name in new):
                ready.result()
        except BaseException:
            self._stop(new)
            raise

    def stop(self, *names: str) -> None:
        self._stop(names)

    def kill(self, *names: str) -> None:
        """SIGKILL. They stay down until started."""
        self._stop(names, kill=True)

    def pid(self, name: str) -> int | None:
        return self._running[name].pid if name in self._running else None

    def wait(self) -> NoReturn:
        """Keep running until interrupted: see `until_signalled`."""
        while True:
            time.sleep(1)

    def _bring_up(self) -> None:
        addresses.require_companions(self._given)
        for name in (*PRODUCTS, *SERVERS):
            if orphan := find_started(self.home, name):
                orphan.end()
                self._report(f"Stopped {TITLES[name]}, which an earlier run had left behind.")
        for name in (*self._products, *self._servers):
            for listener in addresses.listeners(self._given, name):
                listener.require_free()
        self._require_outside_servers()
        self._require_the_installations_key()
        self.settings = addresses.resolve(self._given, self.home.credentials())
        if "postgres" in self._servers:
            require_open_to_its_user(self.settings.programs_dir)
        programs.install_missing(self.settings, self._servers)
        if "ocr" in self._products:
            from cli.models import fetch_if_missing

            fetch_if_missing(self.settings)
        self.home.publish(self.settings, self._embedded)
        self._start_and_say(self._servers)
        if self._prepares:
            self._prepare()
        self._start_and_say(self._products)

    def _require_outside_servers(self) -> None:
        for name in SERVERS:
            if name not in self._servers and (problem := run_to_end(partial(probes.problem_with, name, self.settings))):
                raise StackError(
                    f"The server named by {addresses.variable_of(name)} cannot be used: {problem}\n"
                    f"Correct that setting. Without it, `liuzhuan up` runs the embedded {TITLES[name]}."
                )

    def _require_the_installations_key(self) -> None:
        """A new key would open no secret in an old database, and other machines would refuse what it signs."""
        if "postgres" in self._servers or self._given.secret_key or self.home.credentials_file.exists():
            return
        if run_to_end(partial(probes.has_tables, self._given)):
            raise StackError(
                f"The database belongs to an installation whose secret key is not in {self.home.path}. "
                f"Set {ENV_PREFIX}SECRET_KEY to the secret_key in that installation's credentials.json."
            )

    def _start_and_say(self, names: Sequence[str]) -> None:
        if names:
            self._report(f"Starting {', '.join(TITLES[name] for name in names)}.")
            self.start(*names)

    def _prepare(self) -> None:
        from workers.prepare import prepare

        try:
            run_to_end(partial(prepare, self.settings))
        except SettingsError:
            raise
        except Exception as error:  # any of three clients' errors
            raise StackError(
                f"Could not prepare the database, bucket and namespace: {type(error).__name__}: {error}"
            ) from error
        self._prepared = True

    def _prepare_again(self) -> None:
        if self._prepared:
            self._prepare()

    def _service(self, name: str) -> Service:
        match name:
            case "temporal":
                return Temporal(self.settings, on_new_store=self._prepare_again)
            case "worker":
                return Worker(name, self.settings, self.env)
            case "api" | "ocr":
                return Product(name, self.settings, self.env)
            case _:
                return _PLAIN_SERVERS[name](name, self.settings)

    def _stop(self, names: Iterable[str], *, kill: bool = False) -> None:
        stopping = [name for name in names if name in self._running]
        for name in stopping:
            self._running[name].ask_to_stop(kill=kill)
        for name in stopping:
            self._running[name].wait_until_stopped()
            del self._running[name]

    def _stop_everything(self) -> None:
        while self._running:
            with suppress(KeyboardInterrupt):
                # Ours first: they finish what they are doing while the servers are still there.
                self._stop(PRODUCTS)
                self._stop(SERVERS)
