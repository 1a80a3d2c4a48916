"""Finds the dates between which a contract is valid, and tells them from a drug's or a licence's 有效期."""

import re
from collections.abc import Iterator

from ocr_service.layout import without
from ocr_service.text import Span
from ocr_service.values import DATE
from ocr_service.vocabulary import phrase

_UNTIL = r"(?:截?[至止]于?|到|[-~—–一]+)"
_RANGE = re.compile(rf"(?P<start>{DATE})(?:起|开始)?(?:生效|执行)?,?(?:有效期限?)?{_UNTIL}:?(?P<end>{DATE})")
_END = re.compile(rf"(?:[至到]|截止):?(?P<end>{DATE})")
_START = re.compile(rf"[自从于](?P<start>{DATE})(?:起|开始|生效)")
_DURATION = re.compile(r"(?<![\d〇零O二])(?:\d{1,2}|[一二两三四五六七八九十壹贰叁]{1,2})\)?(?:周?年|个月)(?!\d)")
_LEAD = 24  # the most characters between a validity phrase and its first date


def find_validity(flow: Span) -> Iterator[tuple[str, Span]]:
    """Each `start` and `end`; failing those a `duration`, and `from_signing` for words like 签订之日."""
    flow = without(r"(?<=[\d年月至到自从:])\t|\t(?=[\d年月日至到起止])", flow)
    for label in re.finditer(rf"{phrase('validity')}(?=\t?(?P<clause>[^。\t\n]*))", flow.text):
        if _is_of_something_else(re.split("[。;\t\n]", flow.text[max(label.start() - 40, 0) : label.end()])[-1]):
            continue
        clause = flow.group(label, "clause")
        clause = clause[: len(re.split(r";|交货|付款|送货|质保", clause.text)[0])]
        whole = _RANGE.search(clause.text)
        for match in [whole] if whole else [_START.search(clause.text), _END.search(clause.text)]:
            if match and match.start() <= _LEAD:
                yield from ((name, clause.group(match, name)) for name in match.groupdict())
        if not whole and (duration := _DURATION.search(re.sub(DATE, lambda day: " " * len(day[0]), clause.text))):
            yield "duration", clause.group(duration)
        if not whole and (signing := re.search(phrase("signing"), clause.text)):
            yield "from_signing", clause.group(signing)


def _is_of_something_else(lead: str) -> bool:
    return re.search(rf"{phrase('perishable')}(?!.*{phrase('contract')})", lead) is not None
