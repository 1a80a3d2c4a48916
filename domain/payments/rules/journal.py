"""The chart of accounts, and the lines of an entry. A debit is positive and a credit negative, in fen."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from domain.core.actor import SYSTEM
from domain.core.lifecycle import NEW, Lifecycle, Move
from domain.core.values import Labelled
from domain.payments.rules.parties import Part, Parts, Party


class Account(Labelled):
    # Where the money is.
    WECHAT = "WECHAT", "微信商户资金"
    BANK = "BANK", "银行存款"
    CASH = "CASH", "现金"
    # Who owes, and who is owed.
    RECEIVABLE = "RECEIVABLE", "应收款"
    OVERPAID = "OVERPAID", "多收待退款"
    PAYABLE = "PAYABLE", "应付款"
    # What the platform earns and spends.
    REVENUE = "REVENUE", "收入"
    REFUNDS = "REFUNDS", "退款"
    WRITE_OFFS = "WRITE_OFFS", "核销"
    SHARES = "SHARES", "分成支出"
    SUBSIDIES = "SUBSIDIES", "补贴支出"
    WAGES = "WAGES", "绩效支出"
    FEES = "FEES", "手续费"
    SUNDRY = "SUNDRY", "期初及其他"


# Each line on these names a party, and together they are that party's balance. The rest are the platform's own.
PERSONAL = (Account.RECEIVABLE, Account.OVERPAID, Account.PAYABLE)


class EntryState(Labelled):
    POSTED = "POSTED", "已记账", "good"


ENTRY = Lifecycle("entry", "分录", [Move("create", "记账", NEW, EntryState.POSTED, SYSTEM)], final=[EntryState.POSTED])


@dataclass(frozen=True)
class Line:
    account: Account
    fen: int
    party: Party | None = None
    part: Part | None = None


def debit(account: Account, amount: int | Parts, party: Party | None = None) -> list[Line]:
    """An amount in parts makes a line for each part."""
    if isinstance(amount, Parts):
        return [Line(account, fen, party, part) for part, fen in amount.by_part().items()]
    return [Line(account, amount, party)]


def credit(account: Account, amount: int | Parts, party: Party | None = None) -> list[Line]:
    return opposite(debit(account, amount, party))


def opposite(lines: Iterable[Line]) -> list[Line]:
    return [replace(line, fen=-line.fen) for line in lines]


def tidy(lines: Iterable[Line]) -> list[Line]:
    """Like lines merged, empty ones dropped, and the debits first. Raises if they cannot be an entry."""
    sums: Counter[Line] = Counter()
    for line in lines:
        sums[replace(line, fen=0)] += line.fen
    kept = sorted((replace(line, fen=fen) for line, fen in sums.items() if fen), key=lambda line: line.fen < 0)
    if difference := sum(line.fen for line in kept):
        raise ValueError(f"debits and credits differ by {difference} fen")
    if any(line.account in PERSONAL and not line.party for line in kept):
        raise ValueError("a line on a personal account must name its party")
    return kept
