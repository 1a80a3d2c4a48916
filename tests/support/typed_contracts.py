"""Contracts that are typed instead of scanned, with | between cells."""

from ocr_service import proofs
from ocr_service.fields import find_fields
from ocr_service.text import Box, Glyph, Span

NAME = "20260301_远山药业有限公司_何静_批次合同_01.pdf"
FORMATS = [r"PO-\d{4}"]
CONTRACT = """\
供方：远山药业有限公司|||合同编号：PO-2610
需方：临江医药有限公司|||计划员：何静
品名|规格|单位|数量|单价|金额
甲硝唑片|0.2g*21片|盒|200|3.50|700.00
利巴韦林颗粒|50mg*18袋|盒|30|4.125|123.75
合计：捌佰贰拾叁元柒角伍分|||||¥823.75
结算方式：电汇|||账期：票到30天
合同有效期：2026年3月1日至2027年2月28日
"""


def typed(text, score=0.99):
    """A line that starts with ^ is the wrapped part of the one above; a form feed starts a page."""
    for page, lines in enumerate(text.split("\f"), 1):
        y = 0
        for line in lines.splitlines():
            y += 32 if line.startswith("^") else 70
            for column, cell in enumerate(line.lstrip("^").split("|")):
                left = 100 + 250 * column
                box = Box(page, left, left + 22 * len(cell), y, 30, (0, 0, 1, 1))
                yield Span(tuple(Glyph(char, score, left + 22 * at + 11, box) for at, char in enumerate(cell)))


def read(text=CONTRACT, *, again=None, name=NAME, formats=FORMATS, score=0.99):
    runs = list(typed(text, score))
    reread = [
        Span(tuple(Glyph(new.char, 0.99, new.x, run.box) for new in other.glyphs))
        for run, other in zip(runs, typed(again or text), strict=True)
    ]
    pages = text.count("\f") + 1
    return proofs.prove(find_fields(runs), find_fields(reread), name=name, pages=pages, number_formats=formats)


def changed(old, new):
    assert old in CONTRACT
    return CONTRACT.replace(old, new)


def doubts(reading):
    return {doubt.field: doubt.reason for doubt in reading.needs_review}


def stated(reading):
    return reading.model_dump(exclude={"file", "evidence", "field_confidence"})
