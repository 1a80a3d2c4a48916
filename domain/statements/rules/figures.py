"""Drawing up one customer's statement for one window."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime

from domain.statements.rules.documents import DocumentType, Key, Posting
from domain.statements.rules.periods import Window
from domain.statements.rules.selection import Selection

EVERYTHING = Selection()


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
    # It is late or corrected because the strategy now counts it and did not before, or the reverse.
    reselected: bool = False

    @property
    def key(self) -> Key:
        return Key(self.type, self.number)

    @property
    def adjusts(self) -> bool:
        return self.late or self.corrected

    @property
    def adjustment(self) -> str:
        """What an adjustment did, in a word."""
        if self.reselected:
            return "不再计入" if self.corrected else "改为计入"
        return "更正" if self.corrected else "补记"


@dataclass(frozen=True)
class Drawn:
    figures: Figures
    entries: list[Entry]


@dataclass(frozen=True)
class Stated:
    """What a series has counted so far, and by which selection."""

    changes: dict[Key, int]
    selection: Selection = EVERYTHING


def draw_up(
    window: Window, postings: Mapping[Key, Posting], stated: Stated | None = None, selection: Selection = EVERYTHING
) -> Drawn:
    """With nothing `stated` it is the first of a series: whatever is earlier makes its opening, and nothing adjusts."""
    if stated is None:
        earlier = {
            key: posting.change
            for key, posting in selected(postings, selection).items()
            if posting.document.at < (window.end if posting.document.type is DocumentType.OPENING else window.start)
        }
        stated = Stated(earlier, selection)
    entries = sorted(_entries(window, postings, stated, selection), key=lambda entry: not entry.adjusts)
    moved: Counter[DocumentType] = Counter()
    for entry in entries:
        moved[entry.type] += 0 if entry.adjusts else entry.change
    received = -moved[DocumentType.RECEIPT] - moved[DocumentType.RECEIPT_CANCEL]
    figures = Figures(
        opening=sum(stated.changes.values()),
        sales=moved[DocumentType.SALE],
        returns=-moved[DocumentType.RETURN],
        received=received,
        cash_received=received + sum(entry.waived for entry in entries),
        refunds=moved[DocumentType.REFUND],
        adjustments=sum(entry.change for entry in entries if entry.adjusts),
    )
    return Drawn(figures, entries)


def selected(postings: Mapping[Key, Posting], selection: Selection) -> Mapping[Key, Posting]:
    if selection == EVERYTHING:
        return postings
    return {key: each for key, each in postings.items() if selection.admits(key.type, each.document.subtype)}


def counted_by(end: datetime, postings: Mapping[Key, Posting], selection: Selection = EVERYTHING) -> Stated:
    """What a series has counted once it has a statement that ends at `end`, drawn up from these postings."""
    admitted = selected(postings, selection).items()
    return Stated({key: posting.change for key, posting in admitted if posting.document.at < end}, selection)


def _entries(window: Window, postings: Mapping[Key, Posting], stated: Stated, selection: Selection) -> Iterator[Entry]:
    admitted, admitted_before = selected(postings, selection), selected(postings, stated.selection)
    for key, posting in postings.items():
        at = posting.document.at
        counts = key in admitted and at < window.end
        change = posting.change if counts else 0
        reselected = (key in admitted) != (key in admitted_before)
        if key in stated.changes:
            if difference := change - stated.changes[key]:
                yield Entry(*key, at, difference, corrected=True, reselected=reselected and not counts)
        elif counts and (at < window.start or key.type is DocumentType.OPENING):
            yield Entry(*key, at, change, late=True, reselected=reselected)
        elif counts:
            yield Entry(*key, at, change, posting.waived)
