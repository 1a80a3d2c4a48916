"""How a signed plan pauses and resumes with the calendar, and how it ends."""

from collections.abc import Sequence
from datetime import date
from uuid import UUID

from sqlmodel import col

from domain.care.family.purposes import Purpose
from domain.care.patients.rules import DIED
from domain.care.patients.tables import Patient
from domain.care.plans import courses, drafting, queries, scheduling
from domain.care.plans.rules.lifecycles import ENDINGS, RUNNING, PlanState
from domain.care.plans.rules.schedule import running_state
from domain.care.plans.rules.terms import Notice
from domain.care.plans.tables import Course, Plan
from domain.care.plans.telling import tell_family
from domain.care.visits.tables import WorkOrder
from domain.core.errors import Conflict, Invalid
from domain.core.transaction import Tx


async def turn_the_day(tx: Tx, course_id: UUID) -> None:
    """The workflow's step."""
    patient, course = await courses.lock(tx, course_id)
    if not await align(tx, patient, course):
        raise Conflict("方案的状态不需要改变")


async def align(tx: Tx, patient: Patient, course: Course) -> bool:
    """Bring each running version to the state that today's date asks for. True if any moved."""
    today, moved = await tx.today(), False
    wanted = running_state(today, await queries.pauses_of(tx, patient.id))
    for plan in await queries.versions(tx, course.id, *RUNNING):
        if plan.serves_until < max(today, plan.serves_from):
            action = ENDINGS[plan.ends_as]
        elif plan.state is not wanted:
            action = "pause" if wanted is PlanState.PAUSED else "resume"
        else:
            continue
        moved = True
        async with tx.system.act(Plan, plan.id, action, f"第 {plan.version_number} 版"):
            if plan.state is PlanState.EXPIRED and not await queries.versions(tx, course.id, *RUNNING):
                title, body = "服务方案已到期", "如需继续服务，请联系我们。"
                await tell_family(tx, patient, plan, Purpose.PROGRESS, title, body, by_day=True)
    if moved and course.winding_up and not await queries.versions(tx, course.id, *RUNNING):
        await courses.review(tx, course)
    return moved


async def shorten(tx: Tx, plans: Sequence[Plan], last_day: date, ends_as: PlanState, reason: str) -> None:
    """Let none of these versions serve after a day. `align` then ends any that has no day left."""
    for plan in plans:
        if plan.serves_until > last_day:
            async with tx.system.act(Plan, plan.id, "shorten", f"第 {plan.version_number} 版服务到 {last_day}"):
                plan.last_day, plan.ends_as = last_day, ends_as
                await scheduling.cut(tx, plan, last_day, reason)


async def terminate(tx: Tx, plan_id: UUID, notice: Notice) -> Plan:
    """Ends the course: every running version, and any that is being written."""
    patient, course, plan = await courses.ready_for(tx, plan_id, "give_notice")
    if notice.last_day and notice.last_day < await tx.today():
        raise Invalid.field("lastDay", "不能早于今天。要立即终止，请留空")
    when = f"服务到 {notice.last_day} 为止" if notice.last_day else "尚未开始的上门已全部取消"
    async with tx.act(Plan, plan_id, "give_notice", when):
        plan.end_reason = notice.reason
        await tell_family(tx, patient, plan, Purpose.PROGRESS, "服务方案终止", f"{when}。")
    if notice.last_day:
        versions = await queries.versions(tx, course.id, *RUNNING)
        await shorten(tx, versions, notice.last_day, PlanState.TERMINATED, "方案终止")
    else:
        await _stop(tx, course, notice.reason)
    await align(tx, patient, course)
    await wind_up(tx, course, notice.reason)
    return plan


async def wind_up(tx: Tx, course: Course, reason: str) -> None:
    """No further plan is wanted. The course closes once what is running has ended."""
    if course.state not in course.lifecycle.final:
        async with tx.system.act(Course, course.id, "wind_up"):
            course.winding_up = True
        await drafting.drop_unsigned(tx, course, reason)
        await courses.review(tx, course)


async def end_at_death(tx: Tx, patient: Patient) -> None:
    """Ends every plan, visit, task and reminder, and tells the family nothing. The caller holds the client's lock."""
    for found in await queries.open_courses(tx, patient.id):
        course = await tx.system.lock(Course, found.id)
        await _stop(tx, course, DIED)
        await wind_up(tx, course, DIED)
    own = col(WorkOrder.patient_id) == patient.id
    await scheduling.take_back(tx, own, DIED)
    if patient.died_on:
        await scheduling.take_back(tx, own & (col(WorkOrder.service_date) > patient.died_on), DIED, flag=True)


async def _stop(tx: Tx, course: Course, reason: str) -> None:
    for plan in await queries.versions(tx, course.id, *RUNNING):
        async with tx.system.act(Plan, plan.id, "terminate", f"第 {plan.version_number} 版"):
            plan.last_day, plan.end_reason = min(plan.serves_until, await tx.today()), reason
            await scheduling.cut(tx, plan, None, "方案终止")
