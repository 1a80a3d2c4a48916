"""How far a statement's sales are paid. It is worked out from the ledger as it stands, and never stored."""

from collections import Counter
from collections.abc import Iterable, Mapping
from enum import IntEnum

from domain.statements.rules.documents import DocumentType, Key, Posting

_DEBTS = (DocumentType.OPENING, DocumentType.SALE)


class ReceiveStatus(IntEnum):
    UNPAID = 0
    PART_PAID = 1
    PAID = 2


def receive_status(postings: Mapping[Key, Posting], on_statement: Iterable[Key]) -> ReceiveStatus:
    """With nothing to collect, a statement counts as paid."""
    unpaid = _unpaid(postings)
    sales = [key for key in on_statement if key.type is DocumentType.SALE and key in unpaid]
    if not any(unpaid[key] for key in sales):
        return ReceiveStatus.PAID
    untouched = all(unpaid[key] == postings[key].change for key in sales)
    return ReceiveStatus.UNPAID if untouched else ReceiveStatus.PART_PAID


def _unpaid(postings: Mapping[Key, Posting]) -> dict[Key, int]:
    """What is left of each debt. A credit goes to the sale that it names, and whatever is over to the oldest."""
    debts = {key: posting.change for key, posting in postings.items() if key.type in _DEBTS and posting.change > 0}
    named = _credits_by_sale(postings)
    spare = -sum(posting.change for key, posting in postings.items() if key not in debts)
    for key, debt in debts.items():
        paid = min(max(named[key.number], 0), debt) if key.type is DocumentType.SALE else 0
        debts[key] -= paid
        spare -= paid
    for key, debt in debts.items():
        paid = min(max(spare, 0), debt)
        debts[key] -= paid
        spare -= paid
    return debts


def _credits_by_sale(postings: Mapping[Key, Posting]) -> Counter[str]:
    undone = {number for posting in postings.values() for number in posting.undoes}
    named: Counter[str] = Counter()
    for key, posting in postings.items():
        for reference in posting.document.references:
            if key.type is DocumentType.RETURN or (key.type is DocumentType.RECEIPT and key.number not in undone):
                named[reference.number] += reference.amount + reference.waived
            elif key.type is DocumentType.REFUND:
                # Money given back from a receipt is taken from the sale which that receipt paid.
                receipt = postings.get(Key(DocumentType.RECEIPT, reference.number))
                paid = receipt.document.references if receipt else ()
                named[(paid[-1] if paid else reference).number] -= reference.amount
    return named
