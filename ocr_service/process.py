"""Keeps the engine in a child process: its memory grows, it can crash, and nothing it prints may reach a log."""

import subprocess
import sys
from collections.abc import Sequence
from multiprocessing import Pipe
from pathlib import Path

from ocr_service.errors import EngineFailed, UnreadableFile
from ocr_service.reading import Reading

FILES_PER_PROCESS = 50
SECONDS_PER_FILE = 600


class _Child:
    def __init__(self) -> None:
        self.connection, theirs = Pipe()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "ocr_service.child", str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.PIPE,  # closes when this process ends, however it ends
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
        self.files = 0


class ReaderProcess:
    """Reads one file at a time. The child starts with the first."""

    def __init__(self, files_per_process: int = FILES_PER_PROCESS) -> None:
        self._files_per_process = files_per_process
        self._child: _Child | None = None

    def read(self, weights: Path, name: str, content: bytes, number_formats: Sequence[str]) -> Reading:
        if self._child and self._child.process.poll() is not None:
            self.close()
        child = self._child = self._child or _Child()
        answer: Reading | Exception
        try:
            child.connection.send((weights, name, content, list(number_formats)))
            answered = child.connection.poll(SECONDS_PER_FILE)
            answer = child.connection.recv() if answered else EngineFailed(f"no answer in {SECONDS_PER_FILE} s")
        except (EOFError, OSError):
            answer = EngineFailed(f"the process ended with status {child.process.wait()}")
        child.files += 1
        if child.files >= self._files_per_process or not isinstance(answer, Reading | UnreadableFile):
            self.close()
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        """May be called during a `read`, which then fails."""
        child, self._child = self._child, None
        if child:
            with child.process:
                child.process.kill()
