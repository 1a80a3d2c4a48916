"""Statements' files, and the letterheads that they are printed on."""

from dataclasses import asdict
from functools import partial
from typing import Annotated, Literal
from uuid import UUID

from fastapi import APIRouter, Query, Response

from activities import files
from activities.statements.files import file_of, rendered
from api.dependencies import BLANK_IS_NONE, Call, Calling, Read, Write
from api.envelope import Envelope, Receipt, ok
from api.files.routes import as_file, download
from api.pages import Render
from api.statements.console import console_router, organisation_names
from domain.files import pictures
from domain.files.actions import own_upload, record_access
from domain.files.rules import PDF, Purpose, content_type_of
from domain.statements import letterheads
from domain.statements.printing import logos
from domain.statements.rules.formats import FileFormat
from domain.statements.rules.letterhead import KEEPERS, NewLetterhead, Wording
from domain.statements.rules.sample import sample_sheet
from domain.statements.rules.sheet import Sheet
from domain.statements.tables import Statement

router = APIRouter(prefix="/api/statements", tags=["statements"])
pages = console_router("/letterhead")

Format = Annotated[Literal["PDF", "PNG", "XLSX"], Query(alias="format")]


class LetterheadView(Wording):
    has_logo: bool


@router.get("/letterheads/{org_id}")
async def get_letterhead(org_id: UUID, tx: Read) -> Envelope[LetterheadView]:
    """Until one is saved, it holds only the organisation's name."""
    name, stationery = await letterheads.printed(tx, org_id)
    parts = asdict(stationery)
    has_logo = parts.pop("logo") is not None
    return ok(LetterheadView(name=name, has_logo=has_logo, **parts))


@router.put("/letterheads/{org_id}")
async def save_letterhead(org_id: UUID, body: NewLetterhead, write: Write) -> Envelope[Receipt]:
    """For the statements that are frozen from now on."""
    write.actor.require(*KEEPERS)
    logo = await _logo(write, body.logo_file_id) if body.logo_file_id else None
    return await write(Receipt, letterheads.save, org_id, body, logo)


@router.get("/letterheads/{org_id}/sample", response_class=Response)
async def download_sample(org_id: UUID, call: Calling, wanted: Format = "PDF") -> Response:
    """An invented statement on the letterhead in use."""
    sheet, chosen = await _sample(call, org_id), FileFormat(wanted)
    content = await rendered(sheet, chosen)
    return as_file(sheet.file_name(chosen), content_type_of(Purpose.STATEMENT, content), content)


@router.get("/{statement_id}/file", response_class=Response)
async def download_statement_file(statement_id: UUID, call: Calling, wanted: Format = "PDF") -> Response:
    """Marked if it is a draft, replaced or deleted. One too long for a picture or a PDF comes in the next format."""
    services = call.services
    async with services.database.begin(call.actor, call.origin) as tx:
        await tx.get(Statement, statement_id)
    file = await file_of(services, call.actor.tenant_id, statement_id, FileFormat(wanted))
    async with services.database.begin(call.actor, call.origin) as tx:
        await record_access(tx, file.id, None)
    return download(file, await files.original(services.store, file))


@pages.get("")
async def letterhead_page(
    render: Render, tx: Read, org_id: Annotated[UUID | None, Query(alias="orgId"), BLANK_IS_NONE] = None
) -> Response:
    org_id = org_id or tx.actor.org_id
    name, stationery = await letterheads.printed(tx, org_id)
    return await render(
        "statements/letterhead.html",
        org_id=org_id,
        name=name,
        stationery=stationery,
        saved=await letterheads.in_use(tx, org_id),
        stations=await organisation_names(tx),
    )


@pages.get("/{org_id}/sample.jpg")
async def sample_picture(org_id: UUID, call: Calling) -> Response:
    pdf = await rendered(await _sample(call, org_id), FileFormat.PDF)
    return Response((await files.open_apart(partial(pictures.preview, pdf, PDF))).jpeg, media_type="image/jpeg")


async def _logo(call: Call, file_id: UUID) -> bytes:
    async with call.services.database.begin(call.actor) as tx:
        upload = await own_upload(tx, file_id, Purpose.LOGO, "logoFileId")
    return await files.open_apart(partial(logos.trimmed, await files.picture(call.services.store, upload, page=1)))


async def _sample(call: Call, org_id: UUID) -> Sheet:
    async with call.services.database.begin(call.actor) as tx:
        return sample_sheet(*await letterheads.printed(tx, org_id), tx.now, (await tx.site()).calendar.zone)
