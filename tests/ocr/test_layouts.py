"""Real OCR on contracts in many layouts."""

from unicodedata import normalize

import pytest

from ocr_service.reader import read_contract
from tests.support import layouts


def flattened(contract):
    cells = {f"items[{at}].{name}": cell for at, row in enumerate(contract["items"]) for name, cell in row.items()}
    fields = contract | cells | {"items": len(contract["items"])}
    return {field: normalize("NFKC", str(value)).removesuffix(".00") for field, value in fields.items()}


@pytest.mark.slow
@pytest.mark.parametrize("name", layouts.LAYOUTS)
async def test_a_layout_is_read_rightly_with_no_needless_review(name, chromium, test_weights):
    layout = layouts.LAYOUTS[name]
    reading = read_contract(test_weights, "scan.pdf", await layouts.scan(chromium, layout), layouts.FORMATS)
    review = {doubt.field: doubt.reason for doubt in reading.needs_review}
    assert sorted(review) == sorted(layout.get("review", [])), review
    found, expected = flattened(reading.model_dump()), flattened(layouts.stated(layout))
    assert {field: found.get(field) for field in expected} == expected
