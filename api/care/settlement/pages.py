from datetime import timedelta
from typing import Annotated
from uuid import UUID

from fastapi import Query, Response

from api.care.settlement.routes import Chosen
from api.care.settlement.views import log_access
from api.dependencies import BLANK_IS_NONE, Paged
from api.pages import Render, page_router
from domain.care.archive.keeping import editions_of
from domain.care.dates import month_before
from domain.care.insurance.tables import PolicyVersion
from domain.care.privacy.rules import AccessKind
from domain.care.settlements import generating, queries, refunding
from domain.care.settlements.rules.inputs import Batch
from domain.care.settlements.rules.lifecycles import READERS, SETTLEMENT, SettlementState
from domain.core.actor import Role
from domain.core.errors import Invalid
from domain.core.queries import among, count, page_of
from domain.core.validation import parse

router = page_router("/console/care/settlements")


@router.get("")
async def settlements_page(render: Render, chosen: Chosen, paging: Paged) -> Response:
    tx = render.tx
    tx.actor.require(*READERS)
    waiting = (SettlementState.READY, SettlementState.RETURNED, SettlementState.APPROVED)
    return await render(
        "care/settlement/list.html",
        page=await page_of(tx, chosen, paging),
        states={state: state.label for state in SettlementState},
        counts={state: await count(tx, queries.settlements(tx, state)) for state in waiting},
        unsettled=await count(tx, queries.unsettled(tx)),
    )


@router.get("/batch")
async def batch_page(
    render: Render,
    first: Annotated[str | None, BLANK_IS_NONE, Query(alias="periodStart")] = None,
    last: Annotated[str | None, BLANK_IS_NONE, Query(alias="periodEnd")] = None,
) -> Response:
    """Opening it is the dry run. It shows last month or, once that is settled, this month so far."""
    tx = render.tx
    tx.actor.require(Role.FINANCE)
    today = await tx.today()
    usual = month_before(today), today.replace(day=1) - timedelta(1)
    if not await tx.first(queries.unsettled(tx, *usual)):
        usual = today.replace(day=1), today
    period = {"periodStart": first or str(usual[0]), "periodEnd": last or str(usual[1])}
    try:
        trial, problems = await generating.run_batch(tx, parse(Batch, period | {"dryRun": True})), {}
    except Invalid as refusal:
        trial, problems = None, dict(refusal.problems)
    outside = await count(tx, queries.unsettled(tx)) - sum(it.visits for it in trial.settlements) if trial else 0
    return await render(
        "care/settlement/batch.html",
        period=period,
        trial=trial,
        problems=problems,
        outside=outside,
        most=generating.MOST_CLIENTS,
    )


@router.get("/{settlement_id}")
async def settlement_page(settlement_id: UUID, render: Render) -> Response:
    tx = render.tx
    tx.actor.require(*READERS)
    bill = await queries.bill(tx, settlement_id)
    settlement = bill.settlement
    await log_access(tx, [settlement], f"结算单 {settlement.number}", AccessKind.VIEW)
    used = among(PolicyVersion.id, {item.version_id for item in bill.items})
    return await render.case(
        "care/settlement/settlement.html",
        settlement,
        bill=bill,
        offers=SETTLEMENT.offers(settlement.state, tx.actor.roles),
        versions=await tx.all(tx.select(PolicyVersion).where(used)),
        refunds=await refunding.under_way(tx, settlement),
        editions=await editions_of(tx, settlement),
    )
