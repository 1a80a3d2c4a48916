"""Freezing drawings, at three levels: the statement, its documents, and through their stored versions their goods."""

from collections.abc import Iterator, Sequence
from typing import Any
from uuid import UUID

from sqlalchemy import func, insert, literal, select

from domain.core.columns import array
from domain.core.transaction import Tx
from domain.statements.drawing import Drawing
from domain.statements.letterheads import heading_of
from domain.statements.tables import Statement, StatementEntry


async def freeze(
    tx: Tx,
    drawings: Sequence[Drawing],
    action: str,
    *,
    strategy_id: UUID | None = None,
    cycle_id: UUID | None = None,
    note: str | None = None,
) -> list[Statement]:
    """The drawings are of one organisation. `action` is "create" when a period falls due, and "draft" otherwise."""
    if not drawings:
        return []
    org_id = drawings[0].customer.org_id
    issuer, letterhead_id = await heading_of(tx, org_id)
    statements = [
        Statement(
            org_id=org_id,
            number=number,
            manual=strategy_id is None,
            strategy_id=strategy_id,
            cycle_id=cycle_id,
            customer_id=drawing.customer.id,
            customer_code=drawing.customer.code,
            customer_name=drawing.customer.name,
            issuer=issuer,
            letterhead_id=letterhead_id,
            starts_at=drawing.window.start,
            ends_at=drawing.window.end,
            edition=drawing.edition,
            selection=drawing.selection,
            checked_at=tx.now if action == "create" else None,
            closing=drawing.figures.closing,
            **vars(drawing.figures),
        )
        for drawing, number in zip(drawings, await tx.numbers("DZ", len(drawings)), strict=True)
    ]
    await tx.create_all(statements, action, note)
    if rows := [row for pair in zip(statements, drawings, strict=True) for row in _entry_rows(*pair)]:
        # One statement with an array for each column costs a fraction of one statement for each row.
        columns = StatementEntry.metadata.tables["statement_entries"].columns
        arrays = (func.unnest(literal([row[each.name] for row in rows], array(each.type))) for each in columns)
        await tx.session.exec(insert(StatementEntry).from_select(columns.keys(), select(*arrays)))
    return statements


def _entry_rows(statement: Statement, drawing: Drawing) -> Iterator[dict[str, Any]]:
    for position, entry in enumerate(drawing.entries, 1):
        yield {
            "statement_id": statement.id,
            "position": position,
            "document_id": drawing.row_ids[entry.key],
            "change": entry.change,
            "waived": entry.waived,
            "late": entry.late,
            "corrected": entry.corrected,
            "reselected": entry.reselected,
        }
