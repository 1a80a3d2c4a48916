"""The routes that all master data has in common."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Path

from api.dependencies import Write
from api.envelope import Envelope, Receipt
from domain.core import master
from domain.core.records import Record
from domain.core.transaction import Tx

Switch = Callable[[Tx, Any, UUID, str], Awaitable[object]]


def add_switches(
    router: APIRouter, path: str, table: type[Record], *, once_off: str | None = None, switch: Switch = master.switch
) -> None:
    """`disable` and `enable` below a path that ends with `{thing_id}`. `once_off` says what disabling means."""
    parameter = path.rpartition("{")[2].removesuffix("}")

    def add(action: str, description: str | None) -> None:
        @router.post(f"{path}/{action}", name=f"{action}_{parameter.removesuffix('_id')}", description=description)
        async def move(row_id: Annotated[UUID, Path(alias=parameter)], write: Write) -> Envelope[Receipt]:
            return await write(Receipt, switch, table, row_id, action)

    add("disable", once_off)
    add("enable", None)
