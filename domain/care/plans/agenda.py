"""What `CareCase` owes a course, and when. All of it follows from stored rows, so any run can take over."""

from collections.abc import AsyncIterator, Sequence
from datetime import datetime
from uuid import UUID

from sqlmodel import col

from domain.care.applications.tables import Application
from domain.care.dates import DAY, midnight
from domain.care.plans import queries, scheduling
from domain.care.plans.rules.lifecycles import RUNNING, UNSIGNED, CourseState, Duty, PlanState
from domain.care.plans.rules.questions import GROUNDLESS
from domain.care.plans.rules.schedule import next_turn
from domain.care.plans.tables import Course, Plan
from domain.core.actor import Role
from domain.core.transaction import Tx
from domain.core.workflows import Progress

_WAITS_FOR = {
    PlanState.DRAFT: Role.CARE_PLANNER,
    PlanState.REJECTED: Role.CARE_PLANNER,
    PlanState.PENDING_SIGN: Role.FAMILY,
    PlanState.REVIEWING: Role.SUPERVISOR,
}


async def progress(tx: Tx, case_id: UUID) -> Progress | None:
    """`step` is the earliest duty and `deadline` its time. None if the case has no course."""
    application, course = await queries.application_of(tx, case_id), await queries.course_of(tx, case_id)
    if course is None:
        return None
    live = await queries.versions(tx, case_id, *RUNNING, *UNSIGNED)
    closed = course.state is CourseState.CLOSED
    duties = [] if closed else [(at, duty) async for duty, at in _duties(tx, application, course, live) if at]
    deadline, duty = min(duties, key=lambda each: each[0], default=(None, Duty.AWAIT_ANSWER))
    return Progress(
        line="care",
        number=course.number,
        state=live[-1].state if live else course.state,
        finished=closed,
        step=duty,
        owner_role=_WAITS_FOR.get(live[-1].state) if live else None,
        deadline=deadline,
    )


async def _duties(
    tx: Tx, application: Application | None, course: Course, live: Sequence[Plan]
) -> AsyncIterator[tuple[Duty, datetime | None]]:
    site, today = await tx.site(), await tx.today()
    zone, pauses = site.calendar.zone, await queries.pauses_of(tx, course.patient_id)
    if application and application.state in GROUNDLESS and not course.questioned:
        yield Duty.QUESTION, application.updated_at
    yield Duty.ASK_PLANNER, course.deadline
    for plan in live:
        if plan.state in RUNNING:
            yield Duty.TURN, midnight(next_turn(plan.state, plan.serves_until, today, pauses), zone)
            yield Duty.REVIEW_PAUSE, next((pause.deadline for pause in pauses if pause.deadline), None)
        elif plan.state is PlanState.REVIEWING:
            yield Duty.REFER, plan.deadline
        else:
            yield Duty.FOLLOW_UP if plan.reminded else Duty.REMIND, plan.deadline
    if visit := await tx.first(scheduling.unmade(tx).where(col(Plan.course_id) == course.id)):
        yield Duty.MAKE_VISITS, midnight(visit.day - DAY * site.care_plans.look_ahead_days, zone)
