"""Finds what a contract gives as its total, in figures and in capitals."""

import re
from collections.abc import Sequence

from ocr_service import values
from ocr_service.layout import without
from ocr_service.table import Table
from ocr_service.text import Span
from ocr_service.vocabulary import phrase, says

_MONEY = r"(?P<value>(?:\d[\d,.]*\d|\d)(?![\d%])万?)"
_CAPITAL = "[零壹贰叁肆伍陆柒捌玖拾佰仟万亿元圆角分]"


def find_totals(table: Table, flow: Span) -> tuple[list[Span], list[Span]]:
    flow = without(rf"(?<={_CAPITAL})[\t\n](?={_CAPITAL}+(?:[整正\t\n(]|$))", flow)  # capitals wrap at any character
    pattern = rf"(?:{phrase('final_total')}\w{{0,4}}?)?(?<!本页){phrase('total')}[^。\n]*"
    lines = [flow.group(match) for match in re.finditer(pattern, flow.text)]
    # After a discount, the sum of the rows is not the total, however well it adds up.
    if final := [line for line in lines if says("final_total", line.text) and _figures([line], [])]:
        return _figures(final, []), _capitals(final)
    return table.totals + _figures(lines, table.totals), _capitals(lines)


def _figures(lines: Sequence[Span], known: Sequence[Span]) -> list[Span]:
    figures = []
    for line in lines:
        # Unmarked, the total is the last figure: a total of quantities may stand before it.
        marked = re.search(rf"(?:小写\)?:?|¥)[\t¥]*{_MONEY}", line.text)
        figure = marked or re.search(rf"(?<![\d,.]){_MONEY}(?=元|[^\d]*$)", line.text)
        if figure and not any(total.box in line.boxes for total in known):
            figures.append(line.group(figure, "value"))
    return figures


def _capitals(lines: Sequence[Span]) -> list[Span]:
    return [line.group(words) for line in lines for words in re.finditer(values.CAPITALS, line.text)]
