"""Beginning a plan: each night for the next day, or when someone asks."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple
from uuid import UUID, uuid4

from pydantic import Field
from sqlmodel import col
from sqlmodel.sql.expression import SelectOfScalar

from domain.care.planning import days, modes
from domain.care.planning.rules.lifecycles import CURRENT, DAY_PLAN, PENDING, Mode
from domain.care.planning.rules.sharing import groups_sharing
from domain.care.planning.tables import DayPlan
from domain.care.plans.tables import Course
from domain.care.visits.rules.lifecycles import OrderState
from domain.care.visits.tables import WorkOrder
from domain.core.actor import Role
from domain.core.errors import Conflict, Forbidden, Invalid
from domain.core.schedules import ScheduledJob
from domain.core.transaction import Tx
from domain.core.values import Day, Input, Shape
from domain.core.workflows import Timetable
from domain.people import flags
from domain.people.routing import holders
from domain.people.tables import Organisation
from domain.tasks.chasing import withdraw_tasks


class PlanRequest(Input):
    day: Day
    org_id: UUID | None = Field(default=None, description="By default, each of the caller's with orders to place.")


class Begun(Shape):
    # One for each organisation.
    ids: list[UUID]


class _Wanted(NamedTuple):
    organisation: Organisation
    mode: Mode
    orders: Sequence[WorkOrder]


def to_place(tx: Tx, day: date) -> SelectOfScalar[WorkOrder]:
    """An order that should have begun is a matter for a person, who has a task about it."""
    query = tx.select(WorkOrder).where(WorkOrder.in_state(OrderState.CREATED), col(WorkOrder.service_date) == day)
    return query.where(col(WorkOrder.starts_at) > tx.now).order_by(col(WorkOrder.starts_at), col(WorkOrder.number))


async def take_turn(tx: Tx) -> None:
    """Plans begin, and are stored, one after another, so that each sees the others. Comes before any plan's lock."""
    await tx.lock_name(f"day-plans/{tx.actor.tenant_id}")


async def plan_now(tx: Tx, request: PlanRequest) -> Begun:
    """It takes the place of a plan that is still to be applied, and is never applied without a person."""
    DAY_PLAN.decide(None, "create", tx.actor.roles)
    await flags.require(tx, flags.Flag.RECOMMENDATIONS)
    if tx.actor.own_rows_only or (request.org_id and not tx.actor.covers(request.org_id)):
        raise Forbidden("这个机构不在您的数据范围内")
    if request.day < await tx.today():
        raise Invalid.field("day", "这个日期已经过去了")
    await take_turn(tx)
    wanted = [
        each._replace(mode=Mode.SHADOW if each.mode is Mode.SHADOW else Mode.CONFIRM)
        for each in await _wanted(tx, request.day)
        if tx.actor.covers(each.organisation.id) and request.org_id in (None, each.organisation.id)
    ]
    if not wanted:
        raise Conflict("这一天没有待派的工单")
    for each in wanted:
        earlier = await _current(tx, each.organisation.id, request.day)
        if earlier and earlier.state in PENDING and not tx.actor.has(Role.DISPATCHER):
            raise Forbidden(f"排程 {earlier.number} 还没有派出，只有调度员可以重排")
        if not await _make_way(tx, earlier):
            raise Conflict(f"{each.organisation.name}这一天正在排程或派单，请稍候")
    return Begun(ids=await _begin(tx, wanted, request.day, nightly=False))


async def plan_the_next_day(tx: Tx, night: date | None) -> int:
    """Once for each organisation and day."""
    day = (night or await tx.today()) + timedelta(1)
    await take_turn(tx)
    due = await _due(tx, day)
    wanted = [each for each in due if await _make_way(tx, await _current(tx, each.organisation.id, day))]
    return len(await _begin(tx, wanted, day, nightly=True))


async def _wanted(tx: Tx, day: date) -> list[_Wanted]:
    orders, wanted = defaultdict(list), []
    for order in await tx.all(to_place(tx, day)):
        orders[order.org_id].append(order)
    for org_id, own in orders.items():
        organisation = await tx.system.get(Organisation, org_id)
        if mode := await modes.mode_of(tx, organisation):
            wanted.append(_Wanted(organisation, mode, own))
    return wanted


async def _due(tx: Tx, day: date) -> list[_Wanted]:
    done = {plan.org_id for plan in await tx.all(tx.select(DayPlan).filter_by(day=day, nightly=True))}
    return [each for each in await _wanted(tx, day) if each.organisation.id not in done]


async def _current(tx: Tx, org_id: UUID, day: date) -> DayPlan | None:
    query = tx.system.select(DayPlan).filter_by(org_id=org_id, day=day).where(col(DayPlan.state).in_(CURRENT))
    found = await tx.first(query)
    return await tx.system.lock(DayPlan, found.id) if found else None


async def _make_way(tx: Tx, earlier: DayPlan | None) -> bool:
    """False while the earlier plan is being worked out or applied."""
    if earlier and earlier.state in PENDING:
        async with tx.system.act(DayPlan, earlier.id, "supersede"):
            earlier.deadline = None
            await withdraw_tasks(tx, earlier, "已重新排程")
    return earlier is None or earlier.state not in CURRENT


async def _begin(tx: Tx, wanted: Sequence[_Wanted], day: date, *, nightly: bool) -> list[UUID]:
    if not wanted:
        return []
    plans = {
        each.organisation.id: DayPlan(
            id=uuid4(), org_id=each.organisation.id, number=number, day=day, mode=each.mode, nightly=nightly
        )
        for each, number in zip(wanted, await tx.numbers("PC", len(wanted)), strict=True)
    }
    # A shadow plan is never applied, so it must not take carers from one that will be.
    for shadow in (True, False):
        alike = [org_id for org_id, plan in plans.items() if (plan.mode is Mode.SHADOW) == shadow]
        carers = {org_id: {user.id for user in await holders(tx.system, Role.CARER, org_id)} for org_id in alike}
        for leader, *others in groups_sharing(carers):
            for org_id in others:
                plans[org_id].leader_id = plans[leader].id
    await tx.create_all(list(plans.values()))
    return [plan.id for plan in plans.values()]


async def _timetables(tx: Tx) -> Sequence[Timetable]:
    if await tx.first(tx.select(Course)) is None:
        return []
    return [Timetable(name="next-day", workflow_type="NextDay", record_id=tx.actor.tenant_id, hour=1, minute=0)]


async def _dry_run(tx: Tx, tenant_id: UUID, night: date) -> list[str]:
    lines = []
    for organisation, mode, orders in await _due(tx, night + timedelta(1)):
        allowed = (await days.lay_out(tx, orders)).allowed
        short = sum(len(allowed[order.id]) < order.carers_needed for order in orders)
        line = f"{organisation.name}有 {len(orders)} 张工单待派，将按“{mode.label}”排程。"
        lines.append(line + (f"其中 {short} 张没有足够符合条件的护理员。" if short else ""))
    return lines


JOB = ScheduledJob(
    label="次日排程",
    about="为第二天待派的工单排好护理员和路线，再按各机构的模式留作对比、请调度员确认或自动派出。",
    outcome="为 {} 个机构排程",
    timetables=_timetables,
    dry_run=_dry_run,
)
