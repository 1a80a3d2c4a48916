"""Downloads the official weights from a model hub."""

import contextlib
import fcntl
import os
import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import httpx

from ocr_service import weights
from ocr_service.download import Download, WrongContent

ANSWER_SECONDS = 5

Progress = Callable[[str, int, int | None], None]


class DownloadFailed(Exception):
    pass


def download(hubs: Sequence[str], root: Path, progress: Progress, on_wait: Callable[[], None]) -> None:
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
            if not problem:
                with _sole_writer(root, on_wait):
                    problem = _download_from(hub, root, progress)
            if not problem:
                return
            problems[hub] = problem
    raise DownloadFailed("; ".join(f"{httpx.URL(hub).host}: {problem}" for hub, problem in problems.items()))


def _url(hub: str, file: Path) -> str:
    return hub.replace("{repo}", f"PaddlePaddle/{file.parent.name}").replace("{file}", file.name)


def _probe(hub: str, root: Path) -> str | None:
    url = _url(hub, weights.model_folder(root, weights.DETECTION) / weights.DESCRIPTION)
    try:
        httpx.get(url, follow_redirects=True, timeout=ANSWER_SECONDS).raise_for_status()
    except httpx.HTTPError as error:
        return _describe(error)
    return None


@contextlib.contextmanager
def _sole_writer(root: Path, on_wait: Callable[[], None]) -> Iterator[None]:
    try:
        root.mkdir(parents=True, exist_ok=True)
        with (root / ".lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                on_wait()
                fcntl.flock(lock, fcntl.LOCK_EX)
            yield
    except OSError as error:
        raise DownloadFailed(f"cannot write to {root}: {error.strerror}") from error


def _download_from(hub: str, root: Path, progress: Progress) -> str | None:
    for file in weights.missing(root):
        label = f"{file.parent.name}/{file.name}"
        file.parent.mkdir(exist_ok=True)
        check = _check_network if file.name == weights.NETWORK else _check_description
        try:
            Download(_url(hub, file), file, partial(progress, label)).run(check)
        except WrongContent as fault:
            return f"what it sent for {label} {fault}"
        except httpx.HTTPError as error:
            return _describe(error)
    return None


def _check_description(content: bytes) -> None:
    """An office proxy may answer 200 with its sign-in page."""
    if b"PostProcess:" not in content:
        raise WrongContent("is not a model file")


def _check_network(content: bytes) -> None:
    """A mirror may hold a copy that was cut short, and state no hash."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime  # reads that variable as it is imported

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # its errors share no narrower base
        raise WrongContent("is not a model file") from error


def _describe(error: httpx.HTTPError) -> str:
    if isinstance(error, httpx.HTTPStatusError):
        return f"answered {error.response.status_code}"
    return "no answer" if isinstance(error, httpx.TimeoutException) else f"connection failed ({error})"
