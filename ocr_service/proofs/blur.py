"""On a blurred page both models make the same mistakes, so that neither a score nor their agreement proves a value."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from ocr_service.proofs.verdict import Verdict
from ocr_service.text import SURE, Span

# The fast model doubts up to 4% of the characters of an office scan, and 10% or more of a harsh one.
DOUBTFUL_SHARE = 0.06
REASON = "扫描件不够清晰，这一项无法自动核实，请对照原件核对，或重新扫描。"


def blurred_pages(runs: Iterable[Span]) -> set[int]:
    doubtful: dict[int, list[bool]] = defaultdict(list)
    for run in filter(None, runs):
        doubtful[run.box.page] += [glyph.score < SURE for glyph in run.glyphs if glyph.char.isalnum()]
    return {page for page, glyphs in doubtful.items() if sum(glyphs) > DOUBTFUL_SHARE * len(glyphs)}


def flag(verdicts: Mapping[str, Verdict], blurred: Collection[int]) -> dict[str, Verdict]:
    def unproved(verdict: Verdict) -> bool:
        # What was not found at all may be on any page.
        blur = any(box.page in blurred for box in verdict.span.boxes) if verdict.span else bool(blurred)
        return blur and not (verdict.doubt or verdict.corroborated)

    return {field: replace(each, doubt=REASON) if unproved(each) else each for field, each in verdicts.items()}
