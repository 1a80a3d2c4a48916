"""The mapping tables: their versions, rows, imports and exports."""

from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from anyio import to_thread
from fastapi import APIRouter, Depends, Query, Response

from activities import files
from api.dependencies import Calling, Paged, Read, Words, Write
from api.envelope import Envelope, Listing, listing, ok
from api.files.routes import as_file
from domain.core.queries import page_of
from domain.core.values import Shape
from domain.files.actions import own_upload
from domain.files.rules import XLSX, Purpose
from domain.procurement.mapping import actions, queries, workbooks
from domain.procurement.mapping.rules.columns import Sheet
from domain.procurement.mapping.rules.rows import Table

router = APIRouter(prefix="/api/mapping", tags=["procurement"])

FileId = Annotated[UUID, Query(alias="fileId", description="Uploaded by the caller, with the purpose `mapping`.")]
AtVersion = Annotated[int | None, Query(ge=1, lt=2**31, description="Default: the version in force.")]


class VersionView(Shape):
    id: UUID
    number: int
    status: str
    effective_at: datetime
    author: str
    summary: str
    note: str | None


class ChangeView(Shape):
    table: Table
    before: dict[str, Any] | None
    after: dict[str, Any] | None


class PreviewView(Shape):
    based_on: int
    faults: list[str]
    ignored: list[str]
    summary: str
    changes: list[ChangeView]


async def _uploaded_sheet(table: Table, file_id: FileId, call: Calling) -> Sheet:
    async with call.services.database.begin(call.actor) as tx:
        actions.require_editor(tx, table)
        file = await own_upload(tx, file_id, Purpose.MAPPING, "fileId")
    return await workbooks.read_apart(table, await files.original(call.services.store, file))


Uploaded = Annotated[Sheet, Depends(_uploaded_sheet)]


@router.post("/versions")
async def add_rows(body: actions.Additions, write: Write) -> Envelope[VersionView]:
    """Add rows to several tables as one version."""
    return await write(VersionView, actions.add, body)


@router.get("/versions")
async def list_versions(tx: Read, paging: Paged) -> Envelope[Listing[VersionView]]:
    return listing(await page_of(tx, queries.versions(tx), paging, default="number,desc"), VersionView.model_validate)


@router.get("/versions/{version_id}/changes")
async def list_changes(version_id: UUID, tx: Read, paging: Paged) -> Envelope[Listing[ChangeView]]:
    changes = queries.changes_in(await queries.version(tx, version_id))
    return listing(await page_of(tx, changes, paging, default="id,asc"), ChangeView.model_validate)


@router.post("/versions/{version_id}/withdraw")
async def withdraw_version(version_id: UUID, write: Write) -> Envelope[VersionView]:
    """Only before it takes effect."""
    return await write(VersionView, actions.withdraw, version_id)


@router.get("/tables/{table}/rows")
async def list_rows(
    table: Table, tx: Read, paging: Paged, words: Words = "", version: AtVersion = None
) -> Envelope[Listing[dict[str, Any]]]:
    rows = queries.rows(tx, await queries.viewed(tx, version), table, words)
    return listing(await page_of(tx, rows, paging, default="key,asc"), lambda change: change.after or {})


@router.post("/tables/{table}/rows")
async def edit_row(table: Table, body: actions.RowEdit, write: Write) -> Envelope[VersionView]:
    """Add, change or remove one row. 409 if it is no longer as `before` says."""
    return await write(VersionView, actions.edit, table, body)


@router.get("/tables/{table}/export")
async def export_table(table: Table, call: Calling, version: AtVersion = None) -> Response:
    """As a workbook that can be imported again."""
    async with call.services.database.begin(call.actor) as tx:
        found = await queries.viewed(tx, version)
        rows = await queries.rows_of(tx, found, table)
    content = await to_thread.run_sync(workbooks.written, table, rows.values())
    return as_file(f"{table.label}_版本{found.number if found else 0}.xlsx", XLSX, content)


@router.get("/tables/{table}/import")
async def preview_import(table: Table, sheet: Uploaded, tx: Read, replace: bool = False) -> Envelope[PreviewView]:
    """What a file would change, up to 100 rows."""
    return ok(PreviewView.model_validate(await actions.preview(tx, table, sheet, replace=replace)))


@router.post("/tables/{table}/import")
async def import_table(table: Table, sheet: Uploaded, body: actions.Import, write: Write) -> Envelope[VersionView]:
    """The whole file as one version, or nothing."""
    return await write(VersionView, actions.take_in, table, sheet, body)
