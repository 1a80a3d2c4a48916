"""A ledger's documents, and what each does to a customer's balance."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from domain.core.values import Labelled
from domain.files.tabular.faults import BadTable
from domain.statements.rules.faults import Cause


class DocumentType(Labelled):
    """In the order in which documents of the same moment are listed."""

    OPENING = "opening", "期初"
    SALE = "sale", "销售"
    RETURN = "return", "退货"
    RECEIPT = "receipt", "收款"
    RECEIPT_CANCEL = "receipt_cancel", "撤销收款"
    REFUND = "refund", "退款"


_RANK = {type: rank for rank, type in enumerate(DocumentType)}

# The digest of a document that the platform wrote itself, for money paid from a statement's page. It never changes.
PAID_ONLINE = "online"


class Key(NamedTuple):
    """What names a document within one customer's ledger, through all its corrections."""

    type: DocumentType
    number: str


@dataclass(frozen=True, slots=True)
class Goods:
    item: str
    category: str
    quantity: Decimal | None
    price: Decimal | None
    amount: int


@dataclass(frozen=True, slots=True)
class Reference:
    """The part of a document that is meant for one sale or receipt."""

    number: str
    amount: int
    waived: int


@dataclass(frozen=True, slots=True)
class Document:
    type: DocumentType
    number: str
    at: datetime
    # Only an opening or a sale can be negative.
    amount: int
    waived: int = 0
    references: tuple[Reference, ...] = ()
    subtype: str = ""

    @property
    def key(self) -> Key:
        return Key(self.type, self.number)


@dataclass(frozen=True, slots=True)
class Filed:
    """A document as a file gives it, with the details that no figure depends on."""

    customer: str
    document: Document
    goods: tuple[Goods, ...]
    due_date: date | None
    row: int
    # Equal for equal content, however the file spells and orders it.
    digest: str


@dataclass(frozen=True)
class Ledger:
    # By code. A name may be empty.
    customers: dict[str, str]
    documents: list[Filed]


@dataclass(frozen=True, slots=True)
class Posting:
    """A document's effect: `change` is added to what the customer owes, and `waived` is the part that is not cash."""

    document: Document
    change: int
    waived: int = 0
    # For a cancellation: the receipts that it undid.
    undoes: tuple[str, ...] = ()


def post(documents: Iterable[Document]) -> dict[Key, Posting]:
    """One customer's postings, oldest first."""
    ordered = sorted(documents, key=lambda document: (document.at, _RANK[document.type], document.number))
    receipts = {document.number: document for document in ordered if document.type is DocumentType.RECEIPT}
    undone: set[str] = set()
    postings = {}
    for document in ordered:
        match document.type:
            case DocumentType.RECEIPT_CANCEL:
                posting = _cancel(document, receipts, undone)
                undone.update(posting.undoes)
            case DocumentType.RECEIPT | DocumentType.RETURN:
                posting = Posting(document, -document.amount - document.waived, -document.waived)
            case _:
                posting = Posting(document, document.amount)
        postings[document.key] = posting
    return postings


def _cancel(cancellation: Document, receipts: dict[str, Document], undone: set[str]) -> Posting:
    """Reverse each receipt and its waiver, once. A receipt older than the ledger is reversed as written."""
    named = cancellation.references or (Reference(cancellation.number, cancellation.amount, cancellation.waived),)
    cash = cancellation.amount - sum(reference.amount for reference in named)
    waived = cancellation.waived - sum(reference.waived for reference in named)
    undoes = []
    for reference in named:
        receipt = receipts.get(reference.number)
        facts = cancellation.number, reference.number
        if receipt is None and not (reference.amount or reference.waived):
            raise BadTable.because(Cause.NO_RECEIPT, *facts)
        if receipt and reference.amount not in (0, receipt.amount, receipt.amount + receipt.waived):
            raise BadTable.because(Cause.OTHER_AMOUNT, *facts)
        # A date with no time means some time that day.
        if receipt and cancellation.at + timedelta(days=1) <= receipt.at:
            raise BadTable.because(Cause.BEFORE_RECEIPT, *facts)
        if reference.number not in undone:
            cash += (receipt or reference).amount
            waived += (receipt or reference).waived
            undoes.append(reference.number)
    return Posting(cancellation, cash + waived, waived, tuple(undoes))
