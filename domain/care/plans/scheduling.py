"""A signed plan's schedule, and the work orders that are made from it ahead of time."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from uuid import UUID

from sqlalchemy import ColumnElement, delete, exists, insert, or_, update
from sqlmodel import col, select
from sqlmodel.sql.expression import SelectOfScalar

from domain.care.assessments.grades import Risk
from domain.care.dates import DAY
from domain.care.patients.tables import Patient
from domain.care.plans import courses, queries
from domain.care.plans.rules.lifecycles import RUNNING
from domain.care.plans.rules.schedule import Occurrence, occurrences
from domain.care.plans.rules.terms import Generation
from domain.care.plans.tables import Appointment, Course, Pause, Plan
from domain.care.visits import making
from domain.care.visits.rules.inputs import NewItem
from domain.care.visits.tables import WorkOrder
from domain.core.errors import Conflict, Invalid, RuleBroken
from domain.core.lifecycle import Standing
from domain.core.queries import among, count
from domain.core.transaction import Tx

# Orders in one transaction. All of a tenant's orders take their numbers from one counter, which it holds meanwhile.
BATCH = 100
FURTHEST_DAYS = 366


@dataclass(frozen=True)
class Generated:
    dry_run: bool
    through: date
    visits: Sequence[Appointment]
    remaining: int


async def to_come(tx: Tx, plan: Plan, first: date) -> list[Occurrence]:
    visits = occurrences(plan.slots, max(first, await tx.today()), plan.ends_on, (await tx.site()).calendar.zone)
    return [visit for visit in visits if visit.starts_at > tx.now]


async def require_no_clash(tx: Tx, plan: Plan, visits: Sequence[Occurrence]) -> None:
    """With the client's other courses. A course's own versions never share a day."""
    others = tx.system.select(Plan).where(col(Plan.state).in_(RUNNING), col(Plan.course_id) != plan.course_id)
    for other in await tx.all(others.filter_by(patient_id=plan.patient_id)):
        booked: dict[date, list[Appointment]] = {}
        for each in await tx.all(select(Appointment).filter_by(plan_id=other.id)):
            booked.setdefault(each.day, []).append(each)
        for visit in visits:
            near = [each for day in (visit.day - DAY, visit.day, visit.day + DAY) for each in booked.get(day, ())]
            if any(each.starts_at < visit.ends_at and visit.starts_at < each.ends_at for each in near):
                raise RuleBroken(f"{visit.day} 的上门与方案 {other.number} 时间重叠。请调整时段，或先终止那份方案")


async def write_schedule(tx: Tx, plan: Plan) -> None:
    visits = await to_come(tx, plan, plan.serves_from)
    if not visits:
        raise RuleBroken("方案里的上门时间都已过去，需要方案制定员修改日期")
    await require_no_clash(tx, plan, visits)
    rows = [{"tenant_id": plan.tenant_id, "plan_id": plan.id, **visit._asdict()} for visit in visits]
    await tx.session.exec(insert(Appointment), params=rows)


def unmade(tx: Tx) -> SelectOfScalar[Appointment]:
    """The running plans' visits that still want an order, soonest first. Callers narrow it by `Plan`'s columns."""
    away = exists().where(
        col(Pause.patient_id) == Plan.patient_id,
        Pause.in_state(Standing.ACTIVE),
        col(Pause.starts_on) <= Appointment.day,
        or_(col(Pause.ends_on).is_(None), col(Pause.ends_on) >= Appointment.day),
    )
    query = (
        select(Appointment).join(Plan).where(col(Plan.tenant_id) == tx.actor.tenant_id, col(Plan.state).in_(RUNNING))
    )
    query = query.where(col(Appointment.order_id).is_(None), col(Appointment.ends_at) > tx.now, ~away)
    return query.order_by(col(Appointment.starts_at))


async def horizon(tx: Tx) -> date:
    return await tx.today() + DAY * (await tx.site()).care_plans.look_ahead_days


async def make_visits(tx: Tx, course_id: UUID) -> None:
    """The workflow's step: one batch for each running version."""
    patient, course = await courses.lock(tx, course_id)
    made = 0
    for plan in await queries.versions(tx, course_id, *RUNNING):
        due = await tx.all(_due(tx, plan, await horizon(tx)).limit(BATCH))
        await _make(tx, patient, course, plan, due)
        made += len(due)
    if not made:
        raise Conflict("没有需要生成的工单")


async def generate(tx: Tx, plan_id: UUID, generation: Generation) -> Generated:
    """The same by hand, perhaps further ahead."""
    patient, course, plan = await courses.ready_for(tx, plan_id, "generate")
    through, today = generation.through or await horizon(tx), await tx.today()
    if not today <= through <= today + DAY * FURTHEST_DAYS:
        raise Invalid.field("through", "请选择从今天起一年以内的日期")
    query = _due(tx, plan, through)
    total, due = await count(tx, query), await tx.all(query if generation.dry_run else query.limit(BATCH))
    if not generation.dry_run:
        await _make(tx, patient, course, plan, due)
    return Generated(generation.dry_run, through, due, total - len(due))


async def take_back(tx: Tx, which: ColumnElement[bool], reason: str, *, flag: bool = False) -> None:
    """Cancel unstarted orders. Their lines of the schedule are free to be made again."""
    withdrawn = await making.withdraw(tx, which, reason, flag=flag)
    freed = among(Appointment.order_id, [order.id for order in withdrawn.cancelled])
    await tx.session.exec(update(Appointment).where(freed).values(order_id=None))


async def cut(tx: Tx, plan: Plan, after: date | None, reason: str) -> None:
    """Take back what a plan has after a day or, with none, all that has not begun."""
    day = after or date.min
    await take_back(tx, (col(WorkOrder.plan_id) == plan.id) & (col(WorkOrder.service_date) > day), reason)
    unwanted = (col(Appointment.day) > day, col(Appointment.order_id).is_(None), col(Appointment.ends_at) > tx.now)
    await tx.session.exec(delete(Appointment).where(col(Appointment.plan_id) == plan.id, *unwanted))


def _due(tx: Tx, plan: Plan, through: date) -> SelectOfScalar[Appointment]:
    return unmade(tx).where(col(Plan.id) == plan.id, col(Appointment.day) <= through)


async def _make(tx: Tx, patient: Patient, course: Course, plan: Plan, due: Sequence[Appointment]) -> None:
    if not due:
        return
    risk = (await queries.application_of(tx, course.id) or course).risk
    async with tx.act(Plan, plan.id, "generate", f"{due[0].day} 至 {due[-1].day}，共 {len(due)} 张"):
        orders = await making.make_orders(tx, patient, [_booking(plan, each, risk) for each in due])
        for appointment, order in zip(due, orders, strict=True):
            appointment.order_id = order.id


def _booking(plan: Plan, appointment: Appointment, risk: Risk | None) -> making.Booking:
    assert plan.quote
    slot = plan.quote.slots[appointment.slot - 1]
    return making.Booking(
        starts_at=appointment.starts_at,
        ends_at=appointment.ends_at,
        items=[NewItem(**item.model_dump(exclude={"code", "skills"})) for item in slot.items],
        plan_id=plan.id,
        slot=appointment.slot,
        carers_needed=slot.carers,
        leeway_minutes=slot.leeway_minutes,
        required_skills=sorted({skill for item in slot.items for skill in item.skills}),
        risk=risk,
        notes=plan.notes,
    )
