"""Freezing statements, in period order."""

from collections.abc import Sequence
from uuid import UUID

from sqlmodel import col
from sqlmodel.sql.expression import SelectOfScalar

from domain.core.errors import Conflict
from domain.core.transaction import Tx
from domain.statements.cycles.batches import BATCH, fail, generations, lock_in, tally
from domain.statements.drawing import draw
from domain.statements.rules.formats import FileFormat
from domain.statements.rules.states import CycleState, GenerationState
from domain.statements.snapshots import freeze
from domain.statements.tables import Cycle, Generation, Strategy


async def is_behind_another(tx: Tx, cycle: Cycle) -> bool:
    return bool(await tx.first(_still_freezing(tx, cycle).where(col(Cycle.first_day) < cycle.first_day)))


async def freeze_batch(tx: Tx, cycle_id: UUID) -> None:
    # The strategy's lock keeps a series in order, and keeps a cycle that is just being opened from missing its turn.
    strategy = await tx.lock(Strategy, (await tx.get(Cycle, cycle_id)).strategy_id)
    cycle = await lock_in(tx, cycle_id, CycleState.FREEZING)
    if await is_behind_another(tx, cycle):
        raise Conflict("上一期还没有结算完")
    batch = await generations(tx, cycle.id, GenerationState.WAITING)
    await _freeze(tx, strategy, cycle, batch)
    if len(batch) < BATCH:
        async with tx.act(Cycle, cycle.id, "finish_freezing", await tally(tx, cycle.id)):
            if following := await tx.first(_still_freezing(tx, cycle).where(col(Cycle.first_day) > cycle.first_day)):
                tx.wake(following.owner, "earlier_period_frozen")


def _still_freezing(tx: Tx, cycle: Cycle) -> SelectOfScalar[Cycle]:
    query = tx.select(Cycle).where(col(Cycle.strategy_id) == cycle.strategy_id, Cycle.in_state(CycleState.FREEZING))
    return query.order_by(col(Cycle.first_day))


async def _freeze(tx: Tx, strategy: Strategy, cycle: Cycle, batch: Sequence[Generation]) -> None:
    waiting = {generation.customer_id: generation for generation in batch}
    drawings = []
    for customer_id, outcome in (await draw(tx, strategy, cycle.window, waiting)).items():
        if isinstance(outcome, str):
            fail(waiting[customer_id], outcome)
        else:
            drawings.append(outcome)
    wants_file = strategy.file_format is not FileFormat.NONE
    for statement in await freeze(tx, drawings, "create", strategy_id=strategy.id, cycle_id=cycle.id):
        generation = waiting[statement.customer_id]
        generation.statement_id = statement.id
        generation.state = GenerationState.RUNNING if wants_file else GenerationState.SUCCEEDED
