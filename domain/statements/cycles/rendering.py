"""What comes before and after the rendering of files, which happens outside any transaction."""

from collections.abc import Mapping
from uuid import UUID

from sqlmodel import col

from domain.core.transaction import Tx
from domain.files.tables import StoredFile
from domain.statements.cycles.batches import fail, generations, lock_in, tally
from domain.statements.queries import sheets_of
from domain.statements.rules.sheet import Sheet
from domain.statements.rules.states import CycleState, GenerationState
from domain.statements.tables import Cycle, Statement

# Smaller than other batches, since their goods and files are held in memory.
_FILES_AT_ONCE = 40


async def next_sheets(tx: Tx, cycle_id: UUID) -> dict[UUID, Sheet]:
    """By statement."""
    batch = await generations(tx, (await tx.get(Cycle, cycle_id)).id, GenerationState.RUNNING, _FILES_AT_ONCE)
    ids = [generation.statement_id for generation in batch]
    return await sheets_of(tx, await tx.all(tx.select(Statement).where(col(Statement.id).in_(ids))))


async def attach_files(tx: Tx, cycle_id: UUID, outcomes: Mapping[UUID, StoredFile | str]) -> None:
    """Each outcome is a statement's file, or the reason why it has none."""
    cycle = await lock_in(tx, cycle_id, CycleState.RENDERING)
    files: dict[UUID, StoredFile] = {}
    for generation in await generations(tx, cycle.id, GenerationState.RUNNING, _FILES_AT_ONCE):
        assert generation.statement_id
        match outcomes.get(generation.statement_id):
            case StoredFile() as file:
                file.org_id = cycle.org_id
                files[generation.statement_id] = file
                generation.state = GenerationState.SUCCEEDED
            case str() as reason:
                fail(generation, reason)
    await tx.create_all(list(files.values()))
    for statement in await tx.all(tx.select(Statement).where(col(Statement.id).in_(files))):
        statement.file_id = files[statement.id].id
    if not await generations(tx, cycle.id, GenerationState.RUNNING, 1):
        async with tx.act(Cycle, cycle.id, "finish_rendering", await tally(tx, cycle.id)):
            pass
