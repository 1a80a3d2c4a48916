"""The mapping tables: their versions, rows, imports and exports."""

from datetime import datetime
from uuid import UUID

from fastapi import APIRouter

from api.dependencies import Paged, Read, Write
from api.envelope import Envelope, Listing, listing
from api.tasks.kind import Kind
from domain.core.queries import page_of
from domain.core.values import Shape
from domain.procurement.mapping import actions, queries
from domain.procurement.mapping.rules.rows import Table

router = APIRouter(prefix="/api/mapping", tags=["procurement"])


class VersionView(Shape):
    id: UUID
    number: int
    status: str
    effective_at: datetime
    author: str
    summary: str
    note: str | None


@router.post("/versions")
async def add_rows(body: actions.Additions, write: Write) -> Envelope[VersionView]:
    """Add rows to several tables as one version."""
    return await write(VersionView, actions.add, body)


@router.get("/versions")
async def list_versions(tx: Read, paging: Paged) -> Envelope[Listing[VersionView]]:
    return listing(await page_of(tx, queries.versions(tx), paging, default="number,desc"), VersionView.model_validate)


@router.post("/tables/{table}/rows")
async def edit_row(table: Table, body: actions.RowEdit, write: Write) -> Envelope[VersionView]:
    """Add, change or remove one row. 409 if it is no longer as `before` says."""
    return await write(VersionView, actions.edit, table, body)


ROUTERS = [router]
TASK_KINDS: dict[str, Kind] = {}
