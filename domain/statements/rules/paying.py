"""What a customer is offered to pay on a statement, and how the money is written into their ledger."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from domain.core.actor import SYSTEM
from domain.core.lifecycle import NEW, STAY, Lifecycle, Move
from domain.core.values import Labelled
from domain.statements.rules.documents import PAID_ONLINE, Document, DocumentType, Filed, Key, Posting, Reference
from domain.statements.rules.receipts import settle
from domain.statements.rules.selection import Selection

# Keeps our numbers apart from those of the customer's ERP.
PREFIX = "LZ-"
# An offer's `Progress.step` while money has moved, or the ledger has changed, since it last looked.
BEHIND = "BEHIND"


class OfferState(Labelled):
    OPEN = "OPEN", "等待客户付款", "waiting"
    ENDED = "ENDED", "已结束"


OFFER = Lifecycle(
    "statement_offer",
    "在线付款",
    [
        Move("create", "客户发起付款", NEW, OfferState.OPEN, SYSTEM, wakes="offered"),
        Move("extend", "客户再次发起", (OfferState.OPEN,), STAY, SYSTEM, routine=True),
        Move("end", "结束", (OfferState.OPEN,), OfferState.ENDED, SYSTEM, wakes="ended"),
    ],
    final=(OfferState.ENDED,),
)


@dataclass(frozen=True)
class Movement:
    """Money that came or went back through a statement's page."""

    type: DocumentType
    number: str
    at: datetime
    amount: int
    # The receipt that is refunded or cancelled.
    receipt: str | None = None

    @property
    def key(self) -> Key:
        return Key(self.type, self.number)

    @property
    def paid(self) -> int:
        return self.amount if self.type is DocumentType.RECEIPT else -self.amount


def unpaid_of(stated: Iterable[Key], selection: Selection, postings: Mapping[Key, Posting]) -> dict[Key, int]:
    """What is left today of the debts that a statement counted, oldest first.

    A sale that its strategy leaves out takes no credit here, just as it takes none from the statement's closing.
    """
    counted = {
        key: posting
        for key, posting in postings.items()
        if key.type is not DocumentType.SALE or selection.admits(key.type, posting.document.subtype)
    }
    debts = set(stated)
    return {key: left for key, left in settle(counted).unpaid.items() if left and key in debts}


def payable(closing: int, unpaid: int, own: Iterable[Movement], unwritten: Iterable[Movement]) -> int:
    """Never more than the statement shows. `unwritten` is the customer's money that the ledger does not have yet."""
    on_its_way = sum(max(each.paid, 0) for each in unwritten)
    return max(0, min(unpaid - on_its_way, closing - sum(each.paid for each in own)))


def filed(movement: Movement, customer: str, unpaid: Mapping[Key, int]) -> Filed:
    """A receipt names the sales that it was paid for, so that no other debt takes it."""
    document = Document(movement.type, movement.number, movement.at, movement.amount)
    references, left = [], movement.amount
    if movement.receipt:
        references.append(Reference(movement.receipt, movement.amount, 0))
    else:
        for key, debt in unpaid.items():
            if left and key.type is DocumentType.SALE:
                references.append(Reference(key.number, min(debt, left), 0))
            left -= min(debt, left)
    return Filed(customer, replace(document, references=tuple(references)), (), None, 0, PAID_ONLINE)
