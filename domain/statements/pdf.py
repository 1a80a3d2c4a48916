"""A statement as a PDF. Call it in a worker process: a compiler is slow to start and holds the GIL."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

import pylopdf_fonts_zh_cn
import typst

from domain.core.errors import TooLarge
from domain.core.money import grouped, in_capitals
from domain.statements.rules.documents import Goods
from domain.statements.rules.figures import Entry
from domain.statements.rules.sheet import Sheet

MOST_LINES = 10_000


def render(sheet: Sheet) -> bytes:
    """The same sheet gives the same bytes. Users' text reaches the template as JSON, so it is never markup."""
    if sum(1 + len(goods) for _, goods in sheet.entries) > MOST_LINES:
        raise TooLarge(f"明细超过 {MOST_LINES:,} 行，无法生成 PDF。可为这位客户改用日对账")
    inputs = {"sheet": json.dumps(_worded(sheet))}
    pdf = _compiler().compile(sys_inputs=inputs, timestamp=int(sheet.issued_at.timestamp()), pdf_tags=False)
    assert isinstance(pdf, bytes)
    return pdf


@cache
def _compiler() -> typst.Compiler:
    fonts = typst.Fonts(include_system_fonts=False, font_paths=[pylopdf_fonts_zh_cn.sans_path().parent])
    return typst.Compiler(Path(__file__).with_name("statement.typ"), font_paths=fonts)


def _worded(sheet: Sheet) -> dict[str, Any]:
    figures, balance, rows = sheet.figures, sheet.figures.opening, []
    for entry, goods in sheet.entries:
        balance += entry.change
        rows.append(
            {
                "date": f"{entry.at.astimezone(sheet.zone):%Y-%m-%d}",
                "number": entry.number,
                "summary": _summary(entry),
                "debit": grouped(entry.change) if entry.change >= 0 else "",
                "credit": grouped(-entry.change) if entry.change < 0 else "",
                "balance": grouped(balance),
                # A correction's goods would not add up to its difference.
                "goods": [] if entry.corrected else _goods(goods),
            }
        )
    return {
        "issuer": sheet.issuer,
        "number": sheet.number,
        "issued": f"{sheet.issued_at.astimezone(sheet.zone):%Y-%m-%d}",
        "customer": sheet.customer_name,
        "code": sheet.customer_code,
        "period": sheet.window.in_words(sheet.zone),
        **{name: grouped(fen) for name, fen in asdict(figures).items()},
        "waived": grouped(figures.received - figures.cash_received),
        "closing": grouped(figures.closing),
        "capitals": in_capitals(figures.closing),
        "in_credit": figures.closing < 0,
        "debits": grouped(sum(max(entry.change, 0) for entry, _ in sheet.entries)),
        "credits": grouped(sum(max(-entry.change, 0) for entry, _ in sheet.entries)),
        "rows": rows,
    }


def _summary(entry: Entry) -> str:
    if entry.adjusts:
        return f"前期调整：{'更正' if entry.corrected else '补记'}{entry.type.label}"
    return entry.type.label + (f"（含优惠 {grouped(abs(entry.waived))}）" if entry.waived else "")


def _goods(goods: Sequence[Goods]) -> list[list[str]]:
    return [[each.item, _digits(each.quantity, 0), _digits(each.price, 2), grouped(each.amount)] for each in goods]


def _digits(value: Decimal | None, fewest_places: int) -> str:
    if value is None:
        return ""
    return f"{value:,.{max(fewest_places, -int(value.normalize().as_tuple().exponent))}f}"
