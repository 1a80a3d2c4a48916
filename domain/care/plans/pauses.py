"""A client's days away, as in hospital."""

from datetime import date, datetime, timedelta
from uuid import UUID

from sqlmodel import col

from domain.care.dates import DAY, midnight
from domain.care.family.purposes import Purpose
from domain.care.patients.tables import Patient
from domain.care.plans import courses, queries, running, scheduling
from domain.care.plans.rules.schedule import overlap
from domain.care.plans.rules.terms import Absence, Return
from domain.care.plans.tables import Course, Pause, Plan
from domain.care.plans.telling import tell_family
from domain.care.visits.tables import WorkOrder
from domain.core.errors import Invalid
from domain.core.transaction import Tx
from domain.tasks.chasing import withdraw_tasks

# Beyond this, a mistyped month or year is likelier than a late report, and would flag many visits.
LATEST_REPORT_DAYS = 90


async def pause(tx: Tx, plan_id: UUID, absence: Absence) -> Plan:
    """Cancels the unstarted visits within it. Those that were recorded as served all the same are flagged."""
    patient, _, plan = await courses.ready_for(tx, plan_id, "report_pause")
    if absence.ends_on and absence.ends_on < absence.starts_on:
        raise Invalid.field("endsOn", "结束日期不能早于开始日期")
    if absence.starts_on < await tx.today() - DAY * LATEST_REPORT_DAYS:
        raise Invalid.field("startsOn", f"最多补报 {LATEST_REPORT_DAYS} 天以内的暂停")
    if other := next((each for each in await queries.pauses_of(tx, patient.id) if overlap(each, absence)), None):
        raise Invalid.field("startsOn", f"与 {other.starts_on} 开始的暂停重叠")
    span = f"{absence.starts_on} 起暂停" + (f"，至 {absence.ends_on}" if absence.ends_on else "，恢复日期待定")
    async with tx.act(Plan, plan_id, "report_pause", span):
        deadline = None if absence.ends_on else await next_review(tx, absence.starts_on)
        await tx.system.create(Pause(org_id=patient.org_id, patient_id=patient.id, deadline=deadline, **dict(absence)))
        within = col(WorkOrder.service_date).between(absence.starts_on, absence.ends_on or date.max)
        await scheduling.take_back(tx, (col(WorkOrder.patient_id) == patient.id) & within, "服务暂停", flag=True)
        await tell_family(tx, patient, plan, Purpose.CHANGE, "上门服务暂停", f"{span}。取消的上门不收费。")
    await _spread(tx, patient)
    return plan


async def resume(tx: Tx, plan_id: UUID, back: Return) -> Plan:
    """A return on or before a pause's first day withdraws it."""
    patient, _, plan = await courses.ready_for(tx, plan_id, "report_return")
    day = back.resumes_on or await tx.today()
    pauses = [each for each in await queries.pauses_of(tx, patient.id) if back.pause_id in (None, each.id)]
    away = next((each for each in pauses if day <= (each.ends_on or date.max)), None)
    if away is None:
        raise Invalid.field("resumesOn", "这一天已经不在暂停期内。要延长暂停，请再登记一段")
    async with tx.act(Plan, plan_id, "report_return", f"{day} 起恢复"):
        async with tx.system.act(Pause, away.id, "end" if day > away.starts_on else "withdraw"):
            away.ends_on, away.deadline = day - DAY, None
        await tell_family(tx, patient, plan, Purpose.CHANGE, "上门服务恢复", f"{day} 起恢复上门。")
    await _spread(tx, patient)
    return plan


async def next_review(tx: Tx, starts_on: date) -> datetime:
    site = await tx.site()
    began = max(tx.now, midnight(starts_on, site.calendar.zone))
    return began + timedelta(minutes=site.care_plans.pause_review_minutes)


async def _spread(tx: Tx, patient: Patient) -> None:
    open_ended = any(each.ends_on is None for each in await queries.pauses_of(tx, patient.id))
    for found in await queries.open_courses(tx, patient.id):
        course = await tx.system.lock(Course, found.id)
        await running.align(tx, patient, course)
        if not open_ended:
            await withdraw_tasks(tx, course, "已登记恢复日期", courses.LONG_PAUSE)
        tx.wake(course.owner, "pauses_changed")
