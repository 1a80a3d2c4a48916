"""Statements that await their customer are timed in rounds, so that thousands cost one workflow."""

from collections.abc import Sequence
from datetime import datetime, time, timedelta
from uuid import UUID

from sqlmodel import col
from sqlmodel.sql.expression import SelectOfScalar

from domain.core.transaction import Tx
from domain.core.working_time import after_working
from domain.statements.rules.replies import AWAITED, RoundState
from domain.statements.rules.states import StatementState
from domain.statements.tables import Reply, ReplyRound, Statement


async def enrol(tx: Tx, replies: Sequence[Reply], *, remind_now: bool = False) -> None:
    """Start the wait for these customers, unless the site chases nobody."""
    settings = (await tx.site()).customer_page
    if not settings.chases:
        return
    minutes = 0 if remind_now else settings.remind_minutes
    rounds = {org_id: await _todays(tx, org_id, minutes) for org_id in {reply.org_id for reply in replies}}
    for reply in replies:
        reply.round_id, reply.reminder_owed = rounds[reply.org_id].id, True


def awaited_in(tx: Tx, round_id: UUID) -> SelectOfScalar[Reply]:
    """Those whose customer has the next move, on a statement that is still in force."""
    in_force = Statement.in_state(StatementState.CHECKED)
    return (
        tx.select(Reply).join(Statement).where(col(Reply.round_id) == round_id, col(Reply.state).in_(AWAITED), in_force)
    )


async def wake_if_done(tx: Tx, reply: Reply) -> None:
    """A round that misses this, as when its last statement is replaced, sees it at its next deadline."""
    if reply.round_id and not await tx.first(awaited_in(tx.system, reply.round_id)):
        tx.wake((await tx.system.get(ReplyRound, reply.round_id)).owner, "all_replied")


async def office_time_after(tx: Tx, minutes: float) -> datetime:
    """No customer is reminded at night or on a holiday."""
    return after_working(tx.now + timedelta(minutes=minutes), timedelta(), (await tx.site()).calendar)


async def _todays(tx: Tx, org_id: UUID, minutes: float) -> ReplyRound:
    zone, deadline = (await tx.site()).calendar.zone, await office_time_after(tx, minutes)
    today = datetime.combine(await tx.today(), time(), zone)
    query = tx.system.select(ReplyRound).where(
        col(ReplyRound.org_id) == org_id,
        col(ReplyRound.created_at) >= today,
        ReplyRound.in_state(RoundState.WAITING),
        col(ReplyRound.deadline) > tx.now,
        col(ReplyRound.deadline) <= deadline,
        # Joining a round with a shorter wait, such as one that only waits for the office to open, would delay it.
        col(ReplyRound.deadline) >= col(ReplyRound.created_at) + timedelta(minutes=minutes),
    )
    # Reminding locks a round before its statements, and sending comes the other way. So a busy round is passed over.
    query = query.with_for_update(key_share=True, skip_locked=True).execution_options(populate_existing=True)
    if found := await tx.first(query):
        # Only ever later, so its workflow need not be woken.
        found.deadline = deadline
        return found
    return await tx.system.create(ReplyRound(org_id=org_id, deadline=deadline))
