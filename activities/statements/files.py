"""Makes a statement's files, each when it is first wanted. Used by routes and activities."""

from collections.abc import Awaitable
from dataclasses import replace
from uuid import UUID

from anyio import BrokenWorkerProcess, to_process
from temporalio import activity
from typst import TypstError

from activities import files
from activities.services import Services
from domain.core.actor import Actor
from domain.core.errors import Refusal
from domain.files.rules import Purpose
from domain.files.tables import StoredFile
from domain.statements.files import Wanted, full_sheets, keep, kept
from domain.statements.printing import render
from domain.statements.rules.formats import FileFormat
from domain.statements.rules.sheet import Sheet
from domain.statements.tables import Statement
from gateways.store import Store

# After this many tries, a renderer that dies is taken to be one customer's failure.
_RENDER_ATTEMPTS = 3


async def file_of(services: Services, tenant_id: UUID, statement_id: UUID, chosen: FileFormat) -> StoredFile:
    """Marked if the statement is now a draft, replaced or deleted. The caller has checked the right to it."""
    system = Actor.system(tenant_id)
    async with services.database.begin(system) as tx:
        statement = await tx.get(Statement, statement_id)
        wanted = Wanted.of(statement, chosen)
        if file := await kept(tx, wanted):
            return file
        sheet = (await full_sheets(tx, [statement]))[statement.id]
    made = await stored(services.store, tenant_id, replace(sheet, mark=wanted.mark), wanted.format)
    async with services.database.begin(system) as tx:
        await keep(tx, statement.org_id, {wanted: made})
        return await kept(tx, wanted) or made


async def rendered(sheet: Sheet, wanted: FileFormat) -> bytes:
    return await to_process.run_sync(render, sheet, wanted, cancellable=True)


async def stored(store: Store, tenant_id: UUID, sheet: Sheet, wanted: FileFormat) -> StoredFile:
    content = await rendered(sheet, wanted)
    return await files.put(store, tenant_id, Purpose.STATEMENT, sheet.file_name(wanted), content, trusted=True)


async def or_failure(making: Awaitable[StoredFile]) -> StoredFile | str:
    """For an activity that makes several customers' files: one that cannot be made must not hold up the rest."""
    try:
        return await making
    except Refusal as refusal:
        return refusal.message
    except (BrokenWorkerProcess, TypstError):
        if activity.info().attempt < _RENDER_ATTEMPTS:
            raise
        return "文件排版失败，请联系运维"
