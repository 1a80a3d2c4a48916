"""The timed runs. Each loads its models and reads one file before the clock starts."""

import os
import resource
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from benchmarks.ocr.contracts import NUMBER_FORMATS
from ocr_service import weights
from ocr_service.process import Readers
from ocr_service.reading import Reading

STOCK_DETECTION = "PP-OCRv6_small_det"

Reader = Callable[[Path, Path], Any]


@dataclass(frozen=True)
class Timed:
    result: Any
    cpu_seconds: float
    peak_mb: float  # of its process, so far


def ours(root: Path, file: Path) -> Reading:
    from ocr_service.reader import read_contract

    return read_contract(root, file.name, file.read_bytes(), NUMBER_FORMATS)


def stock(root: Path, file: Path) -> list[list[str]]:
    return [page["rec_texts"] for page in _stock_pipeline(root).predict(str(file))]


class Process:
    """A process of its own, never recycled, so that its CPU time and memory are one reader's alone."""

    def __init__(self, reader: Reader, root: Path, warm_up: Path) -> None:
        self._pool = ProcessPoolExecutor(1, get_context("spawn"))
        self._read = partial(_timed, reader, root)
        self.read(warm_up)

    def read(self, file: Path) -> Timed:
        return self._pool.submit(self._read, file).result()

    def close(self) -> None:
        self._pool.shutdown()


def our_wall_seconds(root: Path, files: Sequence[Path], cores: int) -> float:
    """Through the pool that the service and the command use."""
    with closing(Readers(cores)) as readers, ThreadPoolExecutor(cores) as callers:

        def read(file: Path) -> Reading:
            return readers.read(root, file.name, file.read_bytes(), NUMBER_FORMATS)

        list(callers.map(read, [files[0]] * cores))
        return _wall_seconds(lambda: list(callers.map(read, files)))


def stock_wall_seconds(root: Path, files: Sequence[Path], cores: int) -> float:
    """A process for each core, like ours."""
    with ProcessPoolExecutor(cores, get_context("spawn")) as pool:
        list(pool.map(partial(stock, root), [files[0]] * cores))
        return _wall_seconds(lambda: list(pool.map(partial(stock, root), files)))


def _wall_seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _timed(reader: Reader, root: Path, file: Path) -> Timed:
    started = time.process_time()
    result = reader(root, file)
    return Timed(result, time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


@cache
def _stock_pipeline(root: Path) -> Any:
    """PaddleOCR's defaults, less two steps whose models cannot be had offline. That only makes it faster."""
    os.environ.update(ORT_DISABLE_TELEMETRY="1", PADDLE_PDX_DISABLE_MODEL_SOURCE_CHECK="True")
    import cv2
    import paddleocr

    cv2.setNumThreads(1)
    models = {
        "doc_orientation_classify": weights.ORIENTATION,
        "text_detection": STOCK_DETECTION,
        "text_recognition": weights.SECOND_READER,
    }
    return paddleocr.PaddleOCR(
        **{f"{step}_model_name": model for step, model in models.items()},
        **{f"{step}_model_dir": str(weights.model_folder(root, model)) for step, model in models.items()},
        use_doc_orientation_classify=True,
        use_doc_unwarping=False,
        use_textline_orientation=False,
        device="cpu",
        engine="onnxruntime",
        engine_config={"intra_op_num_threads": 1, "inter_op_num_threads": 1},
    )
