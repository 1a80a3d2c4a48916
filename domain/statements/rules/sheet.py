"""All that a statement's file shows, whatever its format."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import compress
from typing import NamedTuple
from zoneinfo import ZoneInfo

from domain.core.money import grouped
from domain.core.values import Labelled
from domain.statements.rules.ageing import Ageing
from domain.statements.rules.documents import Goods
from domain.statements.rules.figures import Entry, Figures
from domain.statements.rules.formats import FileFormat
from domain.statements.rules.periods import Window

# A longer picture is awkward on a phone, and could pass the 2 MB that a group robot takes.
PICTURE_LINES = 100
# Typst needs over 100 MB for each thousand lines.
PDF_LINES = 2_000
MOST_LINES = 50_000
# About as many characters as one line of a picture holds.
_LINE = 20
_ROOMIER = (FileFormat.PNG, FileFormat.PDF, FileFormat.XLSX)

_REQUEST = "请核对以上往来。如有不符，请注明单据编号并与我方联系。本单出具后补记或更正的单据，列入下期的“前期调整”。"
IN_CREDIT = "期末为负数，表示贵方在我方尚有余额。"
NO_MOVEMENT = "本期没有往来"


class Mark(Labelled):
    """What is stamped across a file that must not pass for the statement in force."""

    NONE = "NONE", ""
    DRAFT = "DRAFT", "草稿"
    VOID = "VOID", "已作废"
    SAMPLE = "SAMPLE", "样张"


@dataclass(frozen=True)
class Stationery:
    """A letterhead as it is printed, apart from the name. Any of it may be empty."""

    address: str = ""
    phone: str = ""
    account_name: str = ""
    bank: str = ""
    account_number: str = ""
    footer: str = ""
    # A JPEG.
    logo: bytes | None = None

    @property
    def contact(self) -> list[str]:
        return _labelled(地址=self.address, 电话=self.phone)

    @property
    def account(self) -> list[str]:
        return _labelled(户名=self.account_name, 开户行=self.bank, 账号=self.account_number)


class Line(NamedTuple):
    """One document, and the balance after it."""

    day: date
    number: str
    summary: str
    change: int
    balance: int
    goods: Sequence[Goods]


@dataclass(frozen=True)
class Sheet:
    issuer: str
    number: str
    issued_at: datetime
    customer_code: str
    customer_name: str
    window: Window
    zone: ZoneInfo
    figures: Figures
    entries: list[tuple[Entry, Sequence[Goods]]]
    ageing: Ageing | None = None
    stationery: Stationery = Stationery()
    mark: Mark = Mark.NONE
    # The kinds of document that its strategy does not count.
    left_out: Sequence[str] = ()

    @property
    def issued_on(self) -> date:
        return self.issued_at.astimezone(self.zone).date()

    @property
    def running_head(self) -> str:
        return self.customer_name[:30] + "…" * (len(self.customer_name) > 30)

    @property
    def increases(self) -> int:
        return sum(max(entry.change, 0) for entry, _ in self.entries)

    @property
    def decreases(self) -> int:
        return sum(max(-entry.change, 0) for entry, _ in self.entries)

    @property
    def terms(self) -> list[tuple[str, str, int]]:
        """The sign, label and amount of each figure that makes up the closing."""
        figures = self.figures
        return [
            ("", "期初应收", figures.opening),
            ("＋", "期内销售", figures.sales),
            ("－", "期内退货", figures.returns),
            ("－", "期内收款", figures.received),
            ("＋", "期内退款", figures.refunds),
            ("＋", "前期调整", figures.adjustments),
        ]

    @property
    def notes(self) -> list[str]:
        scope = f"本单的明细和各项金额均不含：{'、'.join(self.left_out)}。" if self.left_out else ""
        return [note for note in (self.stationery.footer, scope, _REQUEST) if note]

    @property
    def formats(self) -> list[FileFormat]:
        """Those that it is not too long for."""
        lines = sum(1 + len(goods) for _, goods in self.entries)
        fits = (self._picture_lines() <= PICTURE_LINES, lines <= PDF_LINES, lines <= MOST_LINES)
        return list(compress(_ROOMIER, fits))

    def lines(self) -> Iterator[Line]:
        balance = self.figures.opening
        for entry, goods in self.entries:
            balance += entry.change
            # A correction's goods would not add up to its difference.
            shown = () if entry.corrected else goods
            yield Line(
                entry.at.astimezone(self.zone).date(), entry.number, _summary(entry), entry.change, balance, shown
            )

    def fitting(self, wanted: FileFormat) -> FileFormat | None:
        """That format or, if the statement is too long for it, the next that holds it."""
        formats = self.formats
        return next((each for each in _ROOMIER[_ROOMIER.index(wanted) :] if each in formats), None)

    def file_name(self, wanted: FileFormat) -> str:
        """Safe on any system, and within 255 bytes."""
        whose = re.sub(r"[^\w()（）-]+", "_", self.customer_name)[:40]
        stem = "-".join(filter(None, ("对账单", whose, self.number, self.mark.label)))
        return f"{stem}.{(self.fitting(wanted) or wanted).lower()}"

    def _picture_lines(self) -> int:
        numbers = [entry.number for entry, _ in self.entries]
        items = [each.item for _, goods in self.entries for each in goods]
        return sum(1 + len(text) // _LINE for text in numbers + items)


def _summary(entry: Entry) -> str:
    if entry.adjusts:
        return f"前期调整：{entry.adjustment}{entry.type.label}"
    return entry.type.label + (f"（含优惠 {grouped(abs(entry.waived))}）" if entry.waived else "")


def _labelled(**values: str) -> list[str]:
    return [f"{label}：{value}" for label, value in values.items() if value]
