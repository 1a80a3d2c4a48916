"""What the office does about an exception, on its page or through its task."""

from datetime import datetime
from uuid import UUID

from domain.care.exceptions.asking import add_step, ask_dispatcher, remedies
from domain.care.exceptions.queries import open_exception
from domain.care.exceptions.rules import Handling, Remedy
from domain.care.exceptions.tables import VisitException
from domain.care.family.purposes import Purpose
from domain.care.patients.tables import Patient
from domain.care.visits import conflicts, dispatching
from domain.care.visits.moves import EXCEPTION, advancing, tell_carers, tell_family
from domain.care.visits.queries import lines_of
from domain.care.visits.rules.flags import Flag
from domain.care.visits.rules.inputs import Assignment, Result
from domain.care.visits.rules.lifecycles import OrderState
from domain.care.visits.serving import release_carers
from domain.care.visits.tables import WorkOrder
from domain.core.errors import Conflict, Invalid
from domain.core.transaction import Tx
from domain.tasks.chasing import withdraw_tasks
from domain.tasks.tables import Task


async def handle(tx: Tx, exception_id: UUID, handling: Handling) -> VisitException:
    order = await tx.system.lock(WorkOrder, (await tx.get(VisitException, exception_id)).order_id)
    remedy = handling.action
    async with tx.act(VisitException, exception_id, remedy.lower()) as exception:
        if remedy not in remedies(order):
            raise Conflict(f"工单当前为“{order.state.label}”，不能{remedy.label}")
        if remedy in (Remedy.RESUME, Remedy.REASSIGN) and (await tx.system.get(Patient, order.patient_id)).deceased:
            raise Conflict(f"服务对象已故，不能{remedy.label}。请关闭异常")
        await add_step(tx, exception, remedy.label, handling.note, tx.now)
        exception.handled_by = tx.actor.name
        if remedy is Remedy.COORDINATE:
            await ask_dispatcher(tx, order, exception)
        else:
            exception.resolution = handling.note
            await withdraw_tasks(tx, order, f"异常{exception.state.label}", EXCEPTION)
            if order.state is OrderState.EXCEPTION:
                await _ENDINGS[remedy](tx.system, order, handling)
                await conflicts.ask_afresh(tx.system, order)
    return exception


async def answer(tx: Tx, task: Task, note: str | None) -> None:
    exception = await open_exception(tx, await tx.get(WorkOrder, task.case_id))
    assert exception, "an exception's task is withdrawn when it is resolved"
    await handle(tx, exception.id, Handling(action=task.action, note=note))


async def _resume(tx: Tx, order: WorkOrder, handling: Handling) -> None:
    async with advancing(tx, order.id, "resume_service" if order.arrived else "resume_travel"):
        await tell_carers(tx, order, "resumed", "恢复服务", "异常已处理，请继续这次服务。")


async def _reassign(tx: Tx, order: WorkOrder, handling: Handling) -> None:
    """The items that were recorded stay recorded, and the next carer checks in afresh."""
    async with advancing(tx, order.id, "release"):
        await release_carers(tx, order, f"异常已处理，工单 {order.number} 无需您继续。")
        if handling.starts_at:
            await _move(tx, order, await tx.moment(handling.starts_at))
    if handling.staff_id:
        carers = Assignment(staff_id=handling.staff_id, second_staff_id=handling.second_staff_id)
        await dispatching.assign(tx, order.id, carers)


async def _move(tx: Tx, order: WorkOrder, starts_at: datetime) -> None:
    if starts_at <= tx.now:
        raise Invalid.field("startsAt", "这个时间已经过去了")
    day = starts_at.astimezone((await tx.site()).calendar.zone).date()
    # The day decides the plan's slot, the price in force and the insurance period.
    if day != order.service_date:
        raise Invalid.field("startsAt", "只能改到当天的其他时间。要改天上门，请关闭异常后另建工单")
    order.starts_at, order.ends_at = starts_at, starts_at + order.length
    # The leeway lay around the old start, so the board and the planner would move the visit back into it.
    order.earliest_start = order.latest_start = None
    await tell_family(tx, order, Purpose.CHANGE, "moved", "时间调整", "这次服务改到了新的时间。")


async def _close(tx: Tx, order: WorkOrder, handling: Handling) -> None:
    """Care that was given is not written off: it goes to the family, and to a supervisor before it is billed."""
    results = {line.record.result for line in await lines_of(tx, order) if line.record}
    served = not results.isdisjoint((Result.COMPLETED, Result.PARTIAL))
    async with advancing(tx, order.id, "cut_short" if served else "close"):
        order.finished_at = tx.now
        await tell_carers(tx, order, "closed", "服务结束", "异常已处理，这次服务到此结束。")
        if served:
            order.mark(Flag.CUT_SHORT)
        else:
            await tell_family(tx, order, Purpose.CHANGE, "closed", "服务未完成", "这次服务没有进行，不会收费。")


_ENDINGS = {Remedy.RESUME: _resume, Remedy.REASSIGN: _reassign, Remedy.CLOSE: _close}
