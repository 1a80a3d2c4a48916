"""Finding a table's header, and its columns by name."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from domain.statements.rules.cells import plain, word
from domain.statements.rules.faults import BadLedger, Cause

HEADER_WITHIN_ROWS = 30

_TOTAL = re.compile(r"^(本页|本期|本月)?(合计|小计|总计)|(合计|小计|总计)$|^(grand|sub)?totals?$")
_SIGNATURE = re.compile(r"(制表|制单|审核|打印|导出)(人|员|时间|日期|于| ?:)")


@dataclass(frozen=True)
class Layout:
    # By English name: our Chinese heading, then other programs', which count only where ours is absent.
    headings: Mapping[str, Sequence[str]]
    # The columns that a header must have, given those that it has.
    needs: Callable[[Set[str]], Sequence[str]]

    @cached_property
    def ours(self) -> dict[str, str]:
        return {word(spelling): name for name, (ours, *_) in self.headings.items() for spelling in (name, ours)}

    @cached_property
    def theirs(self) -> dict[str, str]:
        return {word(spelling): name for name, (_, *theirs) in self.headings.items() for spelling in theirs}


def lists_openings(found: Set[str]) -> bool:
    """A list of opening balances needs no number or type for its rows."""
    return "opening" in found and found.isdisjoint({"type", "amount", "quantity", "price"})


def _ledger_needs(found: Set[str]) -> list[str]:
    if lists_openings(found):
        return ["customer", "date"]
    return ["customer", "document", "date", "type", *([] if {"quantity", "price"} <= found else ["amount"])]


WHOSE = {"customer": ("客户编码", "客户编号", "客户代码"), "customer_name": ("客户名称", "客户")}
LEDGER = Layout(
    WHOSE
    | {
        "document": ("单据编号", "单据号", "单号"),
        "date": ("日期", "单据日期", "业务日期", "期初日期"),
        "type": ("单据类型", "单据类别"),
        "item": ("商品", "商品名称", "货品名称", "品名"),
        "quantity": ("数量",),
        "price": ("单价",),
        "amount": ("金额",),
        "discount": ("优惠", "优惠金额"),
        "refers_to": ("关联单据", "关联单号", "关联单据编号"),
        "due_date": ("到期日", "到期日期"),
        "subtype": ("业务类型",),
        "category": ("分类", "商品分类"),
        "opening": ("期初余额", "期初应收", "期初金额", "期初欠款"),
    },
    _ledger_needs,
)


@dataclass(frozen=True)
class Header:
    layout: Layout
    row: int
    cells: Sequence[str]

    @cached_property
    def meanings(self) -> list[str | None]:
        words = [re.sub(r"\((元|rmb|cny|¥|必填|选填)\)$", "", word(cell)) for cell in self.cells]
        ours = [self.layout.ours.get(each) for each in words]
        theirs = [self.layout.theirs.get(each) for each in words]
        return [name or (None if other in ours else other) for name, other in zip(ours, theirs, strict=True)]

    @property
    def missing(self) -> list[str]:
        found = set(filter(None, self.meanings))
        return [name for name in self.layout.needs(found) if name not in found]

    @property
    def ignored(self) -> list[str]:
        return [cell.strip() for cell, name in zip(self.cells, self.meanings, strict=True) if cell.strip() and not name]

    def positions(self) -> dict[str, int]:
        if self.missing:
            named = (f"{self.layout.headings[name][0]} {name}" for name in self.missing)
            raise BadLedger.because(Cause.NO_HEADER, ", ".join(named))
        positions: dict[str, int] = {}
        for position, name in enumerate(self.meanings):
            if name and positions.setdefault(name, position) != position:
                raise BadLedger.because(Cause.COLUMN_TWICE, row=self.row, column=self.cells[position])
        return positions


def likeliest_header(layout: Layout, rows: Iterable[Sequence[str]]) -> Header:
    candidates = (Header(layout, row, cells) for row, cells in enumerate(islice(rows, HEADER_WITHIN_ROWS), 1))
    return min(candidates, key=lambda header: len(header.missing), default=Header(layout, 0, ()))


def is_summary(cell: str) -> bool:
    """Whether it names a total, or a signature under the table."""
    return bool(_TOTAL.search(word(cell)) or _SIGNATURE.match(plain(cell)))
