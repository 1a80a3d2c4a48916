"""A month's statements straight from a file, as the first of a series would be drawn up."""

from collections import defaultdict
from dataclasses import asdict, replace
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

from domain.core.faults import Fault
from domain.core.money import in_capitals, to_yuan
from domain.files.tabular.faults import BadTable
from domain.statements.rules.ageing import age
from domain.statements.rules.documents import DocumentType, Filed, Key, Ledger, post
from domain.statements.rules.figures import draw_up
from domain.statements.rules.periods import Frequency, Period
from domain.statements.rules.receipts import ReceiveStatus, receive_status
from domain.statements.rules.sheet import Sheet


def preview_month(ledger: Ledger, month: date, zone: ZoneInfo, issuer: str) -> list[tuple[Sheet, ReceiveStatus]]:
    """For each customer with a balance or a movement, in the order of their codes."""
    window = Period.containing(Frequency.MONTHLY, month).window(zone)
    accounts: defaultdict[str, dict[Key, Filed]] = defaultdict(dict)
    for filed in ledger.documents:
        accounts[filed.customer][filed.document.key] = filed
    previews: list[tuple[Sheet, ReceiveStatus]] = []
    faults: list[Fault] = []
    for code, account in sorted(accounts.items()):
        try:
            postings = post(filed.document for filed in account.values())
        except BadTable as bad:
            (fault,) = bad.faults
            cancellation = account[Key(DocumentType.RECEIPT_CANCEL, str(fault.facts[0]))]
            faults.append(replace(fault, row=cancellation.row))
            continue
        drawn = draw_up(window, postings)
        if drawn.figures.opening or drawn.entries:
            keys = [entry.key for entry in drawn.entries]
            sheet = Sheet(
                issuer=issuer,
                number=f"预览{month:%Y%m}-{len(previews) + 1:04}",
                issued_at=datetime.now(UTC),
                customer_code=code,
                customer_name=ledger.customers[code] or code,
                window=window,
                zone=zone,
                figures=drawn.figures,
                entries=[(entry, account[key].goods) for entry, key in zip(drawn.entries, keys, strict=True)],
                ageing=age(postings, window.end, zone),
            )
            previews.append((sheet, receive_status(postings, keys)))
    if faults:
        raise BadTable(faults)
    return previews


def printed(sheet: Sheet, status: ReceiveStatus) -> dict[str, object]:
    amounts = asdict(sheet.figures) | {"closing": sheet.figures.closing}
    return {
        "customer": sheet.customer_code,
        **{name: f"{to_yuan(fen):.2f}" for name, fen in amounts.items()},
        "closing_capital": in_capitals(sheet.figures.closing),
        "receive_status": status,
    }
