"""What customers owe, and for how long."""

from collections.abc import Sequence
from uuid import UUID

from domain.core.transaction import Tx
from domain.statements.drawing import postings_behind
from domain.statements.ledger import accounts
from domain.statements.rules.ageing import Ageing, age
from domain.statements.tables import Statement


async def ageing_of(tx: Tx, statements: Sequence[Statement]) -> dict[UUID, Ageing]:
    """At each statement's end, from the ledger as it stood when the statement was frozen."""
    zone = (await tx.site()).calendar.zone
    ledgers = await accounts(tx, {statement.customer_id for statement in statements})
    return {
        statement.id: age(postings_behind(statement, ledgers[statement.customer_id]), statement.ends_at, zone)
        for statement in statements
    }
