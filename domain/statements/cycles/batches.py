"""What the stages share."""

from collections.abc import Sequence
from uuid import UUID

from sqlalchemy import func
from sqlmodel import col, select

from domain.core.errors import Conflict
from domain.core.transaction import Tx
from domain.statements.rules.states import CycleState, GenerationState
from domain.statements.tables import Customer, Cycle, Generation

BATCH = 100


async def lock_in(tx: Tx, cycle_id: UUID, state: CycleState) -> Cycle:
    cycle = await tx.lock(Cycle, cycle_id)
    if cycle.state is not state:
        raise Conflict(f"对账批次已不在“{state.label}”")
    return cycle


async def generations(
    tx: Tx, cycle_id: UUID, state: GenerationState, limit: int | None = BATCH
) -> Sequence[Generation]:
    query = (
        select(Generation).join(Customer).where(col(Generation.cycle_id) == cycle_id, col(Generation.state) == state)
    )
    return await tx.all(query.order_by(col(Customer.code)).limit(limit))


async def tally(tx: Tx, cycle_id: UUID) -> str:
    """For the timeline."""
    query = select(Generation.state, func.count()).where(col(Generation.cycle_id) == cycle_id)
    counts = dict((await tx.session.exec(query.group_by(col(Generation.state)))).all())
    failed = counts.pop(GenerationState.FAILED, 0)
    return f"成功 {sum(counts.values())} 位" + (f"，失败 {failed} 位" if failed else "")


def fail(generation: Generation, reason: str) -> None:
    generation.state, generation.failure = GenerationState.FAILED, reason
