"""The links that open a statement for its customer."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from uuid import UUID

from sqlmodel import col, select
from sqlmodel.ext.asyncio.session import AsyncSession

from domain.core.actor import Actor
from domain.core.errors import Conflict, DeadLink
from domain.core.queries import among
from domain.core.signing import new_link_key
from domain.core.transaction import Tx
from domain.statements.rounds import enrol
from domain.statements.rules.replies import AWAITED, LinkState, RoundState
from domain.statements.rules.states import CLERKS, STALE, StatementState
from domain.statements.tables import Reply, ReplyRound, Statement, StatementLink


async def paths_for(tx: Tx, statements: Sequence[Statement]) -> dict[UUID, str]:
    """By statement, for a batch that is really going out: from now on its customers' confirmation is awaited.

    A path holds no secret, so it goes into `Delivery.path` as it is. `Signer.complete` signs it at the last moment.
    """
    links = await _issue(tx, list({statement.id: statement for statement in statements}.values()))
    return {statement_id: link.path for statement_id, link in links.items()}


async def share(tx: Tx, statement_id: UUID) -> StatementLink:
    """For a clerk who passes the link on by hand."""
    tx.actor.require(*CLERKS)
    statement = await tx.lock(Statement, statement_id)
    if statement.state is not StatementState.CHECKED:
        raise Conflict(f"对账单当前为“{statement.state.label}”，只有已核对的对账单才能给客户看")
    if statement.stale:
        raise Conflict(STALE)
    return (await _issue(tx, [statement]))[statement.id]


async def revoke(tx: Tx, link_id: UUID) -> StatementLink:
    async with tx.act(StatementLink, link_id, "revoke") as link:
        return link


async def admit(session: AsyncSession, key: str | None) -> tuple[Actor, UUID]:
    """Who holds a link, and the one statement that it opens. Their rights are wide: start every read from that id."""
    query = select(StatementLink, Statement).join(Statement).where(col(StatementLink.key) == key)
    found = (await session.exec(query)).first() if key else None
    if found is None:
        raise DeadLink("这个链接不完整或不存在。请从收到的消息里重新打开。")
    link, statement = found
    if not link.works_at(datetime.now(UTC)):
        cause = "已被撤销" if link.state is LinkState.REVOKED else "已过期"
        raise DeadLink(f"这个链接{cause}。请联系{statement.issuer}重新发送对账单。")
    name = f"客户 {statement.customer_name}"
    return replace(Actor.system(link.tenant_id), id=statement.customer_id, name=name, org_id=link.org_id), statement.id


async def working(tx: Tx, statement_ids: Collection[UUID]) -> dict[UUID, StatementLink]:
    query = tx.system.select(StatementLink).where(
        among(StatementLink.statement_id, statement_ids),
        StatementLink.in_state(LinkState.ISSUED),
        col(StatementLink.expires_at) > tx.now,
    )
    return {link.statement_id: link for link in await tx.all(query)}


async def replies_to(tx: Tx, statement_ids: Collection[UUID]) -> dict[UUID, Reply]:
    """By statement, for statements that the caller has been allowed to read."""
    query = tx.system.select(Reply).where(among(Reply.statement_id, statement_ids))
    return {reply.statement_id: reply for reply in await tx.all(query)}


async def _issue(tx: Tx, statements: Sequence[Statement]) -> dict[UUID, StatementLink]:
    """A link that still works is kept, and lasts from now. One that expired or was revoked stays dead."""
    expires_at = tx.now + timedelta(days=(await tx.site()).customer_page.link_days)
    links = await working(tx, [statement.id for statement in statements])
    for link in links.values():
        link.expires_at = max(link.expires_at, expires_at)
    new = [
        StatementLink(org_id=statement.org_id, statement_id=statement.id, key=new_link_key(), expires_at=expires_at)
        for statement in statements
        if statement.id not in links
    ]
    await tx.system.create_all(new)
    await _await_replies(tx, statements)
    return links | {link.statement_id: link for link in new}


async def _await_replies(tx: Tx, statements: Sequence[Statement]) -> None:
    """A statement that goes out again after its round has ended is chased again."""
    known = await replies_to(tx, [statement.id for statement in statements])
    new = [Reply(org_id=each.org_id, statement_id=each.id) for each in statements if each.id not in known]
    running = select(ReplyRound.id).where(
        col(ReplyRound.id).in_({reply.round_id for reply in known.values()}), col(ReplyRound.state) != RoundState.CLOSED
    )
    chased = set(await tx.all(running))
    await enrol(tx, [*new, *(each for each in known.values() if each.state in AWAITED and each.round_id not in chased)])
    await tx.system.create_all(new)
