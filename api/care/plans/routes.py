"""Plans: the office's routes, and the family's."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query

from api.care.plans.views import GeneratedView, PlanReceipt, PlanSummary, PlanView, plan_view
from api.dependencies import Paged, Read, Words, Write
from api.envelope import Envelope, Listing, listing, ok
from domain.care.plans import drafting, pauses, queries, running, scheduling, signing
from domain.care.plans.rules.lifecycles import READERS, PlanState
from domain.care.plans.rules.terms import (
    Absence,
    Adoption,
    Generation,
    NewPlan,
    Notice,
    RecordedSignature,
    Return,
    Signature,
    Terms,
)
from domain.care.plans.tables import Plan
from domain.core.queries import page_of
from domain.core.values import Grounds

router = APIRouter(prefix="/api/hss", tags=["home care: plans"])

Answer = Envelope[PlanReceipt]


@router.get("/service-plans")
async def list_plans(
    tx: Read,
    paging: Paged,
    words: Words = "",
    status: PlanState | None = None,
    patient_id: Annotated[UUID | None, Query(alias="patientId")] = None,
) -> Envelope[Listing[PlanSummary]]:
    """A relative gets those that have been submitted to them."""
    page = await page_of(tx, queries.plans(tx, status, words, patient_id), paging, "startsOn", "endsOn")
    return listing(page, PlanSummary.model_validate)


@router.get("/service-plans/{plan_id}/for-sign")
async def read_plan_for_signing(plan_id: UUID, tx: Read) -> Envelope[PlanView]:
    """Sign with the `revision` that this gives."""
    return ok(await plan_view(tx, await tx.get(Plan, plan_id)))


@router.post("/service-plans/{plan_id}/sign")
async def sign_plan(plan_id: UUID, body: Signature, write: Write) -> Answer:
    """By a relative with the right to sign. Freezes the prices and makes the schedule, or does nothing at all."""
    return await write(PlanReceipt, signing.sign, plan_id, body)


@router.post("/service-plans/{plan_id}/reject")
async def reject_plan(plan_id: UUID, body: Grounds, write: Write) -> Answer:
    """Back to the planner."""
    return await write(PlanReceipt, signing.reject, plan_id, body.reason)


@router.post("/service-plans/{plan_id}/object")
async def object_to_plan(plan_id: UUID, body: Grounds, write: Write) -> Answer:
    """To a supervisor, who upholds the plan or sends it back."""
    return await write(PlanReceipt, signing.object_to, plan_id, body.reason)


@router.post("/admin/service-plans")
async def draft_plan(body: NewPlan, write: Write) -> Answer:
    """A first plan, a change or a renewal. Each is a new version."""
    return await write(PlanReceipt, drafting.create, body)


@router.post("/admin/service-plans/adopt")
async def adopt_plan(body: Adoption, write: Write) -> Answer:
    """It takes effect at once, with no application and no signature."""
    return await write(PlanReceipt, signing.adopt, body)


@router.get("/admin/service-plans/{plan_id}")
async def read_plan(plan_id: UUID, tx: Read) -> Envelope[PlanView]:
    tx.actor.require(*READERS)
    return ok(await plan_view(tx, await tx.get(Plan, plan_id)))


@router.put("/admin/service-plans/{plan_id}")
async def edit_plan(plan_id: UUID, body: Terms, write: Write) -> Answer:
    return await write(PlanReceipt, drafting.edit, plan_id, body)


@router.post("/admin/service-plans/{plan_id}/submit-sign")
async def submit_plan(plan_id: UUID, write: Write) -> Answer:
    return await write(PlanReceipt, drafting.submit, plan_id)


@router.post("/admin/service-plans/{plan_id}/withdraw")
async def withdraw_plan(plan_id: UUID, write: Write) -> Answer:
    return await write(PlanReceipt, drafting.withdraw, plan_id)


@router.post("/admin/service-plans/{plan_id}/cancel")
async def cancel_plan(plan_id: UUID, body: Grounds, write: Write) -> Answer:
    """Before it is signed."""
    return await write(PlanReceipt, drafting.cancel, plan_id, body.reason)


@router.post("/admin/service-plans/{plan_id}/record-signature")
async def record_plan_signature(plan_id: UUID, body: RecordedSignature, write: Write) -> Answer:
    return await write(PlanReceipt, signing.record, plan_id, body)


@router.post("/admin/service-plans/{plan_id}/generate-schedule")
async def generate_plan_orders(plan_id: UUID, write: Write, body: Generation | None = None) -> Envelope[GeneratedView]:
    """Makes the work orders that are missing. The workflow does the same by itself, so usually none is."""
    return await write(GeneratedView, scheduling.generate, plan_id, body or Generation())


@router.post("/admin/service-plans/{plan_id}/pause")
async def pause_plan(plan_id: UUID, body: Absence, write: Write) -> Answer:
    """It holds for all the client's plans and orders."""
    return await write(PlanReceipt, pauses.pause, plan_id, body)


@router.post("/admin/service-plans/{plan_id}/resume")
async def resume_plan(plan_id: UUID, write: Write, body: Return | None = None) -> Answer:
    return await write(PlanReceipt, pauses.resume, plan_id, body or Return())


@router.post("/admin/service-plans/{plan_id}/terminate")
async def terminate_plan(plan_id: UUID, body: Notice, write: Write) -> Answer:
    """With its other versions."""
    return await write(PlanReceipt, running.terminate, plan_id, body)
