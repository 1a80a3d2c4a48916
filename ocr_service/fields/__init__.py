"""Finds a contract's fields by their labels. It judges nothing: `proofs` does that."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ocr_service import values
from ocr_service.fields.labels import Entry, entries_of, may_go_on
from ocr_service.fields.paging import read_paging
from ocr_service.fields.parties import find_parties
from ocr_service.fields.payment import find_payment
from ocr_service.fields.totals import find_totals
from ocr_service.fields.validity import find_validity
from ocr_service.layout import Line, flow_of, lines_of, pages_of, with_whole_cells, without
from ocr_service.table import Table, find_table
from ocr_service.text import Box, Span
from ocr_service.vocabulary import says

# The line under a blank is read as underscores, or as a point.
_UNDERLINE = r"^_+|_{2,}|_$|(?<=[:一-鿿])(?<![一二三四五六七八九十])[._]+(?=\d|$)"


@dataclass
class Draft:
    """What one reading found. A field lists every place that states it."""

    table: Table
    found: defaultdict[str, list[Span]] = field(default_factory=lambda: defaultdict(list))
    unfinished: set[Box] = field(default_factory=set)  # values here may go on in a line that was not joined to them
    unchosen: list[Span] = field(default_factory=list)  # lists of options in which no tick was read
    missing_pages: list[int] = field(default_factory=list)  # by the numbers that the other pages print

    def first(self, name: str) -> Span:
        return next(iter(self.found[name]), Span())


def find_fields(runs: Iterable[Span]) -> Draft:
    paging = read_paging(lines_of(without(_UNDERLINE, run) for run in runs))
    table = find_table(paging.lines)
    lines = _outside(table, paging.lines)
    flow = flow_of(lines)
    entries = entries_of(lines, flow)
    payment = find_payment(entries, flow)
    draft = Draft(table, unchosen=payment.unchosen, missing_pages=paging.missing)
    draft.unfinished.update(box for entry in entries if may_go_on(entry, lines) for box in entry.value.boxes)
    found = draft.found
    found["page_count"] = paging.counts
    for name, parties in zip(("supplier_name", "party"), find_parties(entries, lines, flow), strict=True):
        found[name] = [party.name for party in parties]
        draft.unfinished.update(party.name.box for party in parties if party.cut_short)
    found["settlement_text"], found["payment_term_text"] = payment.how, payment.when
    draft.unfinished.update(term.boxes[-1] for term in payment.when if says("broken_off", term.text))
    found["total_amount"], found["capitals"] = find_totals(table, flow)
    found["contract_no"] = _stated(entries, "contract_no", r".*\d.*")
    found["planner_name"] = _stated(entries, "planner_name", r"[^\d(]{2,}")
    for name in ("start", "end"):
        found[name] = _stated(entries, name, values.DATE)
    for name, span in find_validity(flow):
        found[name].append(span)
    if found["from_signing"] and not found["start"]:
        found["signed_on"] = _stated(entries, "signed_on", values.DATE)
    return draft


def _outside(table: Table, lines: Sequence[Line]) -> list[Line]:
    pages = ([run for line in page for run in line.runs if run.box not in table.boxes] for page in pages_of(lines))
    return [line for runs in pages for line in with_whole_cells(runs)]


def _stated(entries: Sequence[Entry], name: str, shape: str) -> list[Span]:
    def under(label: str) -> list[Span]:
        spans = (entry.value for entry in entries if entry.name == label)
        return [span.group(match) for span in spans if (match := re.match(shape, span.text))]

    return under(name) or under(f"{name}_fallback")
