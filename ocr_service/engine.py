"""PaddleOCR on ONNX Runtime: finds the text on a page and reads it. It knows nothing of contracts."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ocr_service import imaging, levelling, weights
from ocr_service.text import Box, Glyph, Span

LEGIBLE = 0.85  # mean score of the largest boxes; a page that is the wrong way up stays well below
SAMPLE = 5


@dataclass(frozen=True)
class Page:
    image: Image.Image  # upright and grey, with red ink hidden
    turn: int  # degrees anticlockwise from the page in the file
    quads: dict[Box, imaging.Quad]


class Engine:
    """Not for use from two threads."""

    def __init__(self, root: Path) -> None:
        os.environ.update(ORT_DISABLE_TELEMETRY="1", PADDLE_PDX_DISABLE_MODEL_SOURCE_CHECK="True")
        import paddleocr  # reads those variables as it is imported

        self._orientation = _load(paddleocr.DocImgOrientationClassification, root, weights.ORIENTATION, topk=4)
        self._detector = _load(
            paddleocr.TextDetection,
            root,
            weights.DETECTION,
            limit_type="max",
            limit_side_len=1280,
            thresh=0.2,
            box_thresh=0.45,
            unclip_ratio=1.4,
        )
        self.first = Recogniser(_load(paddleocr.TextRecognition, root, weights.FIRST_READER))
        self.second = Recogniser(_load(paddleocr.TextRecognition, root, weights.SECOND_READER))

    def find_text(self, image: Image.Image, number: int) -> Page:
        """Try the likeliest way up first, and the others only if the text does not read."""
        plain = imaging.without_red_ink(image)
        tried = []
        for turn in self._orientation.predict(_pixels(plain))[0]["label_names"]:
            page = self._detect(plain, number, int(turn))
            legibility = self._legibility(page)
            if legibility >= LEGIBLE or not page.quads:
                return page
            tried.append((legibility, page))
        return max(tried, key=lambda attempt: attempt[0])[1]

    def _detect(self, image: Image.Image, number: int, turn: int) -> Page:
        upright = image.rotate(turn, expand=True)
        quads = [np.asarray(quad, dtype=np.float64) for quad in self._detector.predict(_pixels(upright))[0]["dt_polys"]]
        return Page(upright, turn, dict(zip(levelling.place(quads, number, upright.size, turn), quads, strict=True)))

    def _legibility(self, page: Page) -> float:
        largest = sorted(page.quads, key=lambda box: max(box.right - box.left, box.height))[-SAMPLE:]
        if sum(box.height > box.right - box.left for box in largest) * 2 >= len(largest):
            return 0.0
        scores = [glyph.score for box in largest for glyph in self.first.read(page, box).glyphs]
        return float(np.mean(scores or [0.0]))


class Recogniser:
    def __init__(self, model: Any) -> None:
        self._model = model
        self._alphabet: Sequence[str] = model.paddlex_predictor.post_op.character
        model.paddlex_predictor.post_op = self._decode

    def read(self, page: Page, box: Box) -> Span:
        characters = self._model.predict(_pixels(imaging.cut_out(page.image, page.quads[box])))[0]["rec_text"]
        width = box.right - box.left
        return Span(tuple(Glyph(char, score, box.left + along * width, box) for char, score, along in characters))

    def _decode(
        self, outputs: Sequence[NDArray[np.float32]], *, wh_ratio_list: list[float], max_wh_ratio: float, **_: object
    ) -> tuple[list[list[tuple[str, float, float]]], list[float]]:
        """Stands in for PaddleX's CTC decoder, which keeps only a line's mean score and so hides one bad character."""
        steps = outputs[0][0]
        unpadded = len(steps) * wh_ratio_list[0] / max_wh_ratio
        best = steps.argmax(axis=1)
        runs = np.split(np.arange(len(best)), np.flatnonzero(np.diff(best)) + 1)
        characters = [
            (self._alphabet[index], float(steps[run, index].max()), float(run.mean() + 0.5) / unpadded)
            for run in runs
            if (index := best[run[0]]) and not self._alphabet[index].isspace()
        ]
        return [characters], [0.0]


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


def _pixels(image: Image.Image) -> NDArray[np.uint8]:
    return np.array(image.convert("RGB"))
