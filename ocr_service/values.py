"""Numbers, dates and amounts in capitals, as contracts print them. What does not parse is None."""

import re
from datetime import date
from decimal import Decimal

_NUMERALS = "〇一二三四五六七八九"
_ZEROS = "零○Oo0"  # as 〇 is typed or read
_DAY = f"[{_NUMERALS[1:]}十]{{1,3}}"
DATE = rf"(?:\d{{4}}[年./-]\d{{1,2}}[月./-]\d{{1,2}}(?!\d)[日号]?|二[{_NUMERALS}{_ZEROS}]{{3}}年{_DAY}月{_DAY}日)"
# After any other word than these, a run of capitals is the tail of an amount with a misread character.
CAPITALS = r"(?<![^\W币写计额价款为])[零壹贰叁肆伍陆柒捌玖拾佰仟万亿元圆角分]{2,}"

_DIGITS = "零壹贰叁肆伍陆柒捌玖"
_PLACES = {"拾": 10, "佰": 100, "仟": 1000}
_GROUP = "".join(f"(?:零?[{_DIGITS[1:]}]{place})?" for place in ("仟", "佰", "?拾", ""))
_WELL_FORMED = re.compile(
    f"(?:(?:{_GROUP}亿)?(?:{_GROUP}万)?(?:{_GROUP}|零)元)?(?:零?[{_DIGITS}]角)?(?:零?[{_DIGITS}]分)?"
)


def number(text: str) -> Decimal | None:
    text = text.removeprefix("¥").removesuffix("元")
    if text.endswith("万"):
        myriads = number(text[:-1])
        return myriads and myriads.scaleb(4)
    if re.fullmatch(r"-?\d{1,12}(\.\d{1,6})?", text, re.ASCII):
        return Decimal(text)
    # A thousands comma is often read as a point: 8.275.18 has one meaning only.
    if grouped := re.fullmatch(r"(-?[1-9]\d{0,2}(?:[,.]\d{3}){1,3}?)(\.\d{1,4})?", text, re.ASCII):
        return Decimal(re.sub("[,.]", "", grouped[1]) + (grouped[2] or ""))
    return None


def day(text: str) -> date | None:
    try:
        return date(*map(count, re.findall(r"[^年月日号./-]+", text))) if re.fullmatch(DATE, text) else None
    except ValueError:
        return None


def count(text: str) -> int:
    """A year, or a number below 100, in digits or numerals. Anything else is a ValueError."""
    text = re.sub(f"[{_ZEROS}]", "0", text).translate(str.maketrans(_NUMERALS + "两壹贰叁", "01234567892123"))
    tens, ten, units = text.partition("十")
    return int(tens or 1) * 10 + int(units or 0) if ten else int(text)


def capitals(text: str) -> Decimal | None:
    text = text.replace("圆", "元")
    if not text or not _WELL_FORMED.fullmatch(text):
        return None
    fen = group = digit = 0
    for char in text:
        if char in _DIGITS:
            digit = _DIGITS.index(char)
        elif char in _PLACES:
            group, digit = group + (digit or 1) * _PLACES[char], 0
        else:
            fen += (group + digit) * {"亿": 10**10, "万": 10**6, "元": 100, "角": 10, "分": 1}[char]
            group = digit = 0
    return Decimal(fen).scaleb(-2)
