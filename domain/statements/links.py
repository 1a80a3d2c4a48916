"""The links that open a statement for its customer."""

from collections.abc import Collection, Sequence
from datetime import timedelta
from uuid import UUID

from sqlmodel import col

from domain.core.signing import new_link_key
from domain.core.transaction import Tx
from domain.statements.rounds import enrol
from domain.statements.rules.replies import LinkState
from domain.statements.tables import Reply, Statement, StatementLink


async def paths_for(tx: Tx, statements: Sequence[Statement]) -> dict[UUID, str]:
    """By statement, for a batch that is really going out: from now on its customers' confirmation is awaited.

    A path holds no secret, so it goes into `Delivery.path` as it is. `Signer.complete` signs it at the last moment.
    """
    return {statement_id: link.path for statement_id, link in (await issue(tx, statements)).items()}


async def issue(tx: Tx, statements: Sequence[Statement]) -> dict[UUID, StatementLink]:
    """A link that still works is kept, and lasts from now. One that expired or was revoked stays dead."""
    if not statements:
        return {}
    by_id = {statement.id: statement for statement in statements}
    expires_at = tx.now + timedelta(days=(await tx.site()).customer_page.link_days)
    links = await working(tx, by_id)
    for link in links.values():
        link.expires_at = max(link.expires_at, expires_at)
    new = [
        StatementLink(org_id=statement.org_id, statement_id=statement.id, key=new_link_key(), expires_at=expires_at)
        for statement in by_id.values()
        if statement.id not in links
    ]
    known = await replies_to(tx, by_id)
    replies = [
        Reply(org_id=link.org_id, statement_id=link.statement_id) for link in new if link.statement_id not in known
    ]
    await enrol(tx, replies)
    await tx.system.create_all([*new, *replies])
    return links | {link.statement_id: link for link in new}


async def working(tx: Tx, statement_ids: Collection[UUID]) -> dict[UUID, StatementLink]:
    query = tx.system.select(StatementLink).where(
        col(StatementLink.statement_id).in_(statement_ids),
        StatementLink.in_state(LinkState.ISSUED),
        col(StatementLink.expires_at) > tx.now,
    )
    return {link.statement_id: link for link in await tx.all(query)}


async def replies_to(tx: Tx, statement_ids: Collection[UUID]) -> dict[UUID, Reply]:
    """By statement, for statements that the caller has been allowed to read."""
    query = tx.system.select(Reply).where(col(Reply.statement_id).in_(statement_ids))
    return {reply.statement_id: reply for reply in await tx.all(query)}
