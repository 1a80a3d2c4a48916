"""Finds a contract's fields by their labels. It judges nothing: `proofs` does that."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from ocr_service import values, vocabulary
from ocr_service.layout import Line, flow_of, lines_of, overlap
from ocr_service.table import Table, find_table
from ocr_service.text import Box, Span
from ocr_service.vocabulary import LABEL, phrase

_VALUE = re.compile(r"[^。\t\n]*[^。\t\n,;._(]")
_METHODS = re.compile(rf"{phrase('settlement_method')}(?:(?:或者?|[及和/、+]){phrase('settlement_method')})*")
_VALIDITY = re.compile(
    rf"{phrase('validity')}[^。\d\n]{{0,12}}?"
    rf"(?:(?P<start>{values.DATE})起?,?\t?(?:至|到|[-~—–一]+)|至):?\t?(?P<end>{values.DATE})(?!\d)"
)
_MONEY = r"(?P<value>\d[\d,.]*\d|\d)(?![\d%])"


@dataclass
class Draft:
    """What one reading found. A field lists every place that states it, in reading order."""

    table: Table
    found: defaultdict[str, list[Span]] = field(default_factory=lambda: defaultdict(list))
    unfinished: set[Box] = field(default_factory=set)  # values here may go on in a line that was not joined to them

    def first(self, name: str) -> Span:
        return next(iter(self.found[name]), Span())


def find_fields(runs: Iterable[Span]) -> Draft:
    lines = lines_of(runs)
    flow = flow_of(lines)
    draft = Draft(find_table(lines))
    signed = []
    for name, label, value in _labelled(flow):
        if name in ("supplier_name", "party") and re.search(phrase("signature"), label.text):
            signed += [value] if name == "supplier_name" else []
            continue
        draft.found[name].append(value)
        if _may_go_on(label, value, lines):
            draft.unfinished.update(value.boxes)
    # The name by the signature lies under a seal, so it counts only when there is no other.
    draft.found["supplier_name"] = _organisations(draft.found["supplier_name"]) or _organisations(signed)
    draft.found["party"] = _organisations(draft.found["party"])
    _sort_out_payment(draft, flow)
    for match in _VALIDITY.finditer(flow.text):
        draft.found["start"] += [flow.group(match, "start")] if match["start"] else []
        draft.found["end"].append(flow.group(match, "end"))
    _find_totals(draft, flow)
    draft.found["page_count"] = list(vocabulary.values("page_count", Span.join(r for li in lines for r in li.runs)))
    return draft


def _labelled(flow: Span) -> Iterator[tuple[str, Span, Span]]:
    labels = list(LABEL.finditer(flow.text))
    ends = [label.start() for label in labels[1:]] + [len(flow)]
    for label, end in zip(labels, ends, strict=False):
        if label.lastgroup != "other" and (value := _VALUE.match(flow.text, label.end(), end)):
            yield str(label.lastgroup), flow.group(label), flow.group(value)


def _may_go_on(label: Span, value: Span, lines: Sequence[Line]) -> bool:
    """Whether text with no label of its own lies just above or below the value, as in a cell that wraps."""
    box, label_x = value.boxes[-1], label.glyphs[0].x
    for line in lines:
        near = line.page == box.page and 0.4 * box.height < abs(line.y - box.y) < 1.3 * box.height
        if near and not any(run.box.left < label_x + box.height and run.box.right > label_x for run in line.runs):
            loose = (run for run in line.runs if ":" not in run.text and run.box.left > label_x)
            if any(overlap(run.box, box) > box.height / 2 and run.box not in value.boxes for run in loose):
                return True
    return False


def _organisations(candidates: Iterable[Span]) -> list[Span]:
    name = re.compile(rf"[^,;:]{{2,}}{phrase('organisation')}")
    return [span.group(match) for span in candidates if (match := name.match(span.text))]


def _sort_out_payment(draft: Draft, flow: Span) -> None:
    """Under 结算方式 contracts put how they pay, when they pay, or both."""
    how, when = draft.found["settlement_text"], draft.found["payment_term_text"]
    when += draft.found.pop("payment_term", [])
    for value in draft.found.pop("settlement", []):
        split = re.fullmatch(rf"(?P<how>{_METHODS.pattern})[,;](?P<when>.+)", value.text) or re.fullmatch(
            rf"(?P<when>.+)[,;](?P<how>{_METHODS.pattern})", value.text
        )
        if split and re.search(phrase("payment_time"), split["when"]):
            how.append(value.group(split, "how"))
            when.append(value.group(split, "when"))
            continue
        says_when = re.search(phrase("payment_time"), value.text)
        if says_when and not when:
            when.append(value)
        if not says_when or _METHODS.search(value.text):
            how.append(value)
    if not how:
        how += vocabulary.values("settlement_sentence", flow)


def _find_totals(draft: Draft, flow: Span) -> None:
    for match in re.finditer(rf"(?<!本页){phrase('total')}[^。\n]*", flow.text):
        line = flow.group(match)
        # Unmarked, the total is the last figure: a total of quantities may stand before it.
        marked = re.search(rf"(?:小写\)?:?|¥)[\t¥]*{_MONEY}", line.text)
        if figure := marked or re.search(rf"(?<![\d,.]){_MONEY}(?=元|[^\d]*$)", line.text):
            draft.found["total_amount"].append(line.group(figure, "value"))
        draft.found["capitals"] += [line.group(words) for words in re.finditer(values.CAPITALS, line.text)]
