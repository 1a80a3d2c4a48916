"""The family's verdict on a finished visit, and what happens when none comes."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from uuid import UUID

from domain.care.family.purposes import Purpose
from domain.care.family.queries import family_of, require_right
from domain.care.family.rules import Right
from domain.care.visits.asking import ask_supervisor
from domain.care.visits.moves import local, tell_carers, tell_family
from domain.care.visits.queries import acceptance_of
from domain.care.visits.rules.deadlines import after
from domain.care.visits.rules.inputs import Opinion
from domain.care.visits.rules.lifecycles import RATING, OrderState
from domain.care.visits.tables import Acceptance, Rating, WorkOrder
from domain.core.errors import Conflict
from domain.core.transaction import Tx
from domain.people.flags import Flag as Feature
from domain.people.flags import enabled
from domain.tasks.chasing import withdraw_tasks
from domain.tasks.rules import Choice, Form
from domain.tasks.tables import Task

UNANSWERED = "care.unanswered"

_FOLLOW_UPS = [
    Choice(action="confirm", label="电话确认验收", outcome="已记为验收通过。", needs_note=True),
    Choice(action="reject", label="对方有异议", outcome="已记下异议，将另有待办跟进。", needs_note=True),
    Choice(action="extend", label="继续等待", outcome="到期仍未验收会再次提醒。"),
]


async def ask_family(tx: Tx, order_id: UUID) -> None:
    order = await tx.lock(WorkOrder, order_id)
    if order.state is not OrderState.COMPLETED or order.imported or await acceptance_of(tx, order):
        raise Conflict("这张工单不需要发起验收")
    acceptance = Acceptance(org_id=order.org_id, order_id=order.id, deadline=tx.now, reminded=True)
    # With no relative to wait for, it is a supervisor's at once.
    if await family_of(tx, order.patient_id, Right.SIGN):
        acceptance.deadline, acceptance.reminded = after(tx.now, (await tx.site()).care.family_remind_minutes), False
    await tx.create(acceptance)
    await tell_family(tx, order, Purpose.ACCEPT, "finished", "请验收", "本次服务已完成，请查看记录和照片并验收。")


async def confirm(tx: Tx, order_id: UUID, comment: str | None) -> Acceptance:
    return await _give_verdict(tx, order_id, "confirm", comment)


async def reject(tx: Tx, order_id: UUID, reason: str) -> Acceptance:
    return await _give_verdict(tx, order_id, "reject", reason)


async def rate(tx: Tx, order_id: UUID, opinion: Opinion) -> Rating:
    """Once for a visit, whatever the verdict on it."""
    order = await tx.lock(WorkOrder, order_id)
    RATING.decide(None, "create", tx.actor.roles)
    if order.state is not OrderState.COMPLETED:
        raise Conflict("服务完成后才能评价")
    await require_right(tx, order.patient_id, Right.VIEW)
    rating = Rating(org_id=order.org_id, order_id=order.id, **dict(opinion))
    await tx.create(rating, note=f"{opinion.rating} 星")
    await tell_carers(tx, order, "rated", "家属评价", f"家属给这次服务评了 {opinion.rating} 星。")
    return rating


async def remind_family(tx: Tx, order_id: UUID) -> None:
    async with acting(tx, order_id, "remind") as (order, acceptance):
        _require_due(tx, acceptance, reminded=False)
        site, body = (await tx.site()).care, "这次服务还在等您验收。"
        acceptance.reminded, acceptance.automatic = True, await _may_lapse(tx, order)
        acceptance.deadline = after(tx.now, site.family_follow_up_minutes)
        if acceptance.automatic:
            notice = max(site.auto_accept_minutes - site.family_remind_minutes, 0)
            acceptance.deadline = after(tx.now, notice)
            body += f"{await local(tx, acceptance.deadline)} 前没有答复，将自动验收。"
        await tell_family(tx, order, Purpose.ACCEPT, "reminder", "验收提醒", body)


async def stop_waiting(tx: Tx, order_id: UUID) -> None:
    """Accepts the visit if the family was told that it would be, and it still may. Otherwise a supervisor phones."""
    order = await tx.lock(WorkOrder, order_id)
    waiting = await acceptance_of(tx, order)
    lapses = bool(waiting and waiting.automatic and await _may_lapse(tx, order))
    async with acting(tx, order_id, "lapse" if lapses else "expire") as (_, acceptance):
        _require_due(tx, acceptance, reminded=True)
        acceptance.deadline, acceptance.automatic = None, lapses
        if lapses:
            acceptance.answered_by, acceptance.answered_at = "自动验收", tx.now
        else:
            reason = "这次服务没有家属验收。请联系家属或服务对象，并记下与谁通了话。"
            await ask_supervisor(tx, order, UNANSWERED, "家属未验收", reason, Form(choices=_FOLLOW_UPS))


async def answer_follow_up(tx: Tx, task: Task, note: str | None) -> None:
    if task.action == "extend":
        async with acting(tx, task.case_id, "extend") as (_, acceptance):
            acceptance.deadline = after(tx.now, (await tx.site()).care.family_follow_up_minutes)
    else:
        await _give_verdict(tx, task.case_id, str(task.action), note)


@asynccontextmanager
async def acting(
    tx: Tx, order_id: UUID, action: str, note: str | None = None
) -> AsyncIterator[tuple[WorkOrder, Acceptance]]:
    order = await tx.lock(WorkOrder, order_id)
    found = await acceptance_of(tx, order)
    if found is None:
        raise Conflict("工单还没有进入验收")
    async with tx.act(Acceptance, found.id, action, note) as acceptance:
        yield order, acceptance


async def _give_verdict(tx: Tx, order_id: UUID, action: str, comment: str | None) -> Acceptance:
    async with acting(tx, order_id, action, comment) as (order, acceptance):
        acceptance.deadline, acceptance.automatic = None, False
        acceptance.answered_by, acceptance.answered_at, acceptance.comment = tx.actor.name, tx.now, comment
        # After the changes, so that the row is written once. A refusal undoes them.
        await require_right(tx, order.patient_id, Right.SIGN)
        await withdraw_tasks(tx, order, "家属已答复", UNANSWERED)
        body = "家属已验收这次服务。" if action == "confirm" else "家属对这次服务有异议，监管员会核实。"
        await tell_carers(tx, order, action, "验收反馈", body)
    return acceptance


async def _may_lapse(tx: Tx, order: WorkOrder) -> bool:
    return not order.flags and await enabled(tx, Feature.AUTO_ACCEPTANCE, order.org_id)


def _require_due(tx: Tx, acceptance: Acceptance, *, reminded: bool) -> None:
    if acceptance.reminded != reminded or acceptance.deadline is None or acceptance.deadline > tx.now:
        raise Conflict("验收没有超时")
