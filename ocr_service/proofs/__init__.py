"""Decides which values are proved. A high score proves nothing: most wrong digits have one.

Each proof takes two drafts of one contract: `first` from the fast model, and `second`, in which the values that
`worth_rereading` names were read again by the larger one.
"""

from collections.abc import Collection, Sequence

from ocr_service.fields import Draft
from ocr_service.marks import Mark
from ocr_service.proofs import blur, goods, terms, touched
from ocr_service.proofs.blur import blurred_pages as blurred_pages
from ocr_service.reading import Doubt, Evidence, Item, Period, Reading
from ocr_service.text import Span


def worth_rereading(draft: Draft, name: str) -> list[Span]:
    """The values that neither arithmetic nor the file's name has proved."""
    named = terms.FileName.parse(name)
    in_name = {"supplier_name": named.supplier, "planner_name": named.planner}
    proved = {field for field, value in in_name.items() if all(span.text == value for span in draft.found[field])}
    if draft.found["supplier_name"] and "supplier_name" in proved:
        proved.add("party")
    if goods.total_is_proved(draft):
        proved |= {"total_amount", "capitals"}
    spans = [span for field, candidates in draft.found.items() if field not in proved for span in candidates]
    return spans + goods.unproved_cells(draft)


def prove(
    first: Draft,
    second: Draft,
    *,
    name: str,
    pages: int,
    number_formats: Sequence[str],
    marks: Sequence[Mark] = (),
    blurred: Collection[int] = (),
) -> Reading:
    named = terms.FileName.parse(name)
    start, end, validity = terms.validity(first, second)
    rows, table, total = goods.prove(first, second, pages)
    single = {
        "supplier_name": terms.supplier(first, second, named),
        "planner_name": terms.planner(first, second, named),
        "contract_no": terms.contract_number(first, second, number_formats),
        "settlement_text": terms.wording(first, second, "settlement_text"),
        "payment_term_text": terms.wording(first, second, "payment_term_text"),
        "total_amount": total,
    }
    cells = {f"items[{index}].{column}": cell for index, row in enumerate(rows) for column, cell in row.items()}
    verdicts = touched.flag(single | {"contract_validity": validity, "items": table} | cells, marks)
    verdicts = blur.flag(verdicts, blurred)
    return Reading.model_validate(
        {field: verdict.value for field, verdict in single.items()}
        | {
            "file": name,
            "contract_validity": Period(start=start, end=end),
            "items": [Item(**{column: cell.value for column, cell in row.items()}) for row in rows],
            "field_confidence": {field: round(verdict.span.score, 3) for field, verdict in verdicts.items()},
            "evidence": {field: _evidence(verdict.span) for field, verdict in verdicts.items() if verdict.span},
            "needs_review": [Doubt(field=field, reason=v.doubt) for field, v in verdicts.items() if v.doubt],
        }
    )


def _evidence(span: Span) -> Evidence:
    page = span.box.page
    lefts, tops, rights, bottoms = zip(*(box.in_file for box in span.boxes if box.page == page), strict=True)
    left, top, right, bottom = (round(edge, 4) for edge in (min(lefts), min(tops), max(rights), max(bottoms)))
    return Evidence(page=page, box=(left, top, right, bottom))
