"""PDFs and pictures, by Typst. Users' text reaches the templates as JSON, so it is never markup."""

import base64
import io
import json
from functools import cache
from pathlib import Path
from typing import Any

import pylopdf_fonts_zh_cn
import typst
from fontTools.ttLib import TTFont
from PIL import Image

from domain.core.money import digits, grouped, in_capitals
from domain.statements.printing.logos import size_of
from domain.statements.rules.sheet import IN_CREDIT, NO_MOVEMENT, Line, Sheet

# The picture's page is 100 mm wide, so this makes it 1,000 pixels.
_PIXELS_PER_INCH = 254
_RARE_NOTE = "〔U+…〕是字库中没有的字符的 Unicode 编码，原字见本单的 Excel 文件。"


def pdf(sheet: Sheet) -> bytes:
    issued = int(sheet.issued_at.timestamp())
    content = _compiler("pages.typ").compile(sys_inputs=_inputs(sheet), timestamp=issued, pdf_tags=False)
    assert isinstance(content, bytes)
    return content


def picture(sheet: Sheet) -> bytes:
    content = _compiler("picture.typ").compile(sys_inputs=_inputs(sheet), format="png", ppi=_PIXELS_PER_INCH)
    assert isinstance(content, bytes)
    # A palette makes it a third of the size.
    smaller = io.BytesIO()
    Image.open(io.BytesIO(content)).convert("RGB").quantize(method=Image.Quantize.FASTOCTREE).save(smaller, "PNG")
    return smaller.getvalue()


@cache
def _compiler(template: str) -> typst.Compiler:
    fonts = typst.Fonts(include_system_fonts=False, font_paths=[pylopdf_fonts_zh_cn.sans_path().parent])
    return typst.Compiler(Path(__file__).with_name(template), font_paths=fonts)


@cache
def _drawable() -> frozenset[str]:
    with TTFont(pylopdf_fonts_zh_cn.sans_path(), lazy=True) as font:
        return frozenset(map(chr, font.getBestCmap()))


def _inputs(sheet: Sheet) -> dict[str, str]:
    words = json.dumps(_worded(sheet), ensure_ascii=False)
    # Typst would draw the same empty box for every character that the font lacks.
    rare = {ord(each): f"〔U+{ord(each):04X}〕" for each in set(words) - _drawable()}
    return {
        "sheet": words.translate(rare) if rare else words,
        "rare": _RARE_NOTE if rare else "",
        "logo": _as_svg(sheet.stationery.logo) if sheet.stationery.logo else "",
    }


def _as_svg(jpeg: bytes) -> str:
    """A template's inputs can only be text."""
    size = 'width="{}" height="{}"'.format(*size_of(jpeg))
    image = f'<image {size} href="data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"/>'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{image}</svg>'


def _worded(sheet: Sheet) -> dict[str, Any]:
    figures, stationery = sheet.figures, sheet.stationery
    rows = [_row(line) for line in sheet.lines()]
    totals = [grouped(fen) for fen in (sheet.increases, sheet.decreases, figures.closing)]
    goods = [each for row in rows for each in row["goods"]]
    # What can be longest in each column of figures.
    columns = [[each[at] for each in goods] for at in (1, 2, 3)] + [[total] for total in totals]
    columns[-1] += [grouped(figures.opening), *(row["balance"] for row in rows)]
    return {
        "issuer": sheet.issuer,
        "contact": stationery.contact,
        "account": stationery.account,
        "mark": sheet.mark.label,
        "number": sheet.number,
        "issued": str(sheet.issued_on),
        "customer": sheet.customer_name,
        "running_head": sheet.running_head,
        "code": sheet.customer_code,
        "period": sheet.window.in_words(sheet.zone),
        "terms": [(f"{sign} {label}".strip(), grouped(fen)) for sign, label, fen in sheet.terms],
        "opening": grouped(figures.opening),
        "cash": grouped(figures.cash_received),
        "waived": grouped(figures.received - figures.cash_received),
        "closing": grouped(figures.closing),
        "capitals": in_capitals(figures.closing),
        "in_credit": IN_CREDIT if figures.closing < 0 else "",
        "rows": rows,
        "totals": totals,
        "longest": [max(map(len, column), default=0) for column in columns],
        "no_movement": NO_MOVEMENT,
        "ageing": [(label, grouped(fen) if fen else "") for label, fen in sheet.ageing.columns] if sheet.ageing else [],
        "notes": sheet.notes,
    }


def _row(line: Line) -> dict[str, Any]:
    return {
        "date": str(line.day),
        "number": line.number,
        "summary": line.summary,
        "increase": grouped(line.change) if line.change >= 0 else "",
        "decrease": grouped(-line.change) if line.change < 0 else "",
        "balance": grouped(line.balance),
        "goods": [(one.item, digits(one.quantity, 0), digits(one.price, 2), grouped(one.amount)) for one in line.goods],
    }
