"""All that a statement's file shows, whatever its format."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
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
PDF_LINES = 10_000
# About as many characters as one line of a picture holds.
_LINE = 16

REQUEST = "请核对以上往来。如有不符，请注明单据编号并与我方联系。本单出具后补记或更正的单据，列入下期的“前期调整”。"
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

    @property
    def issued_on(self) -> date:
        return self.issued_at.astimezone(self.zone).date()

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

    def lines(self) -> Iterator[Line]:
        balance = self.figures.opening
        for entry, goods in self.entries:
            balance += entry.change
            # A correction's goods would not add up to its difference.
            shown = () if entry.corrected else goods
            yield Line(
                entry.at.astimezone(self.zone).date(), entry.number, _summary(entry), entry.change, balance, shown
            )

    def fitting(self, wanted: FileFormat) -> FileFormat:
        """That format or, if the statement is too long for it, the next: picture, PDF, Excel."""
        if wanted is FileFormat.PNG and self._picture_lines() > PICTURE_LINES:
            wanted = FileFormat.PDF
        if wanted is FileFormat.PDF and sum(1 + len(goods) for _, goods in self.entries) > PDF_LINES:
            return FileFormat.XLSX
        return wanted

    def file_name(self, wanted: FileFormat) -> str:
        """Safe on any system, and within 255 bytes."""
        whose = re.sub(r"[^\w()（）-]+", "_", self.customer_name)[:40]
        stem = "-".join(filter(None, ("对账单", whose, self.number, self.mark.label)))
        return f"{stem}.{self.fitting(wanted).lower()}"

    def _picture_lines(self) -> int:
        return sum(1 + sum(1 + len(each.item) // _LINE for each in goods) for _, goods in self.entries)


def _summary(entry: Entry) -> str:
    if entry.adjusts:
        return f"前期调整：{entry.adjustment}{entry.type.label}"
    return entry.type.label + (f"（含优惠 {grouped(abs(entry.waived))}）" if entry.waived else "")


def _labelled(**values: str) -> list[str]:
    return [f"{label}：{value}" for label, value in values.items() if value]
