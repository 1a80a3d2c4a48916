"""The benchmark's marking can fail."""

from pathlib import Path

import pytest

from benchmarks.ocr.contracts import Contract, mark
from ocr_service.reading import Reading

ROW = {"name": "甲硝唑片", "quantity": "200"}
TRUTH = {
    **dict.fromkeys(("supplier_name", "planner_name", "contract_no", "settlement_text", "payment_term_text"), "同"),
    "total_amount": "7.50",
    "contract_validity": {"start": "2026-03-01", "end": "2027-02-28"},
    "items": [ROW],
}


@pytest.mark.parametrize(
    ("read", "flagged", "missed"),
    [
        ({"total_amount": "7.5"}, [], []),
        ({"contract_no": "异"}, ["planner_name"], ["contract_no"]),
        ({"contract_no": "异"}, ["contract_no"], []),
        ({"items": [ROW | {"name": "甲硝坐片"}]}, ["items"], ["items[0].name"]),
        ({"items": [ROW, ROW]}, [], ["items"]),
        ({"items": []}, ["items"], []),
    ],
)
def test_a_wrong_value_counts_unless_its_own_field_is_flagged(read, flagged, missed):
    doubts = [{"field": field, "reason": ""} for field in flagged]
    reading = Reading.model_validate({"file": "", **TRUTH, **read, "needs_review": doubts})

    marked = mark(Contract(Path(), TRUTH), reading)

    assert [value.field for value in marked if not value.right and not value.flagged] == missed
