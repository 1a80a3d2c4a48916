"""Lists of send records."""

from typing import NamedTuple
from uuid import UUID

from sqlalchemy import func
from sqlmodel import col, select

from domain.core.queries import Page, Paging, among, mentions, page_of
from domain.core.transaction import Tx
from domain.statements.rules.sends import SendState
from domain.statements.sends.summaries import Send, summaries
from domain.statements.tables import SendRecord, Statement


class Filters(NamedTuple):
    words: str = ""
    state: SendState | None = None
    statement_id: UUID | None = None
    batch_id: UUID | None = None
    # Only those that the clerk has still to do something about.
    troubled: bool = False


class Row(NamedTuple):
    statement: Statement
    send: Send


async def page_of_sends(tx: Tx, paging: Paging, wanted: Filters) -> Page[Row]:
    query = SendRecord.troubled() if wanted.troubled else select(SendRecord).join(Statement)
    query = query.where(
        SendRecord.visible_to(tx.actor),
        SendRecord.in_state(wanted.state),
        mentions(wanted.words, Statement.customer_name, Statement.customer_code, Statement.number),
    )
    if wanted.statement_id:
        query = query.where(col(SendRecord.statement_id) == wanted.statement_id)
    if wanted.batch_id:
        query = query.where(col(SendRecord.batch_id) == wanted.batch_id)
    page = await page_of(tx, query, paging)
    theirs = tx.select(Statement).where(among(Statement.id, [record.statement_id for record in page.items]))
    found = await summaries(tx, await tx.all(theirs), purpose=None)
    rows = {send.record.id: Row(each.statement, send) for each in found.values() for send in each.sends}
    return Page([rows[record.id] for record in page.items], page.page, page.size, page.total)


async def tally(tx: Tx, batch_id: UUID) -> dict[SendState, int]:
    query = select(SendRecord.state, func.count()).where(col(SendRecord.batch_id) == batch_id)
    counts = await tx.session.exec(query.where(SendRecord.visible_to(tx.actor)).group_by(col(SendRecord.state)))
    return {SendState(state): number for state, number in counts}
