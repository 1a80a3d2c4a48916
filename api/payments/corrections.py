"""Entries and reversals made by hand."""

from uuid import UUID

from fastapi import APIRouter, Response

from api.dependencies import Read, Write
from api.envelope import Envelope, Receipt, ok
from api.pages import Render, page_router
from api.tasks.kind import Kind
from domain.core.values import Grounds, Shape
from domain.payments import corrections
from domain.payments.rules.corrections import NewCorrection
from domain.payments.rules.journal import Line
from domain.payments.tables.corrections import Correction

router = APIRouter(prefix="/api/payments", tags=["payments"])
pages = page_router("/console/payments/corrections")

TASK_KINDS = {corrections.APPROVAL: Kind(Correction, corrections.apply_answer, "/console/payments/corrections/{}")}


class CorrectionView(Shape):
    id: UUID
    status: str
    number: str
    reason: str
    lines: list[Line]
    reverses_id: UUID | None
    entry_id: UUID | None


@router.post("/corrections")
async def ask_for_correction(body: NewCorrection, write: Write) -> Envelope[Receipt]:
    """It is booked when a second person approves it, as a task."""
    return await write(Receipt, corrections.ask, body)


@router.post("/journal/{entry_id}/reverse")
async def ask_for_entry_reversal(entry_id: UUID, body: Grounds, write: Write) -> Envelope[Receipt]:
    """Of an entry that was made by hand. Answers with the correction, which a second person approves."""
    return await write(Receipt, corrections.ask_reversal, entry_id, body.reason)


@router.get("/corrections/{correction_id}")
async def get_correction(correction_id: UUID, tx: Read) -> Envelope[CorrectionView]:
    return ok(CorrectionView.model_validate(await tx.get(Correction, correction_id)))


@pages.get("/{correction_id}")
async def correction_page(correction_id: UUID, render: Render, tx: Read) -> Response:
    return await render.case("payments/correction.html", await tx.get(Correction, correction_id))
