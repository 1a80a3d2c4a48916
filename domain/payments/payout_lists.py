"""Finding payouts and payees."""

from dataclasses import dataclass
from datetime import date
from uuid import UUID

from sqlmodel.sql.expression import SelectOfScalar

from domain.core.queries import mentions
from domain.core.transaction import Tx
from domain.payments.periods import on_days
from domain.payments.rules.payouts import PayoutKind, PayoutState
from domain.payments.tables.payouts import Payee, Payout


@dataclass(frozen=True)
class Wanted:
    words: str = ""
    state: PayoutState | None = None
    kind: PayoutKind | None = None
    payee_id: UUID | None = None
    charge_id: UUID | None = None
    # The first and the last day on which it became owed.
    since: date | None = None
    until: date | None = None


async def payouts(tx: Tx, wanted: Wanted) -> SelectOfScalar[Payout]:
    days = on_days(Payout.created_at, wanted.since, wanted.until, (await tx.site()).calendar.zone)
    texts = (Payout.payee_name, Payout.line_number, Payout.out_no, Payout.wechat_no, Payout.serial)
    exact = {name: value for name in ("state", "kind", "payee_id", "charge_id") if (value := getattr(wanted, name))}
    return tx.select(Payout).filter_by(**exact).where(mentions(wanted.words, *texts), days)


def payees(tx: Tx, words: str, state: str | None) -> SelectOfScalar[Payee]:
    return tx.select(Payee).where(Payee.in_state(state), mentions(words, Payee.name))
