"""Reads the page numbers that a contract prints, to put its pages in order and notice one that is missing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ocr_service import vocabulary
from ocr_service.layout import Line, pages_of
from ocr_service.text import Span


@dataclass(frozen=True)
class Paging:
    lines: list[Line]  # in the printed order, without the page numbers
    counts: list[Span]  # the contract has at least this many pages
    missing: list[int]


def read_paging(lines: Sequence[Line]) -> Paging:
    pages = pages_of(lines)
    footers = [_footer(page) for page in pages]
    bare = len(pages) > 1 and all(re.fullmatch(r"\d\d?", page[-1].span.text) for page in pages)
    if bare:
        footers = [(page[-1], page[-1].span) for page in pages]
    numbers = [int(footer[1].text) for footer in footers if footer]
    counts = list(vocabulary.values("page_count", Span.join(run for line in lines for run in line.runs)))
    for line, number in filter(None, footers):
        fraction = re.search(rf"{number.text}(?:/|of)(\d\d?)$", line.span.text)
        counts.append(line.span.group(fraction, 1) if fraction else number)
    all_numbered = len(numbers) == len(pages)
    if all_numbered and len(set(numbers)) == len(numbers):  # an appendix may start again from 1
        pages = [page for _, page in sorted(zip(numbers, pages, strict=True), key=lambda each: each[0])]
    last = min(max((int(count.text) for count in counts), default=0), 99)
    missing = [number for number in range(1, last + 1) if number not in numbers] if all_numbered else []
    alone = [line for line, _ in filter(None, footers) if not re.search(r":(?!\d+/)", line.span.text)]
    return Paging([line for page in pages for line in page if not any(line is each for each in alone)], counts, missing)


def _footer(page: Sequence[Line]) -> tuple[Line, Span] | None:
    for line in (*page[:-3:-1], *page[:2]):
        for cell in line.cells if len(line.cells) <= 3 else ():
            if number := next(vocabulary.values("page_number", cell), None):
                return line, number
    return None
