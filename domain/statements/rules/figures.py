"""Drawing up one customer's statement for one window."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime

from domain.statements.rules.documents import DocumentType, Key, Posting
from domain.statements.rules.periods import Window


@dataclass(frozen=True)
class Figures:
    opening: int
    sales: int
    returns: int
    # Cash plus amounts waived. Both this and the cash alone are net of cancellations.
    received: int
    cash_received: int
    refunds: int
    adjustments: int

    @property
    def closing(self) -> int:
        return self.opening + self.sales - self.returns - self.received + self.refunds + self.adjustments


@dataclass(frozen=True)
class Entry:
    """One document on a statement."""

    type: DocumentType
    number: str
    at: datetime
    change: int
    waived: int = 0
    # It belongs to an earlier period, whose statement did not have it.
    late: bool = False
    # An earlier statement had it otherwise; `change` is the difference.
    corrected: bool = False

    @property
    def key(self) -> Key:
        return Key(self.type, self.number)

    @property
    def adjusts(self) -> bool:
        return self.late or self.corrected


@dataclass(frozen=True)
class Drawn:
    figures: Figures
    entries: list[Entry]


def draw_up(window: Window, postings: Mapping[Key, Posting], stated: Iterable[Posting] | None = None) -> Drawn:
    """`stated` is what the series has counted so far; None for its first statement, which has no adjustments."""
    if stated is None:
        stated = [
            posting
            for posting in postings.values()
            if posting.document.at < (window.end if posting.document.type is DocumentType.OPENING else window.start)
        ]
    counted = {posting.document.key: posting.change for posting in stated}
    entries = sorted(_entries(window, postings, counted), key=lambda entry: not entry.adjusts)
    moved: Counter[DocumentType] = Counter()
    for entry in entries:
        moved[entry.type] += 0 if entry.adjusts else entry.change
    received = -moved[DocumentType.RECEIPT] - moved[DocumentType.RECEIPT_CANCEL]
    figures = Figures(
        opening=sum(counted.values()),
        sales=moved[DocumentType.SALE],
        returns=-moved[DocumentType.RETURN],
        received=received,
        cash_received=received + sum(entry.waived for entry in entries),
        refunds=moved[DocumentType.REFUND],
        adjustments=sum(entry.change for entry in entries if entry.adjusts),
    )
    return Drawn(figures, entries)


def counted_by(end: datetime, postings: Mapping[Key, Posting]) -> list[Posting]:
    """What a series has counted once it has a statement that ends at `end`, drawn up from these postings."""
    return [posting for posting in postings.values() if posting.document.at < end]


def _entries(window: Window, postings: Mapping[Key, Posting], counted: Mapping[Key, int]) -> Iterator[Entry]:
    for key, posting in postings.items():
        at = posting.document.at
        change = posting.change if at < window.end else 0
        if key in counted:
            if change != counted[key]:
                yield Entry(*key, at, change - counted[key], corrected=True)
        elif at < window.start or (at < window.end and key.type is DocumentType.OPENING):
            yield Entry(*key, at, change, late=True)
        elif at < window.end:
            yield Entry(*key, at, change, posting.waived)
