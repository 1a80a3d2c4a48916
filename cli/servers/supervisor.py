"""Keep one service running: start it, see that it is ready, and start it again when it dies."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

from cli.servers.addresses import listeners
from cli.servers.messages import StackError
from cli.servers.process import Child, Command
from cli.servers.services import Service

_READY_SECONDS = 180
_LONGEST_PAUSE_SECONDS = 30


class _Stopped(Exception):
    pass


class Supervisor:
    """Good for one start and one stop.

    Its thread alone starts and ends processes. Ctrl-C interrupts only the main thread, so it cannot lose one.
    """

    def __init__(self, service: Service, report: Callable[[str], None]) -> None:
        self._service = service
        self._report = report
        self._child: Child | None = None
        self.ready: Future[None] = Future()
        self._stopping = threading.Event()
        self._kill = False
        self._at_work = threading.Lock()

    @property
    def pid(self) -> int | None:
        child = self._child
        return child.pid if child else None

    def start(self) -> None:
        threading.Thread(target=self._supervise, name=self._service.name, daemon=True).start()

    def ask_to_stop(self, *, kill: bool = False) -> None:
        self._kill = kill
        self._stopping.set()

    def wait_until_stopped(self) -> None:
        with self._at_work:
            pass

    def _supervise(self) -> None:
        with self._at_work:
            try:
                child = self._launch()
                self.ready.set_result(None)
                self._restart_whenever_it_dies(child)
            except _Stopped:
                if not self.ready.done():
                    self.ready.set_exception(StackError(f"{self._service.title} was stopped while starting."))
            except Exception as error:
                if self.ready.done():
                    raise
                self.ready.set_exception(error)
            finally:
                self._end_child()

    def _restart_whenever_it_dies(self, child: Child) -> None:
        title, pause = self._service.title, 0.5
        while True:
            ready_at = time.monotonic()
            while child.exit_code is None:
                child.log.rotate_if_large()
                self._sleep(0.25)
            if time.monotonic() - ready_at > 2 * _LONGEST_PAUSE_SECONDS:
                pause = 0.5
            trouble = f"{title} {child.how_it_ended()}. {child.log.tail()}"
            while True:
                self._end_child()
                self._report(f"{trouble}\nStarting {title} again in {pause:g} s.")
                self._sleep(pause)
                pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
                try:
                    child = self._launch()
                    break
                except StackError as error:
                    trouble = str(error)
            self._report(f"{title} is running again.")

    def _launch(self) -> Child:
        service = self._service
        try:
            # Otherwise the readiness probe could be answered by a stranger.
            for listener in listeners(service.settings, service.name):
                listener.require_free()
            service.set_up(self._run_step)
            child = self._spawn(service.command())
            self._wait_until_ready(child)
            service.when_ready()
        except OSError as error:
            raise StackError(f"{service.title} could not be started: {error}") from error
        return child

    def _wait_until_ready(self, child: Child) -> None:
        title, deadline = self._service.title, time.monotonic() + _READY_SECONDS
        while problem := self._service.problem(child.log):
            if child.exit_code is not None:
                raise StackError(f"{title} {child.how_it_ended()} while starting. {child.log.tail()}")
            if time.monotonic() > deadline:
                raise StackError(f"{title} was not ready after {_READY_SECONDS} s: {problem}. {child.log.tail()}")
            self._sleep(0.1)

    def _run_step(self, command: Command) -> None:
        child = self._spawn(command)
        while child.exit_code is None:
            self._sleep(0.02)
        self._end_child()
        if child.exit_code:
            raise StackError(f"The set-up of {self._service.title} {child.how_it_ended()}. {child.log.tail()}")

    def _spawn(self, command: Command) -> Child:
        self._sleep(0)
        self._child = Child(self._service.home, self._service.name, command)
        return self._child

    def _end_child(self) -> None:
        if self._child:
            self._child.end(kill=self._kill)
            self._child = None

    def _sleep(self, seconds: float) -> None:
        if self._stopping.wait(seconds):
            raise _Stopped
