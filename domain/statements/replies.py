"""A customer opens, downloads and confirms a statement."""

from uuid import UUID

from sqlmodel import col

from domain.core.errors import Conflict
from domain.core.transaction import Tx
from domain.statements import disputes
from domain.statements.rounds import wake_if_done
from domain.statements.rules.replies import Confirmation, NewDispute, ReplyState, Vouching
from domain.statements.rules.states import StatementState
from domain.statements.tables import Dispute, Reply, Statement


async def in_force(tx: Tx, statement_id: UUID) -> Statement:
    statement = await tx.get(Statement, statement_id)
    if statement.state is not StatementState.CHECKED:
        raise Conflict("这张对账单已被撤回或替换，请刷新页面查看")
    return statement


async def note_opening(tx: Tx, statement_id: UUID) -> Reply:
    """The first is a move, and so keeps its address and device. The rest are only counted."""
    reply = await _lock(tx, statement_id)
    if reply.state is ReplyState.UNOPENED:
        async with tx.act(Reply, reply.id, "open"):
            pass
    reply.opens += 1
    reply.first_opened_at, reply.last_opened_at = reply.first_opened_at or tx.now, tx.now
    return reply


async def note_download(tx: Tx, statement_id: UUID) -> None:
    (await _lock(tx, statement_id)).downloaded_at = tx.now


async def confirm(tx: Tx, statement_id: UUID, confirmation: Confirmation) -> Reply:
    """Several people may hold the link. The first confirmation stands, and a later one changes nothing."""
    reply = await _lock(tx, statement_id)
    if reply.state is not ReplyState.CONFIRMED:
        async with tx.act(Reply, reply.id, "confirm", f"确认人：{confirmation.name}"):
            await _settle(tx, reply, confirmation.name)
    return reply


async def vouch(tx: Tx, reply_id: UUID, vouching: Vouching) -> Reply:
    """The customer confirmed to the clerk, by phone or on paper."""
    async with tx.act(Reply, reply_id, "vouch", f"确认人：{vouching.name}。{vouching.note}") as reply:
        await in_force(tx, reply.statement_id)
        reply.vouched_by = tx.actor.name
        await _settle(tx, reply, vouching.name)
    return reply


async def dispute(tx: Tx, statement_id: UUID, new: NewDispute) -> Dispute:
    reply = await _lock(tx, statement_id)
    async with tx.act(Reply, reply.id, "dispute", f"{new.name}提出 {len(new.lines)} 项"):
        await wake_if_done(tx, reply)
        return await disputes.lodge(tx, reply, new)


async def _lock(tx: Tx, statement_id: UUID) -> Reply:
    query = tx.select(Reply).where(col(Reply.statement_id) == statement_id)
    reply = await tx.lock(Reply, (await tx.session.exec(query)).one().id)
    await in_force(tx, statement_id)
    return reply


async def _settle(tx: Tx, reply: Reply, name: str) -> None:
    reply.confirmed_at, reply.confirmed_by = tx.now, name
    await disputes.drop_open(tx.system, reply)
    await wake_if_done(tx, reply)
