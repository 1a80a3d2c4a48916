"""Downloads the official weights from a model hub."""

import contextlib
import os
import queue
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

import httpx

from ocr_service import weights

ANSWER_SECONDS = 5
STALL_SECONDS = 30

Progress = Callable[[str, int, int | None], None]


class DownloadFailed(Exception):
    pass


def download(hubs: Sequence[str], root: Path, progress: Progress) -> None:
    """Get the files that `root` lacks, from the hub that answers first."""
    if not weights.missing(root):
        return
    if not hubs:
        raise DownloadFailed("LIUZHUAN_OCR_HUBS is none, so no model hub was asked")
    answers: queue.Queue[tuple[str, str | None]] = queue.Queue()
    for hub in hubs:
        # A name lookup on a dead network obeys no timeout, so it is left behind in a thread.
        threading.Thread(target=lambda hub=hub: answers.put((hub, _probe(hub, root))), daemon=True).start()
    problems = dict.fromkeys(hubs, "no answer")
    with contextlib.suppress(queue.Empty):
        for _ in hubs:
            hub, problem = answers.get(timeout=ANSWER_SECONDS)
            problem = problem or _download_from(hub, root, progress)
            if not problem:
                return
            problems[hub] = problem
    raise DownloadFailed("; ".join(f"{httpx.URL(hub).host}: {problem}" for hub, problem in problems.items()))


def _url(hub: str, file: Path) -> str:
    return hub.format(repo=f"PaddlePaddle/{file.parent.name}", file=file.name)


def _probe(hub: str, root: Path) -> str | None:
    url = _url(hub, weights.model_folder(root, weights.DETECTION) / weights.DESCRIPTION)
    try:
        httpx.get(url, follow_redirects=True, timeout=ANSWER_SECONDS).raise_for_status()
    except httpx.HTTPError as error:
        return _describe(error)
    return None


def _download_from(hub: str, root: Path, progress: Progress) -> str | None:
    for file in weights.missing(root):
        partial = file.with_name(f"{file.name}.{os.getpid()}.part")
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            content = _get(_url(hub, file), f"{file.parent.name}/{file.name}", progress)
            if not _is_model_file(file, content):
                return f"what it sent for {file.parent.name}/{file.name} is not a model file"
            partial.write_bytes(content)
            partial.replace(file)
        except httpx.HTTPError as error:
            return _describe(error)
        except OSError as error:
            raise DownloadFailed(f"cannot write to {file.parent}: {error.strerror}") from error
    return None


def _get(url: str, label: str, progress: Progress) -> bytearray:
    content = bytearray()
    with httpx.stream("GET", url, follow_redirects=True, timeout=STALL_SECONDS) as response:
        size = int(response.raise_for_status().headers.get("content-length", 0)) or None
        for chunk in response.iter_bytes():
            content += chunk
            progress(label, response.num_bytes_downloaded, size)
    return content


def _is_model_file(file: Path, content: bytearray) -> bool:
    """An office proxy may answer 200 with its sign-in page. An ONNX file starts with its version field."""
    return content.startswith(b"\x08") if file.name == weights.NETWORK else b"PostProcess:" in content


def _describe(error: httpx.HTTPError) -> str:
    if isinstance(error, httpx.HTTPStatusError):
        return f"answered {error.response.status_code}"
    return "no answer" if isinstance(error, httpx.TimeoutException) else f"connection failed ({error})"
