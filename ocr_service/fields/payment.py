"""Finds how a contract is paid and when. Under 结算方式 contracts put either or both, or say it in a sentence."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ocr_service.fields.labels import Entry
from ocr_service.layout import CLAUSE_NUMBER, without
from ocr_service.text import Span
from ocr_service.vocabulary import phrase, says

_METHOD = phrase("settlement_method")
_METHODS = rf"{_METHOD}(?:(?:或者?|[及和/、+]){_METHOD})*"
_BY_METHOD = re.compile(
    rf"(?:以|采用|采取|通过|使用)(?P<how>[^,。;\t\n]{{0,8}}?{_METHODS})的?(?:方式|形式)?(?:[向给]\w{{2,3}}?)?"
    r"(?:进行|一次性)?(?:结算|支付|付)"
)
_BOX = rf"(?:{phrase('unticked')}?{phrase('ticked')}|(?<![进出港接窗]){phrase('unticked')})"


@dataclass
class Payment:
    how: list[Span] = field(default_factory=list)
    when: list[Span] = field(default_factory=list)
    unchosen: list[Span] = field(default_factory=list)  # lists of options in which no tick was read


def find_payment(entries: Sequence[Entry], flow: Span) -> Payment:
    payment = Payment()
    stated = [entry for entry in entries if entry.name in ("settlement", "payment_term") and not _defers(entry.value)]
    labelled = [(entry.name, _chosen(entry.value, payment)) for entry in stated]
    mixed: list[Span] = []
    for name, value in labelled:
        if both := _how_and_when(value):
            payment.how.append(both[0])
            payment.when.append(both[1])
        elif name == "payment_term":
            payment.when.append(value)
        elif says("payment_time", value.text):
            mixed.append(value)
        else:
            in_a_sentence = _BY_METHOD.search(value.text) and _sole_method(value)
            payment.how.append(in_a_sentence or value)
    payment.when += [value for value in mixed if _adds_to(payment.when, value)]
    payment.how += filter(None, map(_sole_method, mixed))
    payment.how += [value for value in mixed if says("settlement_method", value.text) and not _sole_method(value)]
    for sentence in _sentences(flow):
        if not any(_share_text(sentence, value) for _, value in labelled) and _adds_to(payment.when, sentence):
            payment.when.append(sentence)
    payment.how = payment.how or list(_methods_in_sentences(flow)) or [*filter(None, map(_sole_method, payment.when))]
    payment.how = payment.how or mixed
    return payment


def _defers(value: Span) -> bool:
    concrete = says("settlement_method", value.text) or says("payment_time", value.text)
    return says("deferred", value.text) and not concrete


def _chosen(value: Span, payment: Payment) -> Span:
    """The option that is ticked. The models often drop a ☑, and may drop every box."""
    boxes = list(re.finditer(_BOX, value.text))
    if not boxes:
        filled_in = re.sub(r"(?<![天日月])\t(?=\d)|(?<=\d)\t", "", value.text)
        parts = [part for part in filled_in.split("\t") if says("payment_time", part)]
        side_by_side = re.search(rf"(?:电汇|现金|支票|汇票|转账)\t?(?!支票){_METHOD}", value.text) or len(parts) > 1
        listed = len(re.findall(rf"(?:[A-Da-d1-4][.、)]|[①-④])\t?{_METHOD}", value.text)) > 1
        if side_by_side or listed or says("by_number", value.text):
            payment.unchosen.append(value)
        return without(r"\t", value)
    starts, ends = [0] + [box.end() for box in boxes], [box.start() for box in boxes] + [len(value)]
    options = [without(r"\t|[,;、()]+\t?$", value[start:end]) for start, end in zip(starts, ends, strict=True)]
    ticked = [option for box, option in zip(boxes, options[1:], strict=True) if says("ticked", box[0])]
    if not options[-1]:  # each box follows its option
        ticked = [option for box, option in zip(boxes, options, strict=False) if says("ticked", box[0])]
    if len(ticked) == 1 and ticked[0] and not (options[0] and options[-1]):
        return ticked[0]
    payment.unchosen.append(value)
    return value


def _how_and_when(value: Span) -> tuple[Span, Span] | None:
    # A space between the two is not read. 90天承兑 is a bill's tenor, and stays whole.
    for pattern in (
        rf"(?P<how>{_METHODS})(?:[,;]|(?=[票货款]到|月结))(?P<when>.+)",
        rf"(?P<when>.+?)(?:[,;]|(?<=天)(?!.*承兑))(?P<how>{_METHODS})",
    ):
        if (split := re.fullmatch(pattern, value.text)) and says("payment_time", split["when"]):
            return value.group(split, "how"), value.group(split, "when")
    return None


def _sole_method(value: Span) -> Span | None:
    methods = list(re.finditer(_METHODS, value.text))
    return value.group(methods[0]) if len(methods) == 1 and not says("negation", value.text) else None


def _adds_to(known: Sequence[Span], value: Span) -> bool:
    """Saying the same number of days in other words is no rival."""
    days = set(re.findall(r"\d+", value.text))
    return not known or not days <= {number for span in known for number in re.findall(r"\d+", span.text)}


def _share_text(one: Span, other: Span) -> bool:
    return not {id(glyph) for glyph in one.glyphs if glyph.box}.isdisjoint(map(id, other.glyphs))


def _sentences(flow: Span) -> Iterator[Span]:
    """Each sentence that says when the price is paid, up to the last of its parts that is about paying."""
    for match in re.finditer(rf"(?:{CLAUSE_NUMBER}\t?)?(?:[一-鿿]{{2,8}}:)?(?P<words>[^。\n]+)", flow.text):
        sentence = without(r"\t", flow.group(match, "words"))
        parts = re.finditer(r"[^,;]+", sentence.text)
        paying = [part for part in parts if says("pays", part[0]) or re.search(r"付.*\d%|\d%.*付", part[0])]
        if paying and not says("not_payment", sentence.text[: paying[0].end()]):
            end = max(part.end() for part in paying if not says("not_payment", sentence.text[: part.end()]))
            if says("pays_when", sentence.text[:end]):
                yield sentence[:end]


def _methods_in_sentences(flow: Span) -> Iterator[Span]:
    for match in _BY_METHOD.finditer(flow.text):
        lead = re.split("[,;。\n]", flow.text[max(match.start() - 12, 0) : match.start()])[-1]
        if not says("negation", lead) and not says("not_payment", lead):
            yield flow.group(match, "how")
