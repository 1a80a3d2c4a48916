from typing import Annotated
from uuid import UUID

from fastapi import Depends, Response
from sqlmodel import col

from api.dependencies import BLANK_IS_NONE, Calling, Paged, Read, Words
from api.pages import Render, page_router
from domain.core.queries import page_of
from domain.core.transaction import Tx
from domain.core.values import Labelled
from domain.people.tables import Organisation
from domain.statements import queries
from domain.statements.rules.states import CycleState
from domain.statements.tables import READERS, Cycle, Strategy


async def _for_readers(call: Calling) -> None:
    call.actor.require(*READERS)


router = page_router("/console/statements")
router.dependencies.append(Depends(_for_readers))


@router.get("")
async def cycles_page(
    render: Render, tx: Read, paging: Paged, status: Annotated[CycleState | None, BLANK_IS_NONE] = None
) -> Response:
    page = await page_of(tx, tx.select(Cycle).where(Cycle.in_state(status)), paging, default="startsAt,desc")
    names = {strategy.id: strategy.name for strategy in await tx.all(tx.select(Strategy))}
    return await render("statements/cycles.html", page=page, strategies=names, states=_options(CycleState))


@router.get("/cycles/{cycle_id}")
async def cycle_page(cycle_id: UUID, render: Render, tx: Read, paging: Paged, words: Words = "") -> Response:
    cycle = await tx.get(Cycle, cycle_id)
    page = await queries.page_of_results(tx, cycle, paging, words)
    return await render.case(
        "statements/cycle.html",
        cycle,
        window=cycle.window.in_words((await tx.site()).calendar.zone),
        strategy=await tx.get(Strategy, cycle.strategy_id),
        totals=await queries.totals_in(tx, cycle),
        page=page,
        received=await queries.receive_statuses(tx, [result.statement for result in page.items if result.statement]),
    )


def _options(codes: type[Labelled]) -> dict[str, str]:
    return {code.value: code.label for code in codes}


async def _organisations(tx: Tx) -> dict[UUID, str]:
    found = await tx.all(tx.select(Organisation).order_by(col(Organisation.created_at)))
    return {organisation.id: organisation.name for organisation in found}
