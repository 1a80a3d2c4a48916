"""One child process with its log, and how to end it: also when the process that started it was killed."""

import json
import os
import pwd
import shutil
import signal
import subprocess
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from cli.servers.home import Home

LOG_BYTES = 20_000_000
_OLD_LOGS = 5
_GRACE_SECONDS = 20


@dataclass(frozen=True, repr=False)
class Command:
    argv: Sequence[str | Path]
    folder: Path
    env: Mapping[str, str]
    user: pwd.struct_passwd | None = None
    stdin: str = ""
    stop_signal: signal.Signals = signal.SIGTERM


class Log:
    """The process appends to the file itself, so it never waits for us and can outlive us."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._run_starts_at = self._size()

    def of_this_run(self) -> str:
        with suppress(FileNotFoundError), self.path.open("rb") as file:
            file.seek(self._run_starts_at)
            return file.read().decode(errors="replace")
        return ""

    def tail(self) -> str:
        lines = self.of_this_run().strip().splitlines()[-15:] or ["(nothing)"]
        return "\n".join([f"The end of {self.path}:", *(f"    {line[:1000]}" for line in lines)])

    def rotate_if_large(self) -> None:
        if self._size() < LOG_BYTES:
            return
        # A full disk must not end the watch over the process.
        with suppress(OSError):
            shutil.copyfile(self.path, f"{self.path}.0")
            os.truncate(self.path, 0)
            self._run_starts_at = 0
            for age in range(_OLD_LOGS, 0, -1):
                with suppress(FileNotFoundError):
                    Path(f"{self.path}.{age - 1}").replace(f"{self.path}.{age}")

    def _size(self) -> int:
        with suppress(FileNotFoundError):
            return self.path.stat().st_size
        return 0


class Child:
    def __init__(self, home: Home, name: str, command: Command) -> None:
        self.log = Log(home.log(name))
        self._stop_signal = command.stop_signal
        self._record = _record_of(home, name)
        user = command.user
        with self.log.path.open("ab") as log:
            self._popen = subprocess.Popen(
                command.argv,
                cwd=command.folder,
                env=command.env,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                # A session of its own keeps the terminal's Ctrl-C away, so that we choose the order of stopping.
                start_new_session=True,
                user=user.pw_uid if user else None,
                group=user.pw_gid if user else None,
                extra_groups=[] if user else None,
            )
        self.pid = self._popen.pid
        self._process = psutil.Process(self.pid)
        try:
            facts = {"home": str(home.path.resolve()), "pid": self.pid, "started": self._process.create_time()}
            self._record.write_text(json.dumps(facts | {"signal": command.stop_signal}))
        except OSError:
            self.end(kill=True)
            raise
        assert self._popen.stdin is not None
        with suppress(BrokenPipeError), self._popen.stdin as stdin:
            stdin.write(command.stdin.encode())

    @property
    def exit_code(self) -> int | None:
        return self._popen.poll()

    def how_it_ended(self) -> str:
        code = self._popen.wait()
        return f"was ended by signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exited with code {code}"

    def end(self, *, kill: bool = False) -> None:
        _end(self._process, signal.SIGKILL if kill else self._stop_signal)
        self._popen.wait()
        self._record.unlink(missing_ok=True)


@dataclass(frozen=True)
class Started:
    process: psutil.Process
    stop_signal: signal.Signals

    def end(self) -> None:
        _end(self.process, self.stop_signal)


def find_started(home: Home, name: str) -> Started | None:
    """The live process that an `up` started on this home: an orphan, if that `up` is gone."""
    with suppress(OSError, ValueError, psutil.NoSuchProcess):
        facts = json.loads(_record_of(home, name).read_text())
        process = psutil.Process(facts["pid"])
        # Process ids are reused, and a copied home holds the records of the original.
        is_ours = facts["home"] == str(home.path.resolve()) and abs(process.create_time() - facts["started"]) < 1.5
        if is_ours and is_alive(process):
            return Started(process, signal.Signals(facts["signal"]))
    return None


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        # A zombie's other threads hold its ports and files until they too are gone.
        return process.is_running() and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1)
    return False


def _record_of(home: Home, name: str) -> Path:
    return home.run / f"{name}.json"


def _end(leader: psutil.Process, first_signal: signal.Signals) -> None:
    family = [leader]
    with suppress(psutil.NoSuchProcess):
        # PostgreSQL's children leave its process group.
        family += leader.children(recursive=True)
        leader.send_signal(first_signal)
    _wait_for([leader])
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader.pid, signal.SIGKILL)
    for process in family:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    _wait_for(family)


def _wait_for(processes: Iterable[psutil.Process]) -> None:
    deadline = time.monotonic() + _GRACE_SECONDS
    while any(map(is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.02)
