"""What goes into a statement's files, and the record of those that were made."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple
from uuid import UUID

from sqlalchemy.dialects.postgresql import insert
from sqlmodel import col

from domain.core.transaction import Tx
from domain.files.tables import StoredFile
from domain.statements.queries import sheets_of
from domain.statements.receivables import ageing_of
from domain.statements.rules.formats import FileFormat
from domain.statements.rules.sheet import Mark, Sheet, Stationery
from domain.statements.rules.states import StatementState
from domain.statements.tables import Letterhead, Statement, StatementFile

_MARKS = {StatementState.DRAFT: Mark.DRAFT, StatementState.CHECKED: Mark.NONE}


class Wanted(NamedTuple):
    """One of a statement's files."""

    statement_id: UUID
    format: FileFormat
    mark: Mark

    @classmethod
    def of(cls, statement: Statement, chosen: FileFormat) -> "Wanted":
        """As the statement stands now. One whose strategy makes no file can still be had as a PDF."""
        settled = FileFormat.PDF if chosen is FileFormat.NONE else chosen.for_window(statement.window)
        return cls(statement.id, settled, _MARKS.get(statement.state, Mark.VOID))


async def full_sheets(tx: Tx, statements: Sequence[Statement]) -> dict[UUID, Sheet]:
    """With their ageing and the letterheads that they were frozen with, and unmarked."""
    sheets, ageing = await sheets_of(tx, statements), await ageing_of(tx, statements)
    used = tx.system.select(Letterhead).where(col(Letterhead.id).in_({each.letterhead_id for each in statements}))
    papers: dict[UUID | None, Stationery] = {each.id: each.stationery for each in await tx.all(used)}
    return {
        each.id: replace(
            sheets[each.id],
            ageing=ageing[each.id],
            left_out=each.selection.left_out,
            stationery=papers.get(each.letterhead_id, Stationery()),
        )
        for each in statements
    }


async def kept(tx: Tx, wanted: Wanted) -> StoredFile | None:
    return await tx.first(tx.select(StoredFile).join(StatementFile).filter_by(**wanted._asdict()))


async def keep(tx: Tx, org_id: UUID, made: Mapping[Wanted, StoredFile]) -> None:
    """If two callers made the same file at once, the first one's stays on record. Their bytes are equal."""
    if not made:
        return
    for file in made.values():
        file.org_id = org_id
    await tx.create_all(list(made.values()))
    rows = [wanted._asdict() | {"file_id": file.id} for wanted, file in made.items()]
    await tx.session.exec(insert(StatementFile).on_conflict_do_nothing(), params=rows)
