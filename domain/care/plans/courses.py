"""A course is never without a next step: a plan to sign, a deadline for the planner, or the planner's task."""

from datetime import timedelta
from uuid import UUID

from domain.care.applications.rules import ApplicationState
from domain.care.applications.tables import Application
from domain.care.assessments.grades import Risk
from domain.care.dates import midnight
from domain.care.patients.tables import Patient
from domain.care.plans import queries
from domain.care.plans.rules.lifecycles import PLAN, RUNNING, UNSIGNED, CourseState, PlanState
from domain.care.plans.rules.schedule import renewal_day
from domain.care.plans.tables import Course, Plan
from domain.core.errors import Conflict, RuleBroken
from domain.core.transaction import Tx
from domain.core.workflows import schedules_of
from domain.tasks.chasing import withdraw_tasks

# The kinds of task.
TO_PLAN, UNSIGNED_PLAN, OBJECTION, LONG_PAUSE = "care.plan", "care.unsigned", "care.plan-objection", "care.pause"


async def lock(tx: Tx, course_id: UUID) -> tuple[Patient, Course]:
    """Every change to a client's plans takes the client's lock first, since pauses and clashes span their courses."""
    patient = await tx.system.lock(Patient, (await tx.system.get(Course, course_id)).patient_id)
    return patient, await tx.system.lock(Course, course_id)


async def ready_for(tx: Tx, plan_id: UUID, action: str) -> tuple[Patient, Course, Plan]:
    """Lock a plan that the actor may move so, after its parents."""
    patient, course = await lock(tx, (await tx.get(Plan, plan_id)).course_id)
    plan = await tx.lock(Plan, plan_id)
    PLAN.decide(plan.state, action, tx.actor.roles)
    return patient, course, plan


async def open_for(tx: Tx, application_id: UUID) -> Course:
    """The course of a passed application. It is opened if there is none, or if an overturned result wound it up."""
    patient = await tx.system.lock(Patient, (await tx.get(Application, application_id)).patient_id)
    application = await tx.lock(Application, application_id)
    if course := await queries.course_of(tx, application_id):
        if course.questioned and application.needs_plan and not patient.deceased:
            await carry_on(tx, course)
            await review(tx, course)
        return course
    if not application.needs_plan or patient.deceased:
        raise Conflict("这份申请还没有通过评估，或不需要服务方案")
    return await begin(tx, patient, application.id)


async def carry_on(tx: Tx, course: Course) -> None:
    """Plans are wanted again."""
    async with tx.system.act(Course, course.id, "reopen" if course.state is CourseState.CLOSED else "set_deadline"):
        course.winding_up = course.questioned = False


async def begin(tx: Tx, patient: Patient, course_id: UUID, risk: Risk | None = None) -> Course:
    [number] = await tx.numbers("FA")
    if await tx.first(tx.system.select(Course)) is None:
        # The nightly jobs get their Schedules with a tenant's first course.
        tx.wake(schedules_of(patient.tenant_id), "first_course")
    course = Course(
        id=course_id, org_id=patient.org_id, patient_id=patient.id, number=number, risk=risk, deadline=tx.now
    )
    return await tx.system.create(course)


async def require_grounds(tx: Tx, patient: Patient, course: Course) -> Application | None:
    """Refuses if no new plan may be made for this course."""
    patient.require_alive()
    application = await queries.application_of(tx, course.id)
    if application and application.state is not ApplicationState.PASSED:
        raise RuleBroken(f"服务申请当前为“{application.state.label}”，评估通过后才能继续")
    return application


async def review(tx: Tx, course: Course) -> None:
    """After a change to its plans: store when the planner is next needed, or close a course that is over."""
    site, today = await tx.site(), await tx.today()
    await withdraw_tasks(tx, course, "方案已有进展", TO_PLAN)
    unsigned, running = (
        await queries.versions(tx, course.id, *UNSIGNED),
        await queries.versions(tx, course.id, *RUNNING),
    )
    if course.winding_up and not unsigned and not running:
        await close(tx, course)
        return
    async with tx.system.act(Course, course.id, "set_deadline"):
        if unsigned:
            draft_due = tx.now + timedelta(minutes=site.care_plans.draft_minutes)
            course.deadline = {PlanState.DRAFT: draft_due, PlanState.REJECTED: tx.now}.get(unsigned[0].state)
        elif course.winding_up:
            course.deadline = None
        elif running:
            last_day = max(plan.serves_until for plan in running)
            course.deadline = midnight(renewal_day(last_day, today, site.care_plans.renewal_days), site.calendar.zone)
        else:
            course.deadline = tx.now


async def close(tx: Tx, course: Course) -> None:
    if course.state is CourseState.OPEN:
        async with tx.system.act(Course, course.id, "close"):
            course.deadline = None
            for kind in (TO_PLAN, UNSIGNED_PLAN, OBJECTION, LONG_PAUSE):
                await withdraw_tasks(tx, course, "服务已结束", kind)
