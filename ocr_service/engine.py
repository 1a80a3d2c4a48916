"""PaddleOCR on ONNX Runtime: finds the text on a page and reads it. It knows nothing of contracts."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ocr_service import imaging, levelling, weights
from ocr_service.recogniser import Recogniser
from ocr_service.text import Box, Span

LEGIBLE = 0.85  # mean score of the largest boxes; a page that is the wrong way up stays well below
SAMPLE = 5
DETECTION_SIDE = 1280


@dataclass(frozen=True)
class Page:
    image: imaging.Grey  # upright, with red ink hidden
    turn: int  # degrees anticlockwise from the page in the file
    quads: dict[Box, imaging.Quad]


class Engine:
    """Not for use from two threads."""

    def __init__(self, root: Path) -> None:
        os.environ.update(ORT_DISABLE_TELEMETRY="1", PADDLE_PDX_DISABLE_MODEL_SOURCE_CHECK="True")
        import paddleocr  # reads those variables as it is imported

        cv2.setNumThreads(1)
        self._orientation = _load(paddleocr.DocImgOrientationClassification, root, weights.ORIENTATION, topk=4)
        self._detector = _load(
            paddleocr.TextDetection,
            root,
            weights.DETECTION,
            limit_type="max",
            limit_side_len=DETECTION_SIDE,
            thresh=0.2,
            box_thresh=0.45,
            unclip_ratio=1.4,
        )
        self.first = Recogniser(_load(paddleocr.TextRecognition, root, weights.FIRST_READER))
        self.second = Recogniser(_load(paddleocr.TextRecognition, root, weights.SECOND_READER))

    def read_page(self, image: Image.Image, number: int) -> tuple[Page, dict[Box, Span]]:
        """The first reading. It tries the likeliest way up, and the others only if the text does not read."""
        plain = imaging.without_red_ink(image)
        small = imaging.shrunk(plain, DETECTION_SIDE)
        tried = []
        for turn in self._orientation.predict(_in_colour(small))[0]["label_names"]:
            page = self._detect(plain, small, number, int(turn))
            sample = {box: self.first.read(page.image, page.quads[box], box) for box in _longest_lines(page)}
            legibility = float(np.mean([glyph.score for run in sample.values() for glyph in run.glyphs] or [0.0]))
            tried.append((legibility, page, sample))
            if legibility >= LEGIBLE or not page.quads:
                break
        _, page, sample = max(tried, key=lambda attempt: attempt[0])
        return page, {box: sample.get(box) or self.first.read(page.image, page.quads[box], box) for box in page.quads}

    def _detect(self, image: imaging.Grey, small: imaging.Grey, number: int, turn: int) -> Page:
        upright, small = (np.ascontiguousarray(np.rot90(each, turn // 90)) for each in (image, small))
        rows, columns = imaging.inked_part(small)
        size = upright.shape[1], upright.shape[0]
        corner, scale = np.array([columns.start, rows.start]), np.divide(size, small.shape[::-1])
        polygons = self._detector.predict(_in_colour(small[rows, columns]))[0]["dt_polys"]
        found = [(polygon + corner) * scale for polygon in polygons]
        quads = found if _on_its_side(found) else list(imaging.unstacked(upright, found))
        return Page(upright, turn, dict(zip(levelling.place(quads, number, size, turn), quads, strict=True)))


def _on_its_side(quads: Iterable[imaging.Quad]) -> bool:
    largest = sorted(map(imaging.size_of, quads), key=max)[-SAMPLE:]
    return sum(height > width for width, height in largest) * 2 >= len(largest)


def _longest_lines(page: Page) -> list[Box]:
    return (
        [] if _on_its_side(page.quads.values()) else sorted(page.quads, key=lambda box: box.left - box.right)[:SAMPLE]
    )


def _load(kind: Any, root: Path, name: str, **options: object) -> Any:
    # Given a local folder, PaddleOCR downloads nothing.
    folder = weights.model_folder(root, name)
    threads = {"intra_op_num_threads": 1, "inter_op_num_threads": 1}
    try:
        return kind(
            model_name=name, model_dir=str(folder), device="cpu", engine="onnxruntime", engine_config=threads, **options
        )
    except Exception as error:
        raise weights.damaged(folder) from error


def _in_colour(page: imaging.Grey) -> NDArray[np.uint8]:
    return np.asarray(cv2.cvtColor(page, cv2.COLOR_GRAY2BGR))
