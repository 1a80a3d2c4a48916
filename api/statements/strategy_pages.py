from datetime import timedelta
from typing import Annotated
from uuid import UUID

from fastapi import Response
from sqlmodel import col

from api.dependencies import BLANK_IS_NONE, Paged, Read, Words
from api.pages import Render
from api.statements.console import console_router, options, organisation_names
from domain.core.queries import count, page_of
from domain.operations.schedules import pause_of
from domain.statements import bindings, customers, strategies
from domain.statements.outlook import RUNS_AHEAD, outlook_of
from domain.statements.rules.formats import FileFormat
from domain.statements.rules.periods import DailyWindow, Frequency
from domain.statements.rules.selection import CHOOSABLE_TYPES, SaleSubtype
from domain.statements.tables import Customer, Strategy
from domain.statements.targets import targets_of
from domain.statements.timetables import timetable_of
from domain.statements.trials import dry_run
from gateways.temporal import schedule_url

router = console_router("/strategies")

_CHOICES = {
    "windows": options(DailyWindow),
    "types": options(CHOOSABLE_TYPES),
    "subtypes": options(SaleSubtype),
    "formats": options(FileFormat),
}


@router.get("")
async def strategies_page(render: Render, tx: Read) -> Response:
    today = await tx.today()
    last_month = (today.replace(day=1) - timedelta(days=1)).replace(day=1)
    found = await tx.all(tx.select(Strategy).order_by(col(Strategy.created_at)))
    organisations, taken = await organisation_names(tx), {(each.org_id, each.frequency) for each in found}
    drafts = {}
    for frequency, starts_on in ((Frequency.MONTHLY, last_month), (Frequency.DAILY, today)):
        if free := {org_id: name for org_id, name in organisations.items() if (org_id, frequency) not in taken}:
            drafts[frequency.value] = strategies.Terms(name=frequency.label, starts_on=starts_on), free
    return await render(
        "statements/strategies.html",
        outlooks=[await outlook_of(tx, strategy) for strategy in found],
        organisations=organisations,
        drafts=drafts,
        choices=_CHOICES,
    )


@router.get("/{strategy_id}")
async def strategy_page(
    strategy_id: UUID,
    render: Render,
    tx: Read,
    paging: Paged,
    words: Words = "",
    bound: Annotated[bool | None, BLANK_IS_NONE] = None,
) -> Response:
    strategy = await tx.get(Strategy, strategy_id)
    theirs = col(Customer.org_id) == strategy.org_id
    is_bound = col(Customer.id).in_(bindings.bound_to(strategy.id))
    listed = customers.search(tx, words).where(theirs)
    if bound is not None:
        listed = listed.where(is_bound if bound else ~is_bound)
    page = await page_of(tx, listed, paging, default="code,asc")
    ids = [customer.id for customer in page.items]
    outlook = await outlook_of(tx, strategy)
    return await render(
        "statements/strategy.html",
        strategy=strategy,
        organisation=(await organisation_names(tx)).get(strategy.org_id, ""),
        outlook=outlook,
        runs=outlook.runs[:RUNS_AHEAD],
        last=await strategies.last_cycle(tx, strategy),
        changes=[dict(entry, subject="") for entry in await strategies.recent_changes(tx, strategy)],
        pause=await pause_of(tx, timetable_of(strategy)),
        schedule_url=schedule_url(render.services.settings, timetable_of(strategy).schedule_id),
        page=page,
        bound_count=await count(tx, tx.select(Customer).where(theirs, is_bound)),
        unbound_count=await count(tx, tx.select(Customer).where(theirs, ~is_bound)),
        bindings=await bindings.last_changes(tx, strategy, ids),
        targets=await targets_of(tx, ids),
        choices=_CHOICES,
    )


@router.get("/{strategy_id}/dry-run")
async def dry_run_page(
    strategy_id: UUID, render: Render, tx: Read, paging: Paged, words: Words = "", merge: bool = False
) -> Response:
    outlook = await outlook_of(tx, await tx.get(Strategy, strategy_id))
    run = outlook.next_run(merge=merge)
    page = await dry_run(tx, outlook.strategy, run, paging, words)
    return await render("statements/dry_run.html", outlook=outlook, run=run, merge=merge, page=page)
