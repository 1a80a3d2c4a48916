"""What the console pages of statements share."""

from collections.abc import Iterable
from uuid import UUID

from fastapi import APIRouter, Depends
from sqlmodel import col

from api.dependencies import Calling
from api.pages import page_router
from domain.core.transaction import Tx
from domain.core.values import Labelled
from domain.people.tables import Organisation
from domain.statements.tables import READERS


async def _for_readers(call: Calling) -> None:
    call.actor.require(*READERS)


def console_router(prefix: str = "") -> APIRouter:
    router = page_router(f"/console/statements{prefix}")
    router.dependencies.append(Depends(_for_readers))
    return router


def options(codes: Iterable[Labelled]) -> dict[str, str]:
    return {code.value: code.label for code in codes}


async def organisation_names(tx: Tx) -> dict[UUID, str]:
    found = await tx.all(tx.select(Organisation).order_by(col(Organisation.created_at)))
    return {organisation.id: organisation.name for organisation in found}
