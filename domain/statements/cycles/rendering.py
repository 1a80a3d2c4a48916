"""What comes before and after the rendering of files, which happens outside any transaction."""

from collections.abc import Mapping
from uuid import UUID

from sqlmodel import col

from domain.core.transaction import Tx
from domain.files.tables import StoredFile
from domain.statements.cycles.batches import fail, generations, lock_in, tally
from domain.statements.files import Wanted, full_sheets, keep
from domain.statements.rules.sheet import Mark, Sheet
from domain.statements.rules.states import CycleState, GenerationState
from domain.statements.tables import Cycle, Statement, Strategy

# Smaller than other batches, since their goods and files are held in memory.
_FILES_AT_ONCE = 40


async def next_sheets(tx: Tx, cycle_id: UUID) -> dict[Wanted, Sheet]:
    cycle = await tx.get(Cycle, cycle_id)
    chosen = (await tx.get(Strategy, cycle.strategy_id)).file_format
    batch = await generations(tx, cycle.id, GenerationState.RUNNING, _FILES_AT_ONCE)
    ids = [generation.statement_id for generation in batch]
    statements = await tx.all(tx.select(Statement).where(col(Statement.id).in_(ids)))
    sheets = await full_sheets(tx, statements)
    # These are the files to send, so they bear no mark even if a statement is a draft just now.
    return {Wanted.of(each, chosen)._replace(mark=Mark.NONE): sheets[each.id] for each in statements}


async def attach_files(tx: Tx, cycle_id: UUID, outcomes: Mapping[Wanted, StoredFile | str]) -> None:
    """Each outcome is a statement's file, or the reason why it has none."""
    cycle = await lock_in(tx, cycle_id, CycleState.RENDERING)
    running = await generations(tx, cycle.id, GenerationState.RUNNING, _FILES_AT_ONCE)
    waiting = {generation.statement_id: generation for generation in running}
    made: dict[Wanted, StoredFile] = {}
    for wanted, outcome in outcomes.items():
        if not (generation := waiting.get(wanted.statement_id)):
            continue
        if isinstance(outcome, str):
            fail(generation, outcome)
        else:
            made[wanted], generation.state = outcome, GenerationState.SUCCEEDED
    await keep(tx, cycle.org_id, made)
    file_ids = {wanted.statement_id: file.id for wanted, file in made.items()}
    for statement in await tx.all(tx.select(Statement).where(col(Statement.id).in_(file_ids))):
        statement.file_id = file_ids[statement.id]
    if not await generations(tx, cycle.id, GenerationState.RUNNING, 1):
        async with tx.act(Cycle, cycle.id, "finish_rendering", await tally(tx, cycle.id)):
            pass
