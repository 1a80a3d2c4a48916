"""Downloads one file in a way that survives interruption. Only a whole, checked file gets its final name."""

import hashlib
import os
import re
import time
from collections.abc import Callable
from pathlib import Path

import httpx

STALL_SECONDS = 30
PAUSE_SECONDS = 1
FRUITLESS_TRIES = 3


class WrongContent(Exception):
    pass


class Download:
    """Keeps what has come in NAME.part, and which version of the file that is in NAME.version."""

    def __init__(self, url: str, file: Path, progress: Callable[[int, int | None], None]) -> None:
        self._url = url
        self._file = file
        self._progress = progress
        self._part = file.with_name(f"{file.name}.part")
        self._version = file.with_name(f"{file.name}.version")

    def run(self, check: Callable[[bytes], None]) -> None:
        """Goes on for as long as each try gets further. `check` raises `WrongContent`."""
        furthest, fruitless = self._held(), 0
        while True:
            try:
                response = self._receive()
                content = self._part.read_bytes()
                _check_hash(response, content)
                check(content)
                break
            except (httpx.TransportError, WrongContent) as error:
                if isinstance(error, WrongContent):
                    self._discard()
                fruitless = 0 if self._held() > furthest else fruitless + 1
                furthest = max(furthest, self._held())
                if fruitless == FRUITLESS_TRIES:
                    raise
                time.sleep(PAUSE_SECONDS)
        self._part.replace(self._file)
        self._discard()

    def _receive(self) -> httpx.Response:
        version = self._version.read_text("utf-8", "replace") if self._version.exists() else ""
        start = self._held() if version and version.isascii() and version.isprintable() else 0
        headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-", "If-Range": version} if start else {})
        with httpx.stream("GET", self._url, headers=headers, follow_redirects=True, timeout=STALL_SECONDS) as response:
            if response.status_code == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:
                raise WrongContent("does not continue what came before")
            if response.raise_for_status().status_code == httpx.codes.PARTIAL_CONTENT:
                size: int | None = _size_if_continued(response, start, version)
            else:
                start, size = 0, _size_of_whole(response)
                self._discard()
                self._version.write_text(_version_of(response), "utf-8")
            with self._part.open("ab") as part:
                self._progress(start, size)
                for chunk in response.iter_bytes():
                    part.write(chunk)
                    part.flush()
                    self._progress(start + response.num_bytes_downloaded, size)
                os.fsync(part.fileno())
        if size is not None and start + response.num_bytes_downloaded < size:
            raise httpx.ReadError("only a part was sent")
        return response

    def _held(self) -> int:
        return self._part.stat().st_size if self._part.exists() else 0

    def _discard(self) -> None:
        self._part.unlink(missing_ok=True)
        self._version.unlink(missing_ok=True)


def _version_of(response: httpx.Response) -> str:
    """Empty if the bytes cannot be told from those of another version, and so must not be continued."""
    version: str = response.headers.get("etag") or response.headers.get("last-modified", "")
    return "" if version.startswith("W/") or "content-encoding" in response.headers else version


def _size_if_continued(response: httpx.Response, start: int, version: str) -> int:
    """Some caches obey Range and ignore If-Range."""
    span = re.fullmatch(rf"bytes {start}-\d+/(\d+)", response.headers.get("content-range", ""))
    if not span or _version_of(response) != version:
        raise WrongContent("does not continue what came before")
    return int(span[1])


def _size_of_whole(response: httpx.Response) -> int | None:
    if "content-length" in response.headers:
        return int(response.headers["content-length"])
    if "transfer-encoding" not in response.headers and not _stated_hash(response):
        raise WrongContent("has no length and no hash, so it cannot be told from one cut short")
    return None


def _stated_hash(response: httpx.Response) -> str | None:
    """Hugging Face states it on its redirect, ModelScope on the file. A plain ETag may be any string."""
    for step in (*response.history, response):
        stated: str = step.headers.get("x-linked-etag", "").strip('"').lower()
        # Hugging Face, which also names the commit, gives a small file's Git id.
        if re.fullmatch(r"[0-9a-f]{64}|[0-9a-f]{40}" if "x-repo-commit" in step.headers else r"[0-9a-f]{64}", stated):
            return stated
    return None


def _check_hash(response: httpx.Response, content: bytes) -> None:
    blob = b"blob %d\0%b" % (len(content), content)
    hashes = (hashlib.sha256(content), hashlib.sha256(blob), hashlib.sha1(blob, usedforsecurity=False))
    if _stated_hash(response) not in (None, *(each.hexdigest() for each in hashes)):
        raise WrongContent("does not have the hash that was stated")
