"""Spot checks, violations, corrections and complaints. Each caller's lists hold only what is theirs to see."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query

from api.care.supervision.views import MatterSummary, MatterView, listed, opened
from api.dependencies import Paged, Read, Write
from api.envelope import Envelope, Listing, Receipt, listing, ok
from api.master import add_switches
from domain.care.supervision import checks, complaints, violations
from domain.care.supervision.matters import move
from domain.care.supervision.rules.inputs import (
    Answer,
    Comment,
    Demand,
    Evidence,
    Failure,
    NewCheck,
    NewComplaint,
    NewViolation,
    Sampling,
    Statement,
)
from domain.care.supervision.tables import Complaint, Matter, Rectification, SamplingPlan, SpotCheck, Violation
from domain.core.queries import Paging, page_of
from domain.core.transaction import Tx
from domain.core.values import Shape

router = APIRouter(prefix="/api/hss/supervision", tags=["home care: supervision"])

IsOpen = Annotated[bool | None, Query(alias="open")]
Matters = Envelope[Listing[MatterSummary]]


class SamplingPlanView(Receipt, Sampling):
    pass


class Drawn(Shape):
    drawn: int


async def _matters(tx: Tx, table: type[Matter], paging: Paging, is_open: bool | None) -> Matters:
    return listing(await page_of(tx, listed(tx, table, is_open), paging, "deadline"), MatterSummary.model_validate)


@router.get("/spot-checks")
async def list_spot_checks(tx: Read, paging: Paged, is_open: IsOpen = None) -> Matters:
    return await _matters(tx, SpotCheck, paging, is_open)


@router.get("/spot-checks/{check_id}")
async def get_spot_check(check_id: UUID, tx: Read) -> Envelope[MatterView]:
    return ok(MatterView.model_validate(await opened(tx, SpotCheck, check_id)))


@router.post("/spot-checks")
async def open_spot_check(body: NewCheck, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, checks.open_check, body)


@router.post("/spot-checks/{check_id}/pass")
async def pass_spot_check(check_id: UUID, body: Statement, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, move, SpotCheck, check_id, "pass", body.note)


@router.post("/spot-checks/{check_id}/fail")
async def fail_spot_check(check_id: UUID, body: Failure, write: Write) -> Envelope[Receipt]:
    """Records a violation for each carer who is named."""
    return await write(Receipt, checks.fail, check_id, body)


@router.post("/spot-checks/{check_id}/cancel")
async def cancel_spot_check(check_id: UUID, body: Statement, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, move, SpotCheck, check_id, "cancel", body.note)


@router.get("/violations")
async def list_violations(tx: Read, paging: Paged, is_open: IsOpen = None) -> Matters:
    return await _matters(tx, Violation, paging, is_open)


@router.get("/violations/{violation_id}")
async def get_violation(violation_id: UUID, tx: Read) -> Envelope[MatterView]:
    return ok(MatterView.model_validate(await opened(tx, Violation, violation_id)))


@router.post("/violations")
async def record_violation(body: NewViolation, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, violations.record, body)


@router.post("/violations/{violation_id}/explain")
async def explain_violation(violation_id: UUID, body: Statement, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, move, Violation, violation_id, "explain", body.note)


@router.post("/violations/{violation_id}/confirm")
async def confirm_violation(violation_id: UUID, body: Demand, write: Write) -> Envelope[Receipt]:
    """Opens a correction."""
    return await write(Receipt, violations.confirm, violation_id, body)


@router.post("/violations/{violation_id}/warn")
async def warn_violation(violation_id: UUID, body: Statement, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, move, Violation, violation_id, "warn", body.note)


@router.post("/violations/{violation_id}/dismiss")
async def dismiss_violation(violation_id: UUID, body: Statement, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, move, Violation, violation_id, "dismiss", body.note)


@router.get("/corrections")
async def list_rectifications(tx: Read, paging: Paged, is_open: IsOpen = None) -> Matters:
    return await _matters(tx, Rectification, paging, is_open)


@router.get("/corrections/{rectification_id}")
async def get_rectification(rectification_id: UUID, tx: Read) -> Envelope[MatterView]:
    return ok(MatterView.model_validate(await opened(tx, Rectification, rectification_id)))


@router.post("/corrections/{rectification_id}/submit")
async def submit_rectification(rectification_id: UUID, body: Evidence, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, violations.submit, rectification_id, body)


@router.post("/corrections/{rectification_id}/verify")
async def verify_rectification(rectification_id: UUID, body: Statement, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, violations.verify, rectification_id, body)


@router.post("/corrections/{rectification_id}/return")
async def return_rectification(rectification_id: UUID, body: Demand, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, violations.send_back, rectification_id, body)


@router.post("/corrections/{rectification_id}/abandon")
async def abandon_rectification(rectification_id: UUID, body: Statement, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, violations.abandon, rectification_id, body)


@router.get("/complaints")
async def list_complaints(tx: Read, paging: Paged, is_open: IsOpen = None) -> Matters:
    return await _matters(tx, Complaint, paging, is_open)


@router.get("/complaints/{complaint_id}")
async def get_complaint(complaint_id: UUID, tx: Read) -> Envelope[MatterView]:
    return ok(MatterView.model_validate(await opened(tx, Complaint, complaint_id)))


@router.post("/complaints")
async def file_complaint(body: NewComplaint, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, complaints.file, body)


@router.post("/complaints/{complaint_id}/accept")
async def accept_complaint(complaint_id: UUID, body: Comment, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, move, Complaint, complaint_id, "accept", body.note)


@router.post("/complaints/{complaint_id}/answer")
async def answer_complaint(complaint_id: UUID, body: Answer, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, complaints.answer, complaint_id, body)


@router.post("/complaints/{complaint_id}/close")
async def close_complaint(complaint_id: UUID, body: Comment, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, complaints.end, complaint_id, "close", body)


@router.post("/complaints/{complaint_id}/reopen")
async def reopen_complaint(complaint_id: UUID, body: Statement, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, complaints.reopen, complaint_id, body)


@router.post("/complaints/{complaint_id}/withdraw")
async def withdraw_complaint(complaint_id: UUID, body: Comment, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, complaints.end, complaint_id, "withdraw", body)


@router.get("/sampling-plans")
async def list_sampling_plans(tx: Read, paging: Paged) -> Envelope[Listing[SamplingPlanView]]:
    tx.actor.require(*SamplingPlan.readers)
    return listing(await page_of(tx, tx.select(SamplingPlan), paging), SamplingPlanView.model_validate)


@router.post("/sampling-plans")
async def add_sampling_plan(body: Sampling, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, checks.add_plan, body)


@router.put("/sampling-plans/{sampling_plan_id}")
async def edit_sampling_plan(sampling_plan_id: UUID, body: Sampling, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, checks.edit_plan, sampling_plan_id, body)


@router.post("/sampling-plans/{sampling_plan_id}/draw")
async def draw_by_sampling_plan(sampling_plan_id: UUID, write: Write) -> Envelope[Drawn]:
    return await write(Drawn, checks.draw_now, sampling_plan_id)


add_switches(router, "/sampling-plans/{sampling_plan_id}", SamplingPlan)
