"""The stored ledger: importing into it, and reading it as it stood at any edition."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from sqlalchemy import Text, any_, func, insert, literal
from sqlalchemy import select as select_columns
from sqlmodel import col, select

from domain.core.actor import Role
from domain.core.columns import array
from domain.core.errors import Invalid, Problem
from domain.core.transaction import Tx
from domain.files.tables import StoredFile
from domain.people.tables import Organisation
from domain.statements.rules.documents import Document, DocumentType, Filed, Key, Ledger, Posting, post
from domain.statements.rules.faults import MOST_FAULTS, Cause, Fault
from domain.statements.tables import Customer, LedgerDocument, LedgerImport

_ROWS_AT_ONCE = 1000
# These often share a number with another customer's document, or with their receipt.
_SHARE_NUMBERS = (DocumentType.OPENING, DocumentType.RECEIPT_CANCEL)


def refusal(faults: Sequence[Fault]) -> Invalid:
    count = f"至少 {MOST_FAULTS}" if len(faults) >= MOST_FAULTS else len(faults)
    problems = [Problem(f"rows[{fault.row}]" if fault.row else "file", fault.chinese) for fault in faults[:MOST_FAULTS]]
    return Invalid(f"往来账有 {count} 处问题，整个文件都没有导入", problems)


async def import_ledger(
    tx: Tx, org_id: UUID | None, file: StoredFile, ledger: Ledger, *, accept_corrections: bool
) -> LedgerImport:
    """Add what is new, and a new version of what has changed. A document that the file leaves out stays as it is."""
    tx.actor.require(Role.CLERK)
    org_id = (await tx.lock(Organisation, org_id or tx.actor.org_id)).id
    known = await _digests(tx, org_id, {filed.document.number for filed in ledger.documents})
    fresh = [filed for filed in ledger.documents if known.get(_whose(filed)) != filed.digest]
    corrected = [filed for filed in fresh if _whose(filed) in known]
    doubts = [(Cause.REFILED, filed) for filed in _refiled(ledger, known)]
    doubts += [(Cause.CHANGED, filed) for filed in corrected if not accept_corrections]
    if doubts:
        raise refusal([Fault(cause, (filed.document.number,), filed.row) for cause, filed in doubts])

    customers, new_customers = await _enrol(tx, org_id, ledger.customers)
    file.org_id = org_id
    await tx.create(file)
    done = LedgerImport(
        org_id=org_id,
        edition=await latest_edition(tx, org_id) + 1,
        file_id=file.id,
        file_name=file.name,
        new_customers=new_customers,
        added=len(fresh) - len(corrected),
        corrected=len(corrected),
        unchanged=len(ledger.documents) - len(fresh),
    )
    await tx.create(done)
    for start in range(0, len(fresh), _ROWS_AT_ONCE):
        rows = [_row(done, customers[filed.customer], filed) for filed in fresh[start : start + _ROWS_AT_ONCE]]
        await tx.session.exec(insert(LedgerDocument), params=rows)
    return done


async def latest_edition(tx: Tx, org_id: UUID) -> int:
    return await tx.first(select(func.max(LedgerImport.edition)).where(col(LedgerImport.org_id) == org_id)) or 0


@dataclass
class Account:
    """Every version of one customer's documents, without their goods."""

    # Edition, row id and content, oldest edition first.
    versions: list[tuple[int, int, Document]] = field(default_factory=list)

    def postings(self, edition: int | None = None) -> dict[Key, Posting]:
        return post(document for _, document in self._as_of(edition).values())

    def row_ids(self, edition: int) -> dict[Key, int]:
        return {key: row_id for key, (row_id, _) in self._as_of(edition).items()}

    def _as_of(self, edition: int | None) -> dict[Key, tuple[int, Document]]:
        return {
            document.key: (row_id, document)
            for learned, row_id, document in self.versions
            if edition is None or learned <= edition
        }


async def accounts(tx: Tx, customer_ids: Iterable[UUID]) -> defaultdict[UUID, Account]:
    """Of customers whom the caller has been allowed to read."""
    names = ("customer_id", "edition", "id", "type", "number", "at", "amount", "waived", "refers_to")
    query = select_columns(*(getattr(LedgerDocument, name) for name in names))
    query = query.where(col(LedgerDocument.customer_id).in_(customer_ids)).order_by(col(LedgerDocument.edition))
    found: defaultdict[UUID, Account] = defaultdict(Account)
    for customer_id, edition, row_id, *content in await (await tx.session.connection()).execute(query):
        found[customer_id].versions.append((edition, row_id, Document(*content)))
    return found


def _whose(filed: Filed) -> tuple[str, Key]:
    return filed.customer, filed.document.key


async def _digests(tx: Tx, org_id: UUID, numbers: Collection[str]) -> dict[tuple[str, Key], str]:
    """Of the latest version of each stored document that has one of these numbers."""
    query = (
        select(Customer.code, LedgerDocument.type, LedgerDocument.number, LedgerDocument.digest)
        .join(Customer)
        .where(col(LedgerDocument.org_id) == org_id)
        .where(col(LedgerDocument.number) == any_(literal(list(numbers), array(Text))))
        .order_by(col(LedgerDocument.edition))
    )
    rows = await tx.session.exec(query)
    return {(code, Key(DocumentType(type), number)): digest for code, type, number, digest in rows}


def _refiled(ledger: Ledger, known: Collection[tuple[str, Key]]) -> list[Filed]:
    """New documents that may be stored ones with their customer or type put right. Adding them would count twice."""
    absent = set(known) - {_whose(filed) for filed in ledger.documents}
    taken = {key.number for _, key in absent if key.type not in _SHARE_NUMBERS}
    return [
        filed
        for filed in ledger.documents
        if filed.document.number in taken and filed.document.type not in _SHARE_NUMBERS and _whose(filed) not in known
    ]


async def _enrol(tx: Tx, org_id: UUID, names: dict[str, str]) -> tuple[dict[str, UUID], int]:
    """Every customer's id by code, and how many of them are new. Names follow the file."""
    old = {each.code: each for each in await tx.all(tx.system.select(Customer).where(col(Customer.org_id) == org_id))}
    new = [Customer(org_id=org_id, code=code, name=name or code) for code, name in names.items() if code not in old]
    await tx.create_all(new)
    for code, customer in old.items():
        if names.get(code) and names[code] != customer.name:
            async with tx.act(Customer, customer.id, "edit"):
                customer.name = names[code]
    return {customer.code: customer.id for customer in (*old.values(), *new)}, len(new)


def _row(done: LedgerImport, customer_id: UUID, filed: Filed) -> dict[str, Any]:
    document = filed.document
    return {
        "tenant_id": done.tenant_id,
        "org_id": done.org_id,
        "customer_id": customer_id,
        "type": document.type,
        "number": document.number,
        "edition": done.edition,
        "at": document.at,
        "learned_at": done.created_at,
        "amount": document.amount,
        "waived": document.waived,
        "refers_to": document.references,
        "goods": filed.goods,
        "due_date": filed.due_date,
        "subtype": filed.subtype,
        "digest": filed.digest,
    }
