"""Proofs for the table of goods and the total."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import ROUND_HALF_UP, Decimal

from opencc import OpenCC

from ocr_service import values
from ocr_service.fields import Draft
from ocr_service.proofs import blur
from ocr_service.proofs.verdict import FIELD_TITLES, Verdict, disagreement, not_read
from ocr_service.table import FIGURES, WORDS, Row
from ocr_service.text import CERTAIN, SURE, Span

FEN = Decimal("0.01")
VAT_RATES = (1, 3, 6, 9, 13)
# If the readings differ in more than this share of its cells, and in more than two, the table is too poor to trust.
POOR_TABLE = 0.06
_SIMPLIFIED = OpenCC("t2s")
_MILLILITRES = re.compile(r"(?<=\d)m[I|]")
TITLES = {"name": "品名", "spec": "规格", "unit": "单位", "quantity": "数量", "unit_price": "单价", "amount": "金额"}


def unproved_cells(draft: Draft) -> list[Span]:
    adds_up = total_is_proved(draft)

    def proved(row: Row, name: str) -> bool:
        if name in FIGURES:
            return adds_up and _pinned(row, name)
        # A name is always read again: the fast model takes the rare 胍 for 肌 with a score of 0.98.
        return name != "name" and row[name].score >= CERTAIN

    return [cell for row in draft.table.rows for name, cell in row.items() if not proved(row, name)]


def total_is_proved(draft: Draft) -> bool:
    stated = {value for field in ("total_amount", "capitals") for value, _ in _stated(field, draft)}
    return stated == {_added(draft.table.rows)}


def prove(first: Draft, second: Draft, pages: int) -> tuple[list[dict[str, Verdict]], Verdict, Verdict]:
    """Verdicts on each row's cells, on the table as a whole, and on the total."""
    pairs = [(_same_row(row, first), row) for row in second.table.rows]
    # The larger model is the better reader, unless only the first reading multiplies out.
    pairs = [(again, once) if _multiplies(once) and not _multiplies(again) else (once, again) for once, again in pairs]
    added = _added([row for _, row in pairs])
    total = _total(first, second, added)
    adds_up = total.value is not None and Decimal(total.value) == added
    rows = []
    for number, ((other, row), again) in enumerate(zip(pairs, second.table.rows, strict=True), 1):
        words = {name: _words(f"第 {number} 行的", name, other if row is again else row, again) for name in WORDS}
        rows.append(words | {name: _number(f"第 {number} 行的", name, other, row, adds_up) for name in FIGURES})
        for name in TITLES.keys() - second.table.columns - row.keys():
            rows[-1][name] = Verdict(
                doubt=f"货品明细中没有找到“{TITLES[name]}”一列，请补填第 {number} 行的{TITLES[name]}。"
            )
    if _often_differ(pairs):
        rows = [
            row | {name: replace(row[name], doubt=row[name].doubt or blur.REASON) for name in WORDS} for row in rows
        ]
    span = Span.join(cell for _, row in pairs for cell in row.values())
    return rows, Verdict(None, span, _table_doubt(second, pages, added, total), corroborated=adds_up), total


def _figure(row: Row, name: str) -> Decimal | None:
    return values.number(row[name].text) if name in row else None


def _added(rows: Sequence[Row]) -> Decimal | None:
    amounts = [_figure(row, "amount") for row in rows]
    return sum(filter(None, amounts), Decimal(0)) if amounts and None not in amounts else None


def _stated(field: str, *drafts: Draft) -> list[tuple[Decimal, Span]]:
    parse = values.capitals if field == "capitals" else values.number
    spans = (span for draft in drafts for span in draft.found[field])
    return [(value, span) for span in spans if (value := parse(span.text)) is not None]


def _pinned(row: Row, name: str) -> bool:
    """Whether the row would no longer multiply out if this cell were misread."""
    if name != "unit_price":
        return name in FIGURES and _multiplies(row)
    # The smallest slip is in the last decimal, or the loss of one more.
    decimals = min(len(row[name].text.rpartition(".")[2]) + 1, 4) if name in row else 0
    return _multiplies(row) and (_figure(row, "quantity") or 0) * Decimal(10) ** -decimals >= FEN


def _multiplies(row: Row) -> bool:
    quantity, price, amount = (_figure(row, name) for name in FIGURES)
    if not quantity or not price or not amount:
        return False
    exact = quantity * price
    return exact == amount or (abs(exact - amount) < FEN and exact.quantize(FEN, ROUND_HALF_UP) == amount)


