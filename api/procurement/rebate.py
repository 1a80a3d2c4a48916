"""The rebate centre's template, and the workbooks made on it."""

from functools import partial
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query, Response, UploadFile
from openpyxl.utils import get_column_letter

from activities import files
from activities.procurement.rebates import make_workbook
from api.dependencies import Calling, Paged, Read, Write
from api.envelope import Envelope, Listing, Receipt, listing
from api.files.routes import as_file, receive
from api.pages import Render, page_router
from domain.core.queries import page_of
from domain.core.values import Shape
from domain.files.rules import XLSX, Purpose
from domain.procurement.rebate import templates, workbook
from domain.procurement.rebate.rules import KEEPERS, PLAIN_HEADINGS, Layout, Source, Top
from domain.procurement.rebate.tables import RebateTemplate

router = APIRouter(prefix="/api", tags=["procurement"])
pages = page_router("/console/rebate-template")


class TemplateView(Shape):
    id: UUID
    status: str
    file_name: str
    top: Top
    layout: Layout


@router.post("/rebate-templates")
async def upload_rebate_template(file: UploadFile, write: Write) -> Envelope[TemplateView]:
    """The rebate centre's blank xlsx. `layout` is a proposal: the template is not used until it is activated."""
    stored = await receive(write, Purpose.REBATE_TEMPLATE, file)
    await file.seek(0)
    top = await files.open_apart(partial(workbook.top_of, await file.read()))
    return await write(TemplateView, templates.upload, stored, top)


@router.get("/rebate-templates")
async def list_rebate_templates(tx: Read, paging: Paged) -> Envelope[Listing[TemplateView]]:
    tx.actor.require(*KEEPERS)
    return listing(await page_of(tx, tx.select(RebateTemplate), paging), TemplateView.model_validate)


@router.post("/rebate-templates/{template_id}/activate")
async def activate_rebate_template(template_id: UUID, body: Layout, write: Write) -> Envelope[Receipt]:
    """Retires the one in use."""
    return await write(Receipt, templates.activate, template_id, body)


@router.post("/rebate-templates/{template_id}/retire")
async def retire_rebate_template(template_id: UUID, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, templates.retire, template_id)


@router.get("/jobs/{job_id}/rebate-workbook", response_class=Response)
async def make_rebate_workbook(
    job_id: UUID, call: Calling, attempt_no: Annotated[int | None, Query(alias="attemptNo", ge=1, le=10**6)] = None
) -> Response:
    """The rows to import, on the template in use. A bot names its attempt. Each copy is kept with the job."""
    file, content = await make_workbook(call.services, call.actor, call.origin, job_id, attempt_no)
    return as_file(file.name, XLSX, content)


@pages.get("")
async def templates_page(render: Render, tx: Read, paging: Paged) -> Response:
    tx.actor.require(*KEEPERS)
    page = await page_of(tx, tx.select(RebateTemplate), paging)
    in_use = await templates.in_use(tx)
    return await render("procurement/rebate_templates.html", page=page, in_use=in_use, plain=PLAIN_HEADINGS)


@pages.get("/{template_id}")
async def template_page(template_id: UUID, render: Render, tx: Read) -> Response:
    template = await tx.get(RebateTemplate, template_id)
    return await render(
        "procurement/rebate_template.html",
        template=template,
        letters=[get_column_letter(place + 1) for place in range(len(template.top.headings))],
        sources={source: source.label for source in Source},
    )
