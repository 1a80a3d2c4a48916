"""How each process is set up, started, and known to be ready."""

import asyncio
import os
import shutil
import socket
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from pathlib import Path

from cli.servers import probes, programs
from cli.servers.addresses import ACCOUNT, LOOPBACK, TITLES, listeners, port_of
from cli.servers.home import Home, as_environment, write_private
from cli.servers.process import Command, Log
from config.settings import ENV_PREFIX, Settings

RunStep = Callable[[Command], None]


class Service(ABC):
    def __init__(self, name: str, settings: Settings) -> None:
        self.name = name
        self.title = TITLES[name]
        self.settings = settings
        self.home = Home(settings.home)

    @abstractmethod
    def command(self) -> Command: ...

    def set_up(self, run: RunStep) -> None:  # noqa: B027
        """Runs before every start, and must cope with an earlier one that was cut short."""

    def when_ready(self) -> None:  # noqa: B027
        """Runs after every start."""

    def problem(self, log: Log) -> str | None:
        """Why it is not ready yet."""
        for listener in listeners(self.settings, self.name):
            try:
                socket.create_connection((listener.host, listener.port), timeout=1).close()
            except OSError:
                return f"nothing listens on port {listener.port}"
        return asyncio.run(probes.problem_with(self.name, self.settings))


class Server(Service):
    """Runs in its data folder, and sees none of our environment: a stray PGPORT or MINIO_ADDRESS would redirect it."""

    @property
    def data(self) -> Path:
        return self.home.data(self.name)

    @property
    def port(self) -> int:
        return port_of(self.settings, self.name)

    def program(self, path: str) -> Path:
        return programs.folder_of(self.settings, self.name) / path

    def set_up(self, run: RunStep) -> None:
        self.data.mkdir(mode=0o700, exist_ok=True)

    def _command(self, program: str, *arguments: str, **env: str) -> Command:
        return Command([self.program(program), *arguments], self.data, {"PATH": os.defpath, "HOME": ".", **env})


class Temporal(Server):
    def __init__(self, settings: Settings, on_new_store: Callable[[], None]) -> None:
        super().__init__("temporal", settings)
        self._on_new_store = on_new_store
        # Temporal makes its tables only when the file is absent, so a store it never finished is of no use.
        self._unfinished = self.data / "unfinished"

    def set_up(self, run: RunStep) -> None:
        if self._unfinished.exists() or not (self.data / "temporal.db").exists():
            shutil.rmtree(self.data, ignore_errors=True)
            super().set_up(run)
            self._unfinished.touch()

    def command(self) -> Command:
        return self._command(
            "bin/temporal",
            *("server", "start-dev", "--db-filename", "temporal.db", "--log-level", "warn"),
            *("--ip", LOOPBACK, "--port", str(self.port), "--ui-port", str(port_of(self.settings, "temporal_ui"))),
            *("--sqlite-pragma", "journal_mode=WAL", "--sqlite-pragma", "synchronous=FULL"),
            *("--dynamic-config-value", 'history.timerProcessorMaxTimeShift="10ms"'),
            # Partitions spread a queue over machines. On one, they only hand tasks and polls to each other.
            *("--dynamic-config-value", "matching.numTaskqueueReadPartitions=1"),
            *("--dynamic-config-value", "matching.numTaskqueueWritePartitions=1"),
            # The development server would read its own metadata again for each search attribute that is set.
            *("--dynamic-config-value", "system.forceSearchAttributesCacheRefreshOnRead=false"),
            # Marks a workflow whose own code keeps failing, for the UI and the metrics.
            *("--dynamic-config-value", "system.numConsecutiveWorkflowTaskProblemsToTriggerSearchAttribute=5"),
            GOGC="400",
            TEMPORAL_VERSION_CHECK_DISABLED="1",
        )

    def when_ready(self) -> None:
        if self._unfinished.exists():
            self._on_new_store()
            self._unfinished.unlink()


class Minio(Server):
    def command(self) -> Command:
        return self._command(
            "bin/minio",
            *("server", "objects", "--address", f"{LOOPBACK}:{self.port}", "--certs-dir", "certs", "--anonymous"),
            MINIO_ROOT_USER=ACCOUNT,
            MINIO_ROOT_PASSWORD=self.home.credentials().minio,
            MINIO_BROWSER="off",
            MINIO_UPDATE="off",
        )


class Valkey(Server):
    def set_up(self, run: RunStep) -> None:
        super().set_up(run)
        lines = [
            f"bind {LOOPBACK}",
            f"port {self.port}",
            f"requirepass {self.home.credentials().valkey}",
            "appendonly yes",
            'save ""',
        ]
        write_private(self.data / "valkey.conf", "\n".join([*lines, ""]))

    def command(self) -> Command:
        return self._command("bin/valkey-server", "valkey.conf")


class Mosquitto(Server):
    def set_up(self, run: RunStep) -> None:
        super().set_up(run)
        lines = [
            f"listener {self.port} {LOOPBACK}",
            "password_file passwords",
            "persistence true",
            "autosave_on_changes true",
            "autosave_interval 1",
            "connection_messages false",
            *(f"log_type {level}" for level in ("error", "warning", "notice")),
            # Under root it would change to a user who cannot read its files. Other users ignore this line.
            "user root",
        ]
        write_private(self.data / "mosquitto.conf", "\n".join([*lines, ""]))
        write_private(self.data / "passwords", f"{ACCOUNT}:{self.home.credentials().mosquitto}\n")
        run(self._command("bin/mosquitto_passwd", "-U", "passwords"))

    def command(self) -> Command:
        return self._command("sbin/mosquitto", "-c", "mosquitto.conf")


class Product(Service):
    """`liuzhuan serve NAME`, with exactly the stack's settings."""

    def __init__(self, name: str, settings: Settings, extra_env: Mapping[str, str]) -> None:
        super().__init__(name, settings)
        self._extra_env = extra_env

    def command(self) -> Command:
        ours = {f"{ENV_PREFIX}{name.upper()}" for name in Settings.model_fields}
        inherited = {key: value for key, value in os.environ.items() if key not in ours}
        env = {**inherited, **as_environment(self.settings), "PYTHONUNBUFFERED": "1", **self._extra_env}
        return Command([sys.executable, "-P", "-m", "cli.main", "serve", self.name], self.home.path, env)


class Worker(Product):
    def problem(self, log: Log) -> str | None:
        return None if '"worker ready"' in log.of_this_run() else "it has not logged that it is ready"
