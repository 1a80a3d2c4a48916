"""What an applicant and a receptionist do with an application."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from domain.care.applications.checks import Topic, Validation
from domain.care.applications.moves import advancing, deadline_for, lock, tell_family
from domain.care.applications.rules import (
    APPLICATION,
    MOST_ATTACHMENTS,
    Admission,
    ApplicationState,
    Details,
    NewApplication,
)
from domain.care.applications.tables import Application
from domain.care.applications.validation import validate
from domain.care.assessments import assigning
from domain.care.family.queries import require_right
from domain.care.family.rules import Right
from domain.care.objections import actions as objections
from domain.care.patients.tables import Patient
from domain.care.plans import queries as plans
from domain.care.plans.running import wind_up
from domain.core.errors import Invalid, RuleBroken
from domain.core.transaction import Tx
from domain.files.actions import own_upload
from domain.files.rules import Purpose


@dataclass(frozen=True)
class Submission:
    id: UUID
    status: str
    version: int
    validation_result: Validation


async def create(tx: Tx, new: NewApplication) -> Application:
    APPLICATION.decide(None, "create", tx.actor.roles)
    relative = await require_right(tx, new.patient_id, Right.SIGN)
    patient = await (tx.system if relative else tx).lock(Patient, new.patient_id)
    patient.require_alive()
    values = await _values(tx, new, [])
    [number] = await tx.numbers("SQ")
    application = Application(
        org_id=patient.org_id, patient_id=patient.id, state=ApplicationState.DRAFT, number=number, **values
    )
    application.deadline = await deadline_for(tx, application)
    return await tx.create(application)


async def edit(tx: Tx, application_id: UUID, details: Details) -> Application:
    async with advancing(tx, application_id, "edit") as (_, application):
        application.sqlmodel_update(await _values(tx, details, application.attachment_ids))
    return application


async def submit(tx: Tx, application_id: UUID) -> Submission:
    """A failed check stops nothing here: a receptionist decides."""
    async with advancing(tx, application_id, "submit") as (patient, application):
        application.reason = None
        validation = await validate(tx, patient, application)
    return Submission(application.id, application.status, application.version, validation)


async def accept(tx: Tx, application_id: UUID, admission: Admission) -> Application:
    note = "：".join(filter(None, ("年龄破例" if admission.waive_age else None, admission.reason))) or None
    async with advancing(tx, application_id, "accept", note) as (patient, application):
        if admission.waive_age and not admission.reason:
            raise Invalid.field("reason", "破例受理须写明理由")
        waived = Topic.AGE if admission.waive_age else None
        checks = (await validate(tx, patient, application)).checks
        if failed := [check.message for check in checks if not check.passed and check.topic is not waived]:
            raise RuleBroken("不能受理：" + "；".join(failed))
        await assigning.begin(tx, application)
        await tell_family(tx, patient, application, "申请已受理", "我们会安排评估员上门，并提前告诉您。")
    return application


async def send_back(tx: Tx, application_id: UUID, reason: str) -> Application:
    return await _turn_away(tx, application_id, "return", reason, "申请被退回，请补充")


async def decline(tx: Tx, application_id: UUID, reason: str) -> Application:
    return await _turn_away(tx, application_id, "decline", reason, "申请未获受理")


async def cancel(tx: Tx, application_id: UUID, reason: str) -> Application:
    patient = await lock(tx, application_id)
    async with advancing(tx, application_id, "cancel", reason) as (_, application):
        if any(plan.signed_at for plan in await plans.versions(tx, application.id)) and not patient.deceased:
            raise RuleBroken("这份申请已有签署的方案，不能取消。如不再需要服务，请终止方案")
        application.reason = reason
        await assigning.call_off(tx, patient, application, reason)
        await objections.settle(tx, application.id, "drop", reason)
        if course := await plans.course_of(tx, application.id):
            await wind_up(tx, course, reason)
        if not patient.deceased and not await require_right(tx, patient.id, Right.SIGN):
            await tell_family(tx, patient, application, "申请已取消", reason)
    return application


async def _turn_away(tx: Tx, application_id: UUID, action: str, reason: str, title: str) -> Application:
    async with advancing(tx, application_id, action, reason) as (patient, application):
        application.reason = reason
        await tell_family(tx, patient, application, title, reason)
    return application


async def _values(tx: Tx, details: Details, attached: list[UUID]) -> dict[str, Any]:
    """Attachments are added to those that the application has."""
    added = [each for each in dict.fromkeys(details.attachment_ids or []) if each not in attached]
    if len(attached) + len(added) > MOST_ATTACHMENTS:
        raise Invalid.field("attachmentIds", f"最多 {MOST_ATTACHMENTS} 份材料")
    for file_id in added:
        await own_upload(tx, file_id, Purpose.APPLICATION, "attachmentIds")
    values = {name: getattr(details, name) for name in Details.model_fields}
    return values | {"attachment_ids": [*attached, *added]}
