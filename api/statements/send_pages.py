from typing import Any
from uuid import UUID

from fastapi import Response

from api.dependencies import Paged, Read
from api.pages import Render
from api.statements.console import console_router, options
from api.statements.sends import Filtered
from domain.core.queries import count
from domain.core.transaction import Tx
from domain.statements.rules.formats import FileFormat
from domain.statements.rules.sends import SendPurpose, SendState
from domain.statements.sending import why_unsendable
from domain.statements.sends.lists import page_of_sends, tally
from domain.statements.sends.summaries import summaries
from domain.statements.tables import SendBatch, SendRecord, Statement
from domain.statements.targets import targets_of

router = console_router("/sends")

_STATES = options(SendState)


@router.get("")
async def sends_page(render: Render, tx: Read, paging: Paged, wanted: Filtered) -> Response:
    return await render(
        "statements/sends.html",
        page=await page_of_sends(tx, paging, wanted),
        troubled=await count(tx, SendRecord.troubled().where(SendRecord.visible_to(tx.actor))),
        states=_STATES,
    )


@router.get("/{batch_id}")
async def send_batch_page(batch_id: UUID, render: Render, tx: Read, paging: Paged, wanted: Filtered) -> Response:
    batch = await tx.get(SendBatch, batch_id)
    page = await page_of_sends(tx, paging, wanted._replace(batch_id=batch.id))
    return await render.case(
        "statements/send_batch.html", batch, page=page, tally=await tally(tx, batch.id), states=_STATES
    )


async def sends_card(tx: Tx, statement: Statement) -> dict[str, Any]:
    """The context of `statements/sends_card.html`."""
    everything = (await summaries(tx, [statement], purpose=None))[statement.id]
    summary = everything.of(SendPurpose.STATEMENT)
    targets = (await targets_of(tx, [statement.customer_id]))[statement.customer_id]
    card = {
        "records": everything.sends,
        "summary": summary,
        "targets": [target for target in targets if target.is_active],
        "owed": summary.owed(targets),
        "refusal": why_unsendable(statement),
        "formats": options(each for each in FileFormat if each is not FileFormat.AUTO),
    }
    return {"sends": card}
