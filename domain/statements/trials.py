"""A dry run: what the next cycle would make of the ledger as it stands. Nothing is written."""

from dataclasses import dataclass

from sqlmodel import col

from domain.core.queries import Page, Paging, page_of
from domain.core.transaction import Tx
from domain.statements import customers
from domain.statements.bindings import served_by
from domain.statements.drawing import Drawing, draw
from domain.statements.rules.periods import Run
from domain.statements.rules.sends import waiver
from domain.statements.rules.states import Sending
from domain.statements.tables import Customer, Strategy, Target
from domain.statements.targets import targets_of


@dataclass(frozen=True)
class Trial:
    customer: Customer
    drawing: Drawing | None = None
    failure: str | None = None
    # Why it would not be sent, or else where it would go.
    unsent: Sending | None = None
    targets: tuple[Target, ...] = ()


async def dry_run(tx: Tx, strategy: Strategy, run: Run, paging: Paging, words: str = "") -> Page[Trial]:
    query = customers.search(tx, words).where(col(Customer.id).in_(served_by(strategy.id)))
    page = await page_of(tx, query, paging, default="code,asc")
    ids = [customer.id for customer in page.items]
    drawn, targets = await draw(tx, strategy, run.window, ids), await targets_of(tx, ids)
    trials = [_trial(strategy, each, drawn[each.id], targets[each.id]) for each in page.items]
    return Page(trials, page.page, page.size, page.total)


def _trial(strategy: Strategy, customer: Customer, drawn: Drawing | str, targets: list[Target]) -> Trial:
    if isinstance(drawn, str):
        return Trial(customer, failure=drawn)
    waived = waiver(drawn.figures.closing, auto_send=strategy.auto_send, send_without_debt=strategy.send_without_debt)
    active = tuple(target for target in targets if target.is_active)
    if waived or not active:
        return Trial(customer, drawn, unsent=waived or Sending.NO_TARGET)
    return Trial(customer, drawn, targets=active)
