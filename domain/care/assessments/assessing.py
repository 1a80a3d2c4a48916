"""What an assessor does, and the family's objection that brings another."""

from datetime import timedelta
from uuid import UUID

from domain.care.applications.moves import advancing, tell_family
from domain.care.applications.rules import CONCLUDED
from domain.care.applications.tables import Application
from domain.care.assessments import assigning
from domain.care.assessments.assigning import ready_for
from domain.care.assessments.grades import Grade
from domain.care.assessments.queries import reports_of
from domain.care.assessments.rules import Correction, Findings, Presence
from domain.care.assessments.tables import Assessment, Report
from domain.care.family.purposes import Purpose
from domain.care.objections import actions as objections
from domain.care.objections.rules import Target
from domain.care.patients import locating
from domain.care.patients.rules import PositionSource
from domain.care.patients.tables import Patient
from domain.care.plans import courses
from domain.care.plans.tables import Plan
from domain.care.privacy import consents
from domain.care.privacy.rules import ConsentKind
from domain.care.visits import making
from domain.core.errors import Conflict, Invalid, RuleBroken
from domain.core.transaction import Tx
from domain.dispatch.rules.positions import metres_between


async def check_in(tx: Tx, assessment_id: UUID, presence: Presence) -> Assessment:
    """A good fix gives the address its position, if it has none. Without consent no position is kept."""
    patient, assessment = await ready_for(tx, assessment_id, "check_in")
    radius, recorded = (await tx.site()).care.check_in_metres, await consents.allows(tx, patient.id, ConsentKind.GPS)
    position = presence.position if recorded else None
    distance = metres_between(position, patient.position) if position and patient.position else None
    if recorded and not position and not presence.reason:
        raise Invalid.field("reason", "没有取得位置。请稍等定位，或写明原因后签到")
    if distance and distance > radius and not presence.reason:
        raise Invalid.field("reason", f"您距住址 {distance:.0f} 米。请走近些，或写明原因后签到")
    async with tx.act(Assessment, assessment_id, "check_in", presence.reason):
        assessment.checked_in_at, assessment.check_in_reason = tx.now, presence.reason
        assessment.position, assessment.distance = position, distance
        assessment.accuracy = presence.accuracy if position else None
    # A reason says that something is unusual: the assessor may be at a hospital bed.
    sharp = presence.accuracy is not None and presence.accuracy <= radius / 2 and not presence.reason
    if position and sharp and patient.position is None:
        await locating.pin(tx, patient.id, position, PositionSource.ASSESSOR)
    return assessment


async def submit(tx: Tx, assessment_id: UUID, findings: Findings) -> Assessment:
    patient, assessment = await ready_for(tx, assessment_id, "submit")
    async with tx.act(Assessment, assessment_id, "submit"):
        report = await _write(tx, patient, assessment, findings)
        await objections.settle(tx, assessment.application_id, "revise", "已重新评估，以新的报告为准。")
        await _conclude(tx, report, "复核已有结果" if assessment.objection_id else "评估已有结果")
    return assessment


async def amend(tx: Tx, assessment_id: UUID, correction: Correction) -> Assessment:
    patient, assessment = await ready_for(tx, assessment_id, "amend")
    if not await is_amendable(tx, assessment):
        raise Conflict("这份报告已过更正期限，或已进入复核，不能再更正")
    async with tx.act(Assessment, assessment_id, "amend"):
        await _conclude(tx, await _write(tx, patient, assessment, correction, correction.reason), "评估报告已更正")
    return assessment


async def is_amendable(tx: Tx, assessment: Assessment) -> bool:
    """For as long as a family has to object, and until one does."""
    application = await tx.system.get(Application, assessment.application_id)
    own = [report for report in await reports_of(tx, application.id) if report.assessment_id == assessment.id]
    objected = not assessment.objection_id and await objections.against(tx, application.id)
    return (
        bool(own)
        and application.state in CONCLUDED
        and not objected
        and tx.now < own[-1].created_at + await _window(tx)
    )


async def object_to(tx: Tx, application_id: UUID, reason: str) -> Application:
    async with advancing(tx, application_id, "object") as (patient, application):
        patient.require_alive()
        if application.objectable_until is None or application.objectable_until < tx.now:
            raise RuleBroken("只能在期限内对评估结果提出一次异议。如果情况有变，请重新申请")
        application.objectable_until = None
        objection = await objections.lodge(tx, Target.ASSESSMENT, application, reason)
        await assigning.begin(tx, application, objection.id)
    return application


async def withdraw_objection(tx: Tx, application_id: UUID) -> Application:
    async with advancing(tx, application_id, "withdraw_objection") as (patient, application):
        await assigning.call_off(tx, patient, application, "异议已撤回")
        await objections.settle(tx, application_id, "drop", "异议已撤回。")
    await _conclude(tx, (await reports_of(tx, application_id))[0], "异议已撤回")
    return application


async def uphold(tx: Tx, assessment_id: UUID, ruling: str) -> Assessment:
    """A reviewer may do so from the file, without a visit."""
    _, assessment = await ready_for(tx, assessment_id, "uphold")
    if assessment.objection_id is None:
        raise RuleBroken("这不是复核，没有可以维持的结论")
    async with tx.act(Assessment, assessment_id, "uphold"):
        await objections.settle(tx, assessment.application_id, "uphold", ruling)
        await _conclude(tx, (await reports_of(tx, assessment.application_id))[0], "复核已有结果")
    return assessment


async def _write(
    tx: Tx, patient: Patient, assessment: Assessment, findings: Findings, reason: str | None = None
) -> Report:
    patient.require_alive()
    if not await consents.allows(tx, patient.id, ConsentKind.HEALTH):
        raise RuleBroken("还没有“采集和使用健康信息”的授权。请先征得同意并登记，已填的内容不会丢失")
    if findings.valid_until is None and findings.care_level is not Grade.LEVEL_0:
        raise Invalid.field("validUntil", "请填写等级的有效期")
    if findings.valid_until and findings.valid_until < await tx.today():
        raise Invalid.field("validUntil", "这个等级已经过期")
    report = Report(
        org_id=assessment.org_id,
        application_id=assessment.application_id,
        assessment_id=assessment.id,
        edition=len(await reports_of(tx, assessment.application_id)) + 1,
        assessor_name=tx.actor.name,
        reason=reason,
        **findings.model_dump(exclude={"reason"}),
    )
    return await tx.system.create(report)


async def _conclude(tx: Tx, report: Report, title: str) -> None:
    """The application follows its latest report. A review's result is final."""
    action = "fail" if report.care_level is Grade.LEVEL_0 else "pass"
    async with advancing(tx.system, report.application_id, action) as (patient, application):
        application.grade, application.risk = report.care_level, report.risk_level
        application.grade_valid_until = report.valid_until
        reviewed = await objections.against(tx, application.id)
        application.objectable_until = None if reviewed else tx.now + await _window(tx)
        purpose = Purpose.RULING if reviewed else Purpose.PROGRESS
        await tell_family(tx, patient, application, title, "请打开查看评估结果。", purpose)
    if application.needs_plan:
        await courses.open_for(tx.system, application.id)
    plans = await tx.all(tx.system.select(Plan).filter_by(course_id=application.id))
    await making.regrade(tx, [plan.id for plan in plans], report.risk_level)


async def _window(tx: Tx) -> timedelta:
    return timedelta(days=(await tx.site()).intake.objection_days)