def _same_row(row: Row, draft: Draft) -> Row:
    boxes = {box for name in FIGURES if name in row for box in row[name].boxes}
    return next((other for other in draft.table.rows if any(cell.box in boxes for cell in other.values())), {})


def _words(where: str, name: str, once: Row, again: Row) -> Verdict:
    title, one, other = where + TITLES[name], once.get(name, Span()), again.get(name, Span())
    if not other:
        return not_read(title)
    # The larger model knows rare characters better, but two readings of a figure are rivals.
    rivals = _figures_of(one) != _figures_of(other)
    proved = _plain(one) == _plain(other) or (other.score >= SURE and not rivals)
    return Verdict(_spelt(other.printed), other, None if proved else disagreement(title, one, other))


def _spelt(text: str) -> str:
    """The models stray into traditional forms (內 for 内), and cannot tell l from I."""
    simplified = (char if char.encode("gb2312", "ignore") else _SIMPLIFIED.convert(char) for char in text)
    return _MILLILITRES.sub("ml", "".join(simplified))


def _plain(words: Span) -> str:
    return re.sub("[×xX]", "*", _spelt(words.text))


def _figures_of(words: Span) -> str:
    return re.sub("[一-鿿]", "", _plain(words))


def _often_differ(pairs: Sequence[tuple[Row, Row]]) -> bool:
    differ = [_plain(once.get(name, Span())) != _plain(again[name]) for once, again in pairs for name in again]
    return sum(differ) > max(2, POOR_TABLE * len(differ))


def _number(where: str, name: str, other: Row, row: Row, adds_up: bool) -> Verdict:
    title, span, value = where + TITLES[name], row.get(name, Span()), _figure(row, name)
    if value is None:
        return not_read(title, span)
    quantity, price, amount = (_figure(row, each) for each in FIGURES)
    agree = _figure(other, name) == value
    if name == "amount" and adds_up:
        doubt = None
    elif _multiplies(row):
        doubt = disagreement(title, other[name], span) if _multiplies(other) and not agree else None
    elif None not in (quantity, price, amount) and (amount or (quantity and price)):
        doubt = f"{where}数量 {quantity} × 单价 {price} 不等于金额 {amount}，请对照原件核对{TITLES[name]}。"
        if quantity and price and amount and round(amount / quantity / price * 100 - 100, 1) in VAT_RATES:
            doubt += "单价可能不含税，而金额含税。"
    else:
        doubt = None if agree else disagreement(title, other.get(name, Span()), span)
    return Verdict(f"{value:f}", span, doubt, corroborated=adds_up and (name == "amount" or _pinned(row, name)))


def _total(first: Draft, second: Draft, added: Decimal | None) -> Verdict:
    figures, capitals = _stated("total_amount", second, first), _stated("capitals", second, first)
    if not figures and not capitals:
        return not_read(FIELD_TITLES["total_amount"])
    in_words = [value for value, _ in capitals]
    total, span = max(figures or capitals, key=lambda each: (each[0] in in_words, each[0] == added))
    if in_words and total not in in_words:
        doubt = f"合计的小写金额 {total} 与大写金额 {in_words[0]} 不一致，请对照原件核对。"
    elif total == added or (figures and capitals):
        doubt = None
    else:
        doubt = "合计金额无法用各行金额或大写金额核实，请对照原件核对。"
    return Verdict(f"{total:f}", span, doubt, corroborated=total == added or bool(figures and capitals))


def _table_doubt(draft: Draft, pages: int, added: Decimal | None, total: Verdict) -> str | None:
    printed = max((int(span.text) for span in draft.found["page_count"]), default=0)
    if draft.missing_pages:
        return f"按页码看，文件里缺少第 {'、'.join(map(str, draft.missing_pages))} 页，请检查是否漏扫。"
    if printed > pages:
        return f"按页码看，合同至少有 {printed} 页，文件只有 {pages} 页，请检查是否漏扫。"
    if not draft.table.rows:
        return not_read("货品明细").doubt
    if added is None or total.value is None:
        return "无法用合计金额核实货品明细是否完整，请对照原件检查有没有漏行。"
    if added != Decimal(total.value):
        return f"各行金额相加为 {added}，与合计 {total.value} 不一致，请对照原件检查有没有漏行或错行。"
    if draft.table.stray_text:
        return "货品明细中有的文字分不清属于哪一行，请对照原件核对品名和规格。"
    return None
