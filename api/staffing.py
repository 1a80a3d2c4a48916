"""A change to a member of staff reaches the work that they already have, in the same transaction."""

from collections.abc import Awaitable, Callable
from typing import Concatenate, ParamSpec
from uuid import UUID

from api.envelope import Receipt
from domain.care.visits import dispatching
from domain.core.transaction import Tx
from domain.dispatch.tables import Personal
from domain.people.tables import User
from domain.repair.dispatching import assigning
from domain.tasks.chasing import reroute_orphans

P = ParamSpec("P")


class Changed(Receipt):
    # The numbers of the orders that went back to the dispatcher.
    released: list[str]


async def release_unfit(tx: Tx, staff_id: UUID) -> list[str]:
    """In every line."""
    return await dispatching.release_unfit(tx.system, staff_id=staff_id) + await assigning.release_unfit(tx, staff_id)


def rechecking(
    action: Callable[Concatenate[Tx, P], Awaitable[User | Personal]],
) -> Callable[Concatenate[Tx, P], Awaitable[Changed]]:
    async def change(tx: Tx, /, *args: P.args, **kwargs: P.kwargs) -> Changed:
        row = await action(tx, *args, **kwargs)
        released = await release_unfit(tx, row.id if isinstance(row, User) else row.staff_id)
        if isinstance(row, User):
            await reroute_orphans(tx.system, row.id)
        return Changed(id=row.id, status=row.status, version=row.version, released=released)

    return change
