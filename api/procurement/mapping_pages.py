"""The mapping tables in the console."""

from typing import Annotated
from uuid import UUID

from fastapi import Response

from api.dependencies import BLANK_IS_NONE, Paged, Words
from api.pages import Render, Renderer, page_router
from api.procurement.mapping import AtVersion, FileId, Uploaded
from domain.core.queries import page_of
from domain.procurement.mapping import actions, queries
from domain.procurement.mapping.rules.changes import effect_of
from domain.procurement.mapping.rules.columns import columns_of
from domain.procurement.mapping.rules.rows import SHAPES, Table

router = page_router("/console/mapping")


@router.get("")
@router.get("/tables/{table}")
async def table_page(
    render: Render,
    paging: Paged,
    table: Table = Table.SUPPLIERS,
    words: Words = "",
    version: Annotated[AtVersion, BLANK_IS_NONE] = None,
) -> Response:
    tx = render.tx
    shown = await queries.viewed(tx, version)
    return await _page(
        render,
        "table",
        table=table,
        about=SHAPES[table].about,
        shown=shown,
        page=await page_of(tx, queries.rows(tx, shown, table, words), paging, default="key,asc"),
        edits=version is None and actions.may_edit(tx.actor, table),
        scheduled=[each for each in await queries.scheduled(tx) if table in each.tables],
        has_number_formats=await queries.has_number_formats(tx),
    )


@router.get("/tables/{table}/import")
async def import_page(
    table: Table, file_id: FileId, sheet: Uploaded, render: Render, replace: bool = False
) -> Response:
    preview = await actions.preview(render.tx, table, sheet, replace=replace)
    return await _page(
        render, "import", table=table, file_id=file_id, preview=preview, replace=replace, rows=len(sheet.rows)
    )


@router.get("/versions")
async def version_list(render: Render, paging: Paged) -> Response:
    tx = render.tx
    return await _page(render, "versions", page=await page_of(tx, queries.versions(tx), paging, default="number,desc"))


@router.get("/versions/{version_id}")
async def version_page(version_id: UUID, render: Render, paging: Paged) -> Response:
    tx = render.tx
    version = await queries.version(tx, version_id)
    return await _page(
        render,
        "version",
        version=version,
        page=await page_of(tx, queries.changes_in(version), paging, default="id,asc"),
        edits=actions.may_edit(tx.actor, *version.tables),
    )


async def _page(render: Renderer, name: str, **context: object) -> Response:
    current = await queries.current_version(render.tx)
    shared = {"tables": Table, "columns_of": columns_of, "effect_of": effect_of, "current": current}
    return await render(f"mapping/{name}.html", **shared, **context)
