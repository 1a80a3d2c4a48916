"""How old a customer's unpaid debts were at a given moment."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from domain.statements.rules.documents import Key, Posting
from domain.statements.rules.receipts import settle

_LAST_DAYS = (30, 60, 90, 180, 365)
BANDS = ("30 天内", "31–60 天", "61–90 天", "91–180 天", "181–365 天", "1 年以上")
CREDIT = "预收及未核销"


@dataclass(frozen=True)
class Debt:
    key: Key
    day: date
    days: int
    amount: int
    unpaid: int

    @property
    def band(self) -> int:
        return bisect_left(_LAST_DAYS, self.days)


@dataclass(frozen=True)
class Ageing:
    """In fen. `bands` follows `BANDS`."""

    bands: tuple[int, ...] = (0,) * len(BANDS)
    # Zero or less.
    credit: int = 0

    @property
    def total(self) -> int:
        return sum(self.bands) + self.credit

    @property
    def columns(self) -> list[tuple[str, int]]:
        """Labels and amounts, which add up to the total."""
        return [*zip(BANDS, self.bands, strict=True), (CREDIT, self.credit)]

    def __add__(self, other: "Ageing") -> "Ageing":
        return Ageing(tuple(map(sum, zip(self.bands, other.bands, strict=True))), self.credit + other.credit)


def age(postings: Mapping[Key, Posting], end: datetime, zone: ZoneInfo) -> Ageing:
    """Of the documents dated before `end`, so that a later payment changes nothing."""
    return banded(*open_debts(postings, end, zone))


def open_debts(postings: Mapping[Key, Posting], end: datetime, zone: ZoneInfo) -> tuple[list[Debt], int]:
    """Oldest first, and the unapplied credit. A debt made on the last day before `end` is 0 days old."""
    settled = settle({key: posting for key, posting in postings.items() if posting.document.at < end})
    last_day = (end - timedelta.resolution).astimezone(zone).date()
    days = {key: postings[key].document.at.astimezone(zone).date() for key, left in settled.unpaid.items() if left}
    debts = [
        Debt(key, day, (last_day - day).days, postings[key].change, settled.unpaid[key]) for key, day in days.items()
    ]
    return sorted(debts, key=lambda debt: debt.day), -settled.credit


def banded(debts: Iterable[Debt], credit: int) -> Ageing:
    bands = [0] * len(BANDS)
    for debt in debts:
        bands[debt.band] += debt.unpaid
    return Ageing(tuple(bands), credit)
