"""What the dispatcher does with an order."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from uuid import UUID

from sqlmodel import col

from domain.care.patients.tables import Patient
from domain.care.visits import choosing, making, timing
from domain.care.visits.moves import advancing, local, message_about, ready_for, tell_carers
from domain.care.visits.rules.inputs import Assignment, NewOrder, Placement
from domain.care.visits.rules.lifecycles import ON_THE_WAY, ORDER, UNSTARTED, OrderState
from domain.care.visits.tables import WorkOrder
from domain.core.actor import Role
from domain.core.errors import Conflict, Invalid, Problem
from domain.core.transaction import Tx
from domain.core.values import Shape
from domain.dispatch import pool, terms
from domain.dispatch.pool import Unfit
from domain.dispatch.rules.fitness import ON_ASSIGNMENT_ONLY, Person, reasons_in
from domain.dispatch.rules.ranking import Candidate
from domain.dispatch.tables import Skill
from domain.notifications.actions import notify, notify_role
from domain.people import flags
from domain.people.routing import users_with
from domain.tasks.rules import FormField, Option

LONGEST_VISIT = timedelta(hours=24)
_SEATS = ("staffId", "secondStaffId")
_EMPTY = (None, None)


class Skipped(Shape):
    number: str
    reason: str


class Placed(Shape):
    # Orders' numbers.
    assigned: list[str] = []
    skipped: list[Skipped] = []


async def create(tx: Tx, new: NewOrder) -> WorkOrder:
    ORDER.decide(None, "create", tx.actor.roles)
    patient = await tx.lock(Patient, new.patient_id)
    if patient.deceased:
        raise Conflict("服务对象已故，不能新建工单")
    starts_at, ends_at = await tx.moment(new.starts_at), await tx.moment(new.ends_at)
    if not starts_at < ends_at <= starts_at + LONGEST_VISIT:
        raise Invalid.field("endsAt", "结束时间须晚于开始时间，且相隔不超过 24 小时")
    if ends_at <= tx.now:
        raise Invalid.field("endsAt", "这个时间已经过去了")
    if new.required_skills:
        await terms.require_known(tx, Skill, new.required_skills, "requiredSkills")
    needs = {"carers_needed", "required_skills", "notes", "leeway_minutes"}
    booking = making.Booking(starts_at, ends_at, new.items, **new.model_dump(include=needs))
    (order,) = await making.make_orders(tx, patient, [booking])
    if new.staff_id:
        await assign(tx, order.id, Assignment(staff_id=new.staff_id, second_staff_id=new.second_staff_id))
    return order


async def assign(tx: Tx, order_id: UUID, assignment: Assignment) -> WorkOrder:
    return await _hand_over(tx, order_id, "assign", assignment)


async def reassign(tx: Tx, order_id: UUID, assignment: Assignment) -> WorkOrder:
    return await _hand_over(tx, order_id, "reassign", assignment)


async def assign_all(tx: Tx, placements: Sequence[Placement]) -> Placed:
    """Each by the ordinary action. One that is refused, because something has changed, does not stop the others."""
    ORDER.decide(OrderState.CREATED, "assign", tx.actor.roles)
    wanted = {each.order_id: each.assignment for each in placements if each.assignment}
    orders = [await tx.lock(WorkOrder, order_id) for order_id in sorted(wanted)]
    await pool.hold(tx, [carer for assignment in wanted.values() for carer in assignment.carer_ids])
    placed = Placed()
    for order in sorted(orders, key=lambda order: order.starts_at):
        try:
            placed.assigned.append((await assign(tx, order.id, wanted[order.id])).number)
        except (Conflict, Invalid, Unfit) as refusal:
            placed.skipped.append(Skipped(number=order.number, reason=refusal.message))
    return placed


async def assign_automatically(tx: Tx, order: WorkOrder) -> bool:
    """Where that is switched on. Never to someone who had the order before, and never once it should have begun."""
    if order.starts_at <= tx.now or not await flags.enabled(tx, flags.Flag.AUTO_DISPATCH, order.org_id):
        return False
    best = [each.id for each in await candidates(tx, order) if each.id not in order.former_staff_ids]
    if len(best) < order.carers_needed:
        return False
    second = best[1] if order.carers_needed > 1 else None
    try:
        await assign(tx, order.id, Assignment(staff_id=best[0], second_staff_id=second, reason="自动派单"))
    except Unfit:
        return False
    return True


async def cancel(tx: Tx, order_id: UUID, reason: str) -> WorkOrder:
    async with advancing(tx, order_id, "cancel", reason) as order:
        await tell_carers(tx, order, "stood-down", "工单取消", f"工单 {order.number} 无需您上门。", "/h5/visits")
    return order


async def candidates(tx: Tx, order: WorkOrder) -> list[Candidate]:
    """The carers to whom an order could go, the best first."""
    return (await choosing.ranking_for(tx, order)).allowed


async def carer_fields(tx: Tx, order: WorkOrder) -> list[FormField]:
    """For a task whose answer is an `Assignment`."""
    best = await candidates(tx, order)
    options = [
        Option(value=str(each.id), label=f"{each.name}（{each.score:.0f} 分，{each.merits[0].reason}）")
        for each in best
    ]
    enough = len(best) >= order.carers_needed
    doubt = "派单或改派时请选择护理员，靠前的更合适" if enough else "眼下符合条件的护理员不够，原因见调度台"
    seats = zip(_SEATS[: order.carers_needed], ("派给", "同伴"), strict=False)
    return [FormField(name=name, label=label, kind="choice", options=options, doubts=[doubt]) for name, label in seats]


async def release_unfit(
    tx: Tx, *, staff_id: UUID | None = None, patient_id: UUID | None = None, sparing: Collection[UUID] = ()
) -> list[str]:
    """After a change to a carer or a client, whose lock the caller holds: take back what may no longer be done.

    Answers with the orders' numbers. Each has the deadline of any unassigned order, and the dispatchers are told now.
    """
    tx = tx.system
    which = WorkOrder.given_to(staff_id) if staff_id else col(WorkOrder.patient_id) == patient_id
    coming = tx.select(WorkOrder).where(which, col(WorkOrder.state).in_(UNSTARTED), col(WorkOrder.ends_at) > tx.now)
    # A client's unassigned orders are held too, so that an assignment under way cannot miss the change.
    held = coming.order_by(col(WorkOrder.id)).with_for_update(key_share=True).execution_options(populate_existing=True)
    orders = [order for order in await tx.all(held) if order.state in ON_THE_WAY and order.id not in sparing]
    if not orders:
        return []
    now = await choosing.situation(tx, orders, {carer for order in orders for carer in order.carer_ids})
    released: list[tuple[WorkOrder, str]] = []
    for order in sorted(orders, key=lambda order: order.starts_at):
        reason = "；".join(
            f"{now.people[carer].name}：{obstacle.reason}"
            for carer in order.carer_ids
            for obstacle in now.obstacles(order, carer)
            if obstacle.rule not in ON_ASSIGNMENT_ONLY
        )
        if reason:
            await take_back(tx, order, reason)
            released.append((order, reason))
    await _tell_dispatchers(tx, released)
    return [order.number for order, _ in released]


async def _hand_over(tx: Tx, order_id: UUID, action: str, assignment: Assignment) -> WorkOrder:
    """Every guard comes before the first write, which `assign_all` relies on."""
    order = await ready_for(tx, order_id, action)
    was = order.starts_at
    starts_at = await tx.moment(assignment.starts_at) if assignment.starts_at else was
    if starts_at != was:
        await timing.require_movable(tx, order, starts_at)
    carers = await _fit_carers(tx, order, assignment.carer_ids, starts_at)
    names = "、".join(carer.name for carer in carers)
    what = f"派给{names}" if starts_at == was else f"派给{names}，改为 {await local(tx, starts_at)} 开始"
    async with advancing(tx, order_id, action, "：".join(filter(None, (what, assignment.reason)))):
        if leaving := set(order.carer_ids) - set(assignment.carer_ids):
            body = f"工单 {order.number} 无需您上门。"
            message = await message_about(tx, order, "stood-down", "工单改派", body, "/h5/visits")
            await notify(tx, await users_with(tx, leaving), message, order)
        _seat(order, carers)
        order.assigned_at, order.starts_at, order.ends_at = tx.now, starts_at, starts_at + order.length
    body = f"工单 {order.number} 已派给{names if carers[1:] else '您'}，请尽快接单。"
    await tell_carers(tx, order, "assigned", "新工单", body)
    if starts_at != was:
        await timing.tell_of_the_move(tx, order, was)
    return order


async def _fit_carers(tx: Tx, order: WorkOrder, carer_ids: Sequence[UUID], starts_at: datetime) -> list[Person]:
    if len(set(carer_ids)) != len(carer_ids) or len(carer_ids) != order.carers_needed:
        raise Invalid.field(
            "secondStaffId", "这张工单需要两名不同的护理员" if order.carers_needed > 1 else "这张工单只需一名护理员"
        )
    staying = set(order.carer_ids) if starts_at == order.starts_at else set()
    if set(carer_ids) == staying:
        raise Invalid.field("staffId", f"工单已经派给{order.carer_names}了")
    # Not one whose visit stays as it is: a change to them holds them first and this order next, then checks it.
    await pool.hold(tx, set(carer_ids) - staying)
    now = await choosing.situation(tx, [order], carer_ids)
    problems = []
    for seat, carer in zip(_SEATS, carer_ids, strict=False):
        if carer not in (now.jobs[order.id].within_reach or ()):
            raise Invalid.field(seat, "请选择一名负责这个机构的护理员")
        if found := now.obstacles(order, carer, starts_at):
            problems.append(Problem(seat, f"不能派给{now.people[carer].name}：{reasons_in(found)}"))
    if problems:
        raise Unfit("。".join(problem.message for problem in problems), problems)
    return [now.people[carer] for carer in carer_ids]


def _seat(order: WorkOrder, carers: Sequence[Person]) -> None:
    seats = [(carer.id, carer.name) for carer in carers]
    (order.staff_id, order.staff_name), (order.second_staff_id, order.second_staff_name), *_ = *seats, _EMPTY, _EMPTY
    order.assigned_at = order.accepted_at = None


async def take_back(tx: Tx, order: WorkOrder, reason: str) -> None:
    async with advancing(tx, order.id, "take_back", reason):
        await tell_carers(tx, order, "stood-down", "工单收回", f"工单 {order.number} 无需您上门。", "/h5/visits")
        _seat(order, [])


async def _tell_dispatchers(tx: Tx, released: Sequence[tuple[WorkOrder, str]]) -> None:
    """One message for each organisation, however many orders."""
    for org_id in {order.org_id for order, _ in released}:
        own = [(order, reason) for order, reason in released if order.org_id == org_id]
        first, reason = own[0]
        body = f"{reason}。共 {len(own)} 张工单已退回，请重新派单。"
        message = await message_about(
            tx, first, "taken-back", "退回待派单", body, f"/console/care?status={first.state}"
        )
        await notify_role(tx, Role.DISPATCHER, message, first)
