"""The answer to a submitted plan. A signature, the frozen prices, the hand-over and the schedule commit together."""

from uuid import UUID, uuid4

from domain.care.dates import DAY
from domain.care.family.purposes import Purpose
from domain.care.family.queries import require_right
from domain.care.family.rules import Right
from domain.care.objections import actions as objections
from domain.care.objections.rules import Target
from domain.care.patients.tables import Patient
from domain.care.plans import courses, drafting, pricing, queries, running, scheduling
from domain.care.plans.rules.lifecycles import PLAN, RUNNING, PlanState
from domain.care.plans.rules.schedule import first_day
from domain.care.plans.rules.terms import Adoption, RecordedSignature, Signature, SignMethod
from domain.care.plans.tables import Course, Plan
from domain.care.plans.telling import tell_family
from domain.core.errors import Conflict, Invalid
from domain.core.transaction import Tx
from domain.files.actions import own_upload
from domain.files.rules import Purpose as FilePurpose


async def sign(tx: Tx, plan_id: UUID, signature: Signature) -> Plan:
    patient, course, plan = await _ready_to_sign(tx, plan_id, "sign", signature)
    async with tx.act(Plan, plan_id, "sign", f"第 {plan.version_number} 版"):
        plan.sign_method, plan.signer_name = SignMethod.ONLINE, tx.actor.name
        await _take_effect(tx, course, plan)
    await _settle(tx, patient, course)
    return plan


async def record(tx: Tx, plan_id: UUID, signature: RecordedSignature) -> Plan:
    """Staff vouch for a signature on paper, or a confirmation by phone. The family is told, so that it can say no."""
    patient, course, plan = await _ready_to_sign(tx, plan_id, "record", signature)
    if signature.method not in (SignMethod.PAPER, SignMethod.PHONE):
        raise Invalid.field("method", "请选择纸质签字或电话确认")
    if signature.method is SignMethod.PAPER and not signature.file_id:
        raise Invalid.field("fileId", "请上传签字页的照片")
    if signature.method is SignMethod.PHONE and not signature.note:
        raise Invalid.field("note", "请写明通话的时间和内容")
    if signature.file_id:
        await own_upload(tx, signature.file_id, FilePurpose.PHOTO, "fileId")
    how = f"{signature.signer_name}{signature.method.label}"
    async with tx.act(Plan, plan_id, "record", f"第 {plan.version_number} 版，{how}"):
        plan.sign_method, plan.signer_name = signature.method, signature.signer_name
        plan.signature_file_id, plan.signature_note = signature.file_id, signature.note
        await _take_effect(tx, course, plan)
        await tell_family(tx, patient, plan, Purpose.PROGRESS, "服务方案已生效", f"已登记{how}。如有出入，请联系我们。")
    await _settle(tx, patient, course)
    return plan


async def adopt(tx: Tx, adoption: Adoption) -> Plan:
    """A running plan that an agency brings with it. It serves from now on, and the family is not asked again."""
    PLAN.decide(None, "adopt", tx.actor.roles)
    patient = await tx.lock(Patient, adoption.patient_id)
    patient.require_alive()
    quote = await pricing.quote(tx, patient, adoption, adoption.prices_fen)
    course = await courses.begin(tx, patient, uuid4(), adoption.risk)
    plan = drafting.version_of(course, 1, adoption)
    plan.quote, plan.sign_method, plan.signer_name = quote, SignMethod.BROUGHT, adoption.signer_name
    plan.first_day, plan.last_day = plan.starts_on, plan.ends_on
    await scheduling.write_schedule(tx, await tx.create(plan, "adopt"))
    await _settle(tx, patient, course)
    return plan


async def reject(tx: Tx, plan_id: UUID, reason: str) -> Plan:
    """It goes back to the planner."""
    patient, course, plan = await courses.ready_for(tx, plan_id, "reject")
    await require_right(tx, patient.id, Right.SIGN)
    async with tx.act(Plan, plan_id, "reject"):
        plan.objection = reason
        await drafting.stop_waiting(tx, course, plan)
    await courses.review(tx, course)
    return plan


async def object_to(tx: Tx, plan_id: UUID, reason: str) -> Plan:
    """It goes to a supervisor."""
    patient, course, plan = await courses.ready_for(tx, plan_id, "object")
    await require_right(tx, patient.id, Right.SIGN)
    async with tx.act(Plan, plan_id, "object"):
        await drafting.stop_waiting(tx, course, plan)
        await objections.lodge(tx, Target.PLAN, plan, reason)
        plan.objection, plan.deadline = reason, tx.now
    return plan


async def _ready_to_sign(tx: Tx, plan_id: UUID, action: str, signature: Signature) -> tuple[Patient, Course, Plan]:
    patient, course, plan = await courses.ready_for(tx, plan_id, action)
    await require_right(tx, patient.id, Right.SIGN)
    if signature.revision != plan.revision:
        raise Conflict("方案在您打开之后修改过，请刷新页面，看过新的内容再签署")
    await courses.require_grounds(tx, patient, course)
    return patient, course, plan


async def _take_effect(tx: Tx, course: Course, plan: Plan) -> None:
    today = await tx.today()
    earlier = [each for each in await queries.versions(tx, course.id, *RUNNING) if each.id != plan.id]
    replacing = any(each.serves_from <= today <= each.serves_until for each in earlier)
    plan.signed_at, plan.signed_by = tx.now, tx.actor.id
    plan.first_day, plan.last_day = first_day(plan.starts_on, today, replacing=replacing), plan.ends_on
    await drafting.stop_waiting(tx, course, plan)
    await running.shorten(tx, earlier, plan.first_day - DAY, PlanState.SUPERSEDED, "方案变更")
    await scheduling.write_schedule(tx, plan)


async def _settle(tx: Tx, patient: Patient, course: Course) -> None:
    await courses.carry_on(tx, course)
    await running.align(tx, patient, course)
    await courses.review(tx, course)
