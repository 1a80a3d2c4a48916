"""Spot checks, by hand and by plan."""

from collections.abc import Sequence
from datetime import date, timedelta
from uuid import UUID

from sqlalchemy import exists, or_
from sqlmodel import col, select

from domain.care.patients.rules import PatientState
from domain.care.patients.tables import Patient
from domain.care.supervision.matters import begin, moving
from domain.care.supervision.rules.inputs import Failure, Method, NewCheck, Sampling
from domain.care.supervision.rules.lifecycles import SPOT_CHECK
from domain.care.supervision.rules.sampling import LOOK_BACK_DAYS, reason_to_check
from domain.care.supervision.tables import SamplingPlan, SpotCheck
from domain.care.supervision.violations import carer_on, charge
from domain.care.visits.rules.lifecycles import CALLED_OFF, OrderState
from domain.care.visits.tables import Rating, WorkOrder
from domain.core.actor import Role
from domain.core.errors import Invalid
from domain.core.lifecycle import Standing
from domain.core.schedules import ScheduledJob
from domain.core.transaction import Tx
from domain.core.workflows import Timetable, schedules_of
from domain.notifications.actions import notify_role
from domain.notifications.rules import Message
from domain.people.tables import Organisation


def can_be_checked(order: WorkOrder) -> bool:
    """A visit that is still to come can be, by a supervisor who turns up unannounced."""
    return bool(order.carer_ids) and order.state not in CALLED_OFF


async def open_check(tx: Tx, new: NewCheck) -> SpotCheck:
    SPOT_CHECK.decide(None, "create", tx.actor.roles)
    order = await tx.get(WorkOrder, new.order_id)
    if not can_be_checked(order):
        raise Invalid.field("orderId", "这张工单还没有派单，或者没有进行，无法抽查")
    check = _check_of(order, await tx.system.get(Patient, order.patient_id), new.method)
    # One that is made ahead of its visit is due after it.
    wait = timedelta(minutes=(await tx.site()).supervision.check_minutes)
    check.deadline = (tx.now if order.finished_at else max(tx.now, order.ends_at)) + wait
    return await begin(tx, check, new.note)


async def fail(tx: Tx, check_id: UUID, failure: Failure) -> SpotCheck:
    async with moving(tx, SpotCheck, check_id, "fail", failure.note) as check:
        for staff_id in dict.fromkeys(failure.staff_ids):
            carer = await carer_on(tx, check.order_id, staff_id, "staffIds")
            await charge(tx, carer, failure, check.org_id, check.order_id, check.id)
    return check


async def add_plan(tx: Tx, sampling: Sampling) -> SamplingPlan:
    plan = await tx.create(SamplingPlan(**sampling.model_dump()))
    _require_some(sampling)
    tx.wake(schedules_of(plan.tenant_id), "sampling_planned")
    return plan


async def edit_plan(tx: Tx, plan_id: UUID, sampling: Sampling) -> SamplingPlan:
    async with tx.act(SamplingPlan, plan_id, "edit") as plan:
        _require_some(sampling)
        plan.sqlmodel_update(sampling.model_dump())
    return plan


async def draw_now(tx: Tx, plan_id: UUID) -> dict[str, int]:
    async with tx.act(SamplingPlan, plan_id, "draw") as plan:
        return {"drawn": len(await _draw(tx.system, plan, await tx.today()))}


async def draw_all(tx: Tx, day: date | None) -> list[SpotCheck]:
    active = tx.select(SamplingPlan).filter_by(state=Standing.ACTIVE).order_by(col(SamplingPlan.id))
    plans = await tx.all(active.with_for_update(key_share=True))
    return [check for plan in plans for check in await _draw(tx, plan, day or await tx.today())]


async def _draw(tx: Tx, plan: SamplingPlan, day: date) -> list[SpotCheck]:
    below = select(Organisation.id).where(col(Organisation.path).contains([plan.org_id]))
    query = (
        select(WorkOrder, Patient, Rating.rating)
        .join(Patient, col(Patient.id) == WorkOrder.patient_id)
        .outerjoin(Rating, col(Rating.order_id) == WorkOrder.id)
        .where(
            WorkOrder.visible_to(tx.actor),
            WorkOrder.in_state(OrderState.COMPLETED),
            Patient.in_state(PatientState.ACTIVE),
            or_(col(WorkOrder.org_id) == plan.org_id, col(WorkOrder.org_id).in_(below)),
            col(WorkOrder.service_date).between(day - timedelta(LOOK_BACK_DAYS), day),
            ~col(WorkOrder.imported),
            ~exists().where(col(SpotCheck.order_id) == WorkOrder.id),
        )
    )
    sampling, drawn = Sampling.model_validate(plan), []
    for order, patient, rating in (await tx.session.exec(query.order_by(col(WorkOrder.number)))).all():
        if reason := reason_to_check(sampling, plan.id, order.id, flagged=bool(order.flags), rating=rating):
            check = _check_of(order, patient, plan.method, plan.id)
            drawn.append(await begin(tx, check, f"{plan.name}：{reason}", quietly=True))
    for org_id, last in {check.org_id: check for check in drawn}.items():
        title = f"【请完成抽查】{plan.name}抽中 {sum(check.org_id == org_id for check in drawn)} 次服务"
        news = Message(f"{last.id}/drawn", title, path=f"/console/care/supervision/{SpotCheck.slug}")
        await notify_role(tx, Role.SUPERVISOR, news, last)
    return drawn


def _check_of(order: WorkOrder, patient: Patient, method: Method, plan_id: UUID | None = None) -> SpotCheck:
    return SpotCheck(
        org_id=order.org_id,
        order_id=order.id,
        patient_id=patient.id,
        patient_name=patient.name,
        method=method,
        plan_id=plan_id,
    )


def _require_some(sampling: Sampling) -> None:
    if not (sampling.percent or sampling.takes_flagged or sampling.takes_low_ratings):
        raise Invalid.field("percent", "这样抽不到任何服务。请填写比例，或勾选一类必查的服务")


async def _timetables(tx: Tx) -> Sequence[Timetable]:
    if await tx.first(tx.select(SamplingPlan)) is None:
        return []
    return [
        Timetable(name="spot-checks", workflow_type="SpotCheckDraw", record_id=tx.actor.tenant_id, hour=8, minute=0)
    ]


async def _dry_run(tx: Tx, _: UUID, day: date) -> list[str]:
    return [f"{check.patient_name}（{check.remarks[0].text}）" for check in await draw_all(tx, day)]


JOB = ScheduledJob(
    label="按计划抽查",
    about=f"按每个启用的抽查计划，从最近 {LOOK_BACK_DAYS} 天完成的服务中抽取。",
    outcome="发起 {} 项抽查",
    timetables=_timetables,
    dry_run=_dry_run,
    names_people=True,
)
