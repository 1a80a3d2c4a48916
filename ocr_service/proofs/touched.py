"""Doubts for values that a seal or a pen touches."""

from collections.abc import Mapping, Sequence

from ocr_service.marks import Mark
from ocr_service.proofs.verdict import Verdict


def flag(verdicts: Mapping[str, Verdict], marks: Sequence[Mark]) -> dict[str, Verdict]:
    return dict(verdicts)
