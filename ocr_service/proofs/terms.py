"""Proofs for what arithmetic cannot check: the parties, the number, the dates and how payment is made."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import product
from typing import Self
from unicodedata import normalize

from ocr_service import values
from ocr_service.fields import Draft
from ocr_service.proofs.verdict import FIELD_TITLES, Verdict, disagreement, not_read
from ocr_service.text import SURE, Span
from ocr_service.vocabulary import phrase, says

_LOOK_ALIKE = {char: group for group in ("O0o", "I1l") for char in group}
_MOST_LOOK_ALIKES = 16


@dataclass(frozen=True)
class FileName:
    """日期_供应商_计划员_合同类型, where the supplier may be a short name."""

    supplier: str = ""
    planner: str = ""

    @classmethod
    def parse(cls, name: str) -> Self:
        base = re.split(r"[/\\]", normalize("NFKC", name))[-1]
        match = re.match(r"\d[\d.年月日-]{5,}_([^_]+)_([^_]+)_", re.sub(r"\s", "", base))
        return cls(*match.groups()) if match else cls()


def wording(first: Draft, second: Draft, field: str) -> Verdict:
    title, span = FIELD_TITLES[field], second.first(field) or first.first(field)
    if not span:
        return not_read(title)
    if any(span.glyphs[0] in options.glyphs for options in second.unchosen):
        return Verdict(None, span, f"{title}有几个选项，看不清选的是哪一个，请对照原件填写。")
    return Verdict(span.printed, span, _unclear(second, field, title) or _unconfirmed(first, second, field, title))


def supplier(first: Draft, second: Draft, named: FileName) -> Verdict:
    field, title = "supplier_name", FIELD_TITLES["supplier_name"]
    if not first.first(field) and not second.first(field):
        return _party_in_file_name(first, second, named)
    if exact := _as_named(first, second, field, named.supplier):
        return Verdict(exact.printed, exact, _unclear(second, field, title), corroborated=True)
    verdict = wording(first, second, field)
    if verdict.doubt:
        return verdict
    if named.supplier not in verdict.span.text:
        doubt = f"合同上的供应商与文件名中的“{named.supplier}”不一致，请确认。"
    else:  # both models turn a rare character into the same common one, though with a lower score
        doubt = "" if verdict.span.score >= SURE else f"{title}中有的字看不清楚，请对照原件核对。"
    return Verdict(verdict.value, verdict.span, doubt or None)


def planner(first: Draft, second: Draft, named: FileName) -> Verdict:
    field = "planner_name"
    if exact := _as_named(first, second, field, named.planner):
        return Verdict(exact.printed, exact, corroborated=True)
    verdict = wording(first, second, field)
    if not verdict.value:
        return Verdict()  # many contracts do not print one
    if named.planner:
        return Verdict(verdict.value, verdict.span, f"合同上的计划员与文件名中的“{named.planner}”不一致，请确认。")
    return verdict


def contract_number(first: Draft, second: Draft, formats: Sequence[str]) -> Verdict:
    """Both models confuse O with 0 and I with 1 in the same places, so only a format can settle those."""
    field, title = "contract_no", FIELD_TITLES["contract_no"]
    span = second.first(field) or first.first(field)
    if not span:
        return not_read(title)
    try:
        patterns = [re.compile(pattern) for pattern in formats]
    except re.error:
        return Verdict(span.text, span, "合同编号格式的设置有误，请对照原件核对编号，并告知管理员。")
    if not patterns:
        return Verdict(span.text, span, "尚未设置合同编号的格式，无法自动核实，请对照原件核对。")
    fitting = _spellings(span.text, patterns)
    if not fitting:
        return Verdict(span.text, span, "合同编号不符合已设置的任何一种格式，请对照原件核对。")
    if len(fitting) > 1:
        return Verdict(span.text, span, "分不清合同编号中的字母 O、I 和数字 0、1，请对照原件核对。")

    def shape(text: str) -> str:
        return "".join(_LOOK_ALIKE.get(char, char)[0] for char in text)

    doubt = _unclear(second, field, title, shape) or _unconfirmed(first, second, field, title, shape)
    return Verdict(fitting[0], span, doubt)


def validity(first: Draft, second: Draft) -> tuple[str | None, str | None, Verdict]:
    opening = "start" if second.first("start") or first.first("start") else "signed_on"
    spans = [second.first(field) or first.first(field) for field in (opening, "end")]
    start, end = (values.day(span.text) for span in spans)
    doubt: str | None
    if (duration := second.first("duration")) and not spans[1]:
        # Whether a year from 1 March ends on 28 February or 1 March is for a person to say.
        end, spans[1] = start and _last_day(start, duration.text), duration
        wanted = "起止日期是推算的，请确认" if end else "请对照原件填写起止日期"
        doubt = f"合同只写了有效期“{duration.printed}”，{wanted}。"
    elif not start or not end:
        doubt = not_read("完整的合同有效期起止日期").doubt
    elif start > end:
        doubt = "合同有效期的开始日期晚于结束日期，请对照原件核对。"
    elif opening == "signed_on" and not second.first("from_signing").text.startswith(("签订", "签定", "签约", "签署")):
        doubt = f"合同自“{second.first('from_signing').printed}”起生效，开始日期暂按签订日期填写，请确认。"
    else:
        doubts = (
            _unclear(second, field, title, values.day) or _unconfirmed(first, second, field, title, values.day)
            for field, title in ((opening, "有效期的开始日期"), ("end", "有效期的结束日期"))
        )
        doubt = next(filter(None, doubts), None)
    verdict = Verdict(None, Span.join(spans), doubt)
    return start.isoformat() if start else None, end.isoformat() if end else None, verdict


def _last_day(start: date, duration: str) -> date | None:
    try:
        months = values.count(duration.rstrip(")周年个月")) * (12 if duration.endswith("年") else 1)
        years, month = divmod(start.month - 1 + months, 12)
        return start.replace(year=start.year + years, month=month + 1) - timedelta(days=1)
    except ValueError:  # that month has no such day
        return None


def _unconfirmed(
    first: Draft, second: Draft, field: str, title: str, meaning: Callable[[str], object] = str
) -> str | None:
    one, other = first.first(field), second.first(field)
    # The fast model often drops a ☑. It agrees if it read the ticked option, and no empty box before it.
    boxed = other and one in first.unchosen and says("unticked", one.text)
    if boxed and re.search(rf"(?<!{phrase('unticked')}){re.escape(other.text)}", one.text):
        return None
    return None if meaning(one.text) == meaning(other.text) else disagreement(title, one, other)


def _unclear(draft: Draft, field: str, title: str, meaning: Callable[[str], object] = str) -> str | None:
    """Doubts that reading well does not remove."""
    span = draft.first(field)
    if rival := next((other for other in draft.found[field] if meaning(other.text) != meaning(span.text)), None):
        return f"合同上有两处不同的{title}（“{span.printed}”和“{rival.printed}”），请确认以哪一处为准。"
    if ":" in span.text or draft.unfinished.intersection(span.boxes):
        return f"{title}与旁边的文字分不开，可能多读或少读，请对照原件核对。"
    return None


def _as_named(first: Draft, second: Draft, field: str, name: str) -> Span | None:
    return next((span for span in (second.first(field), first.first(field)) if span and span.text == name), None)


def _party_in_file_name(first: Draft, second: Draft, named: FileName) -> Verdict:
    """With only 甲方 and 乙方 printed, either may be the supplier."""
    title = FIELD_TITLES["supplier_name"]
    parties = {span.text: span for span in second.found["party"] if named.supplier and named.supplier in span.text}
    if len(parties) != 1:
        return not_read(title)
    (span,) = parties.values()
    proved = span.text == named.supplier or (span.score >= SURE and span.text in (s.text for s in first.found["party"]))
    doubt = None if proved else disagreement(title, Span(), span)
    return Verdict(span.printed, span, doubt, corroborated=span.text == named.supplier)


def _spellings(text: str, patterns: Sequence[re.Pattern[str]]) -> list[str]:
    """Every way to write the look-alike characters that fits a format."""
    if sum(char in _LOOK_ALIKE for char in text) > _MOST_LOOK_ALIKES:
        return []
    choices = [dict.fromkeys(char + _LOOK_ALIKE.get(char, "")[:2]) for char in text]
    return [each for each in map("".join, product(*choices)) if any(pattern.fullmatch(each) for pattern in patterns)]
