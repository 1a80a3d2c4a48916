"""Which of a customer's documents a strategy puts on statements."""

from dataclasses import dataclass

from domain.core.values import Labelled
from domain.statements.rules.documents import DocumentType


class SaleSubtype(Labelled):
    """A ledger writes, and a document stores, the label."""

    ORDINARY = "ORDINARY", "普通销售"
    CONSIGNMENT = "CONSIGNMENT", "普通铺货"
    MICRO_WAREHOUSE = "MICRO_WAREHOUSE", "微仓铺货"


# An opening always counts, and a cancellation counts whenever receipts do: neither makes sense as a choice.
CHOOSABLE_TYPES = (DocumentType.SALE, DocumentType.RETURN, DocumentType.RECEIPT, DocumentType.REFUND)


@dataclass(frozen=True)
class Selection:
    """By default, everything."""

    types: tuple[DocumentType, ...] = CHOOSABLE_TYPES
    subtypes: tuple[SaleSubtype, ...] = tuple(SaleSubtype)

    def admits(self, type: DocumentType, subtype: str = "") -> bool:
        """`subtype` is as the document stores it. A sale with none is an ordinary one."""
        match type:
            case DocumentType.OPENING:
                return True
            case DocumentType.RECEIPT_CANCEL:
                return DocumentType.RECEIPT in self.types
            case DocumentType.SALE if type in self.types:
                return any(chosen.label == (subtype or SaleSubtype.ORDINARY.label) for chosen in self.subtypes)
        return type in self.types

    @property
    def left_out(self) -> list[str]:
        """In words."""
        subtypes = SaleSubtype if DocumentType.SALE in self.types else ()
        return [each.label for each in (*CHOOSABLE_TYPES, *subtypes) if each not in (*self.types, *self.subtypes)]
