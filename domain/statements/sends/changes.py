"""What a change to a statement or a target means for the sends that are under way."""

from collections.abc import Sequence
from uuid import UUID

from sqlmodel import col, select

from domain.core.transaction import Tx
from domain.statements.rules.sends import MOVING, TARGET_WITHDRAWN, TROUBLED, Outcome, SendPurpose, SendState
from domain.statements.rules.states import STALE
from domain.statements.sending import why_unsendable
from domain.statements.sends.standing import call_back, end, locked, restate
from domain.statements.tables import SendRecord, SendResult, Statement, Target


async def follow(tx: Tx, statements: Sequence[Statement]) -> None:
    """Call this once statements have been checked, unchecked, replaced, deleted or marked stale.

    A send that waited for the check goes ahead, and one that has not left is stopped.
    """
    found = await locked(tx, [statement.id for statement in statements])
    for summary in found:
        statement = summary.statement
        if not why_unsendable(statement):
            continue
        change = "被取消了核对" if statement.is_live else statement.state.label
        reason = STALE if statement.stale else f"发出前，对账单{change}"
        await call_back(tx, [(send, leg) for send in summary.sends for leg in send.legs], reason)
        for send in summary.sends:
            may_wait = statement.is_live and send.record.purpose is SendPurpose.STATEMENT
            if send.record.state is SendState.WAITING and not may_wait:
                async with tx.system.act(SendRecord, send.record.id, "waive", reason) as record:
                    record.reason = reason
                    for leg in send.legs:
                        end(send, leg, Outcome.WITHDRAWN, None)
    await restate(tx, found)


async def switch_target(tx: Tx, target_id: UUID, action: str) -> Target:
    """Enable, disable or unbind. What is still queued for a target that is no longer in use does not go."""
    async with tx.act(Target, target_id, action) as target:
        if action == "unbind":
            target.deleted_at, target.sealed_key = tx.now, None
    unsettled = col(SendResult.target_id) == target.id, col(SendResult.outcome).in_((*MOVING, *TROUBLED))
    found = await locked(tx, await tx.all(select(SendRecord.statement_id).join(SendResult).where(*unsettled)))
    if not target.is_active:
        legs = [(send, leg) for summary in found for send in summary.sends for leg in send.legs]
        await call_back(tx, [each for each in legs if each[1].target is target], TARGET_WITHDRAWN)
    await restate(tx, found)
    return target
