"""Keeps each engine in a child process: its memory grows, it can crash, and nothing it prints may reach a log."""

import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from multiprocessing import Pipe
from pathlib import Path

from ocr_service.errors import EngineFailed, UnreadableFile
from ocr_service.reading import Reading

FILES_PER_PROCESS = 50
SECONDS_PER_FILE = 600


class Readers:
    """Reads up to `count` files at once, for any number of threads. A process starts when a file finds none free."""

    def __init__(self, count: int, files_per_process: int = FILES_PER_PROCESS) -> None:
        self._files_per_process = files_per_process
        self._turns = threading.Semaphore(count)
        self._lock = threading.Lock()
        self._idle: list[_Child] = []
        self._busy: set[_Child] = set()
        self._closed = False

    def read(self, weights: Path, name: str, content: bytes, number_formats: Sequence[str]) -> Reading:
        with self._turns:
            child = self._take()
            answer = None
            try:
                answer = child.ask((weights, name, content, list(number_formats)))
            finally:
                sound = isinstance(answer, Reading | UnreadableFile)
                self._give_back(child, keep=sound and child.files < self._files_per_process)
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        """Reads that are under way fail, and so do later ones."""
        with self._lock:
            self._closed = True
            for child in self._busy:
                child.process.kill()
            while self._idle:
                self._idle.pop().end()

    def _take(self) -> "_Child":
        with self._lock:
            if self._closed:
                raise EngineFailed("it is shutting down")
            while self._idle and self._idle[-1].process.poll() is not None:
                self._idle.pop().end()
            child = self._idle.pop() if self._idle else _Child()
            self._busy.add(child)
            return child

    def _give_back(self, child: "_Child", *, keep: bool) -> None:
        with self._lock:
            self._busy.remove(child)
            if keep and not self._closed:
                self._idle.append(child)
                return
        child.end()


class _Child:
    def __init__(self) -> None:
        self.files = 0
        self._connection, theirs = Pipe()
        try:
            with theirs:
                self.process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "ocr_service.child", str(theirs.fileno())],
                    pass_fds=[theirs.fileno()],
                    stdin=subprocess.PIPE,  # closes when this process ends, however it ends
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                )
        except OSError as error:
            raise EngineFailed(f"its process cannot start: {error.strerror}") from error

    def ask(self, request: tuple[Path, str, bytes, list[str]]) -> Reading | Exception:
        self.files += 1
        deadline = time.monotonic() + SECONDS_PER_FILE
        # A stuck child blocks sending as well as receiving. Killing it ends either.
        watchdog = threading.Timer(SECONDS_PER_FILE, self.process.kill)
        watchdog.daemon = True
        watchdog.start()
        try:
            self._connection.send(request)
            answer: Reading | Exception = self._connection.recv()
        except (EOFError, OSError):
            if time.monotonic() >= deadline:
                return EngineFailed(f"no answer in {SECONDS_PER_FILE} s")
            return EngineFailed(f"its process ended with status {self.process.wait()}")
        finally:
            watchdog.cancel()
        return answer

    def end(self) -> None:
        with self._connection, self.process:
            self.process.kill()
