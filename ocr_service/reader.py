"""Reads one contract: pages, text, fields, a second reading where it is needed, and proofs."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from ocr_service import pages, proofs
from ocr_service.engine import Engine, Page
from ocr_service.fields import find_fields
from ocr_service.marks import find_marks
from ocr_service.reading import Reading
from ocr_service.text import Box, Span

_engine = lru_cache(maxsize=1)(Engine)


def read_contract(weights: Path, name: str, content: bytes, number_formats: Sequence[str]) -> Reading:
    scanned: list[Page] = []
    runs: dict[Box, Span] = {}
    marks = []
    for number, image in enumerate(pages.decode(content), 1):
        engine = _engine(weights)  # loaded after a page is decoded, so that a bad file is refused at once
        page = engine.find_text(image, number)
        text = {box: engine.first.read(page, box) for box in page.quads}
        marks += find_marks(image.rotate(page.turn, expand=True), page.quads, text)
        scanned.append(page)
        runs |= text
    first = second = find_fields(runs.values())
    reread: set[Box] = set()
    # Reading a box again can bring a further field to light, and that one needs its second reading too.
    while wanted := proofs.worth_rereading(second) - reread:
        runs |= {box: engine.second.read(scanned[box.page - 1], box) for box in wanted}
        reread |= wanted
        second = find_fields(runs.values())
    return proofs.prove(first, second, name=name, pages=len(scanned), number_formats=number_formats, marks=marks)
