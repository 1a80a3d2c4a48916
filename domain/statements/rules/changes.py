"""What a ledger would change in the stored one. Both are gone through in batches, so neither is held whole."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from typing import NamedTuple

from pydantic import TypeAdapter

from domain.core.faults import Fault
from domain.files.tabular.faults import MOST_FAULTS, BadTable
from domain.statements.rules.documents import PAID_ONLINE, Document, DocumentType, Filed, Goods, Ledger, Reference, post
from domain.statements.rules.faults import Cause

MOST_SHOWN = 100

_LINES_IN_A_BATCH = 2000
_MOST_CANCELLATIONS = 5000
# These often share a number with another customer's document, or with their receipt.
_SHARE_NUMBERS = (DocumentType.OPENING, DocumentType.RECEIPT_CANCEL)
_GOODS, _REFERENCES = TypeAdapter(tuple[Goods, ...]), TypeAdapter(tuple[Reference, ...])


class Packed(NamedTuple):
    """A document ready to be stored. After the first two, the fields are columns of the stored ledger."""

    row: int
    customer: str
    type: str
    number: str
    at: datetime
    amount: int
    waived: int
    refers_to: str
    goods: str
    due_date: date | None
    subtype: str
    digest: str


class Stored(NamedTuple):
    """The latest version of a stored document."""

    customer: str
    type: str
    number: str
    edition: int
    at: datetime
    amount: int
    waived: int
    digest: str


@dataclass(frozen=True)
class Parcel:
    """A ledger on its way in."""

    customers: dict[str, str]
    batches: Callable[[], Iterable[Sequence[Packed]]]
    # The headings of the columns that were not read.
    ignored: Sequence[str] = ()

    @classmethod
    def of(cls, ledger: Ledger) -> "Parcel":
        batches = list(in_batches(sorted(ledger.documents, key=lambda filed: filed.document.number)))
        return cls(ledger.customers, lambda: batches)


def in_batches(documents: Iterable[Filed]) -> Iterator[list[Packed]]:
    """Of documents in the order of their numbers. Those that share a number are never parted."""
    batch: list[Packed] = []
    lines = 0
    for filed in documents:
        if lines >= _LINES_IN_A_BATCH and filed.document.number != batch[-1].number:
            yield batch
            batch, lines = [], 0
        batch.append(_packed(filed))
        lines += len(filed.goods) or 1
    if batch:
        yield batch


@dataclass
class Changes:
    # Of the new documents, by type.
    counts: Counter[DocumentType] = field(default_factory=Counter)
    amounts: Counter[DocumentType] = field(default_factory=Counter)
    corrected: int = 0
    unchanged: int = 0
    # By customer, the row of a new opening.
    openings: dict[str, int] = field(default_factory=dict)
    # The first few of each.
    cancellations: list[Packed] = field(default_factory=list)
    additions: list[Packed] = field(default_factory=list)
    corrections: list[tuple[Stored, Packed]] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    # New receipts and refunds that look like money paid online.
    suspects: list[Fault] = field(default_factory=list)
    # The latest edition that wrote any of the documents to be corrected.
    overwrites: int = 0
    # For each batch, a byte for each document: whether it is to be written.
    fresh: list[bytes] = field(default_factory=list)

    @property
    def added(self) -> int:
        return self.counts.total()

    def take(self, batch: Sequence[Packed], stored: Iterable[Stored]) -> list[Packed]:
        """`stored` has every document that shares a number with one of the batch. Gives those that are new."""
        left = {(each.customer, each.type, each.number): each for each in stored}
        pairs = [(left.pop((new.customer, new.type, new.number), None), new) for new in batch]
        # A new document may be one of these with its customer or type put right, and would then count twice.
        taken = {old.number for old in left.values() if old.type not in _SHARE_NUMBERS and (old.amount or old.waived)}
        for old, new in pairs:
            if new.type == DocumentType.RECEIPT_CANCEL and len(self.cancellations) < _MOST_CANCELLATIONS:
                self.cancellations.append(new)
            if old is None:
                self._add(new, refiled=new.number in taken and new.type not in _SHARE_NUMBERS)
            elif _same(old, new):
                self.unchanged += 1
            elif old.digest == PAID_ONLINE:
                self.faults.append(Fault(Cause.PAID_ONLINE, (new.number,), new.row))
            else:
                self.corrected += 1
                self.overwrites = max(self.overwrites, old.edition)
                if len(self.corrections) < MOST_FAULTS:
                    self.corrections.append((old, new))
        self.fresh.append(bytes(old is None or not _same(old, new) for old, new in pairs))
        return [new for old, new in pairs if old is None]

    def _add(self, new: Packed, *, refiled: bool) -> None:
        type = DocumentType(new.type)
        self.counts[type] += 1
        self.amounts[type] += new.amount
        if type is DocumentType.OPENING:
            self.openings[new.customer] = new.row
        if len(self.additions) < MOST_SHOWN:
            self.additions.append(new)
        if refiled and len(self.faults) < MOST_FAULTS:
            self.faults.append(Fault(Cause.REFILED, (new.number,), new.row))


def receipts_named(cancellation: Packed) -> list[str]:
    return [each.number for each in _REFERENCES.validate_json(cancellation.refers_to)] or [cancellation.number]


def unmatched(cancellations: Iterable[Packed], documents: Iterable[Stored | Packed]) -> Iterator[Fault]:
    """Cancellations that would fail their customer's statement. Of two `documents` with one key, the later counts."""
    receipts = {
        (each.customer, each.number): Document(DocumentType.RECEIPT, each.number, each.at, each.amount, each.waived)
        for each in documents
        if each.type == DocumentType.RECEIPT
    }
    for new in cancellations:
        references = _REFERENCES.validate_json(new.refers_to)
        cancellation = Document(DocumentType.RECEIPT_CANCEL, new.number, new.at, new.amount, new.waived, references)
        try:
            post([cancellation, *filter(None, (receipts.get((new.customer, each)) for each in receipts_named(new)))])
        except BadTable as bad:
            yield replace(bad.faults[0], row=new.row)


def _same(old: Stored, new: Packed) -> bool:
    """An ERP's copy of what was paid online has its own date and references, so only the money is compared."""
    if old.digest != PAID_ONLINE:
        return old.digest == new.digest
    return new.type == DocumentType.RECEIPT_CANCEL or (old.amount, old.waived) == (new.amount, new.waived)


def _packed(filed: Filed) -> Packed:
    document = filed.document
    return Packed(
        row=filed.row,
        customer=filed.customer,
        type=document.type.value,
        number=document.number,
        at=document.at,
        amount=document.amount,
        waived=document.waived,
        refers_to=_REFERENCES.dump_json(document.references).decode(),
        goods=_GOODS.dump_json(filed.goods).decode(),
        due_date=filed.due_date,
        subtype=document.subtype,
        digest=filed.digest,
    )
