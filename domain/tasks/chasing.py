"""What the platform does with a task: open it, chase it, reroute it, withdraw it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from sqlalchemy import func, or_
from sqlmodel import col, select

from domain.core.actor import Role
from domain.core.errors import Conflict
from domain.core.records import Case
from domain.core.transaction import Tx
from domain.core.working_time import after_working
from domain.notifications.actions import notify, settle_messages
from domain.notifications.rules import Message
from domain.people.routing import escalation_contacts, route
from domain.people.tables import User
from domain.tasks.cards import follow_task
from domain.tasks.queries import colleagues, waiting_in
from domain.tasks.rules import WAITING, Form
from domain.tasks.tables import Task


@dataclass(frozen=True)
class Request:
    kind: str
    role: Role
    title: str
    reason: str
    form: Form
    urgent: bool = False
    # For an emergency, which cannot wait as long as the site's setting.
    escalate_minutes: float | None = None
    joint_role: Role | None = None
    # For an approval by a second person: the one who asked.
    barred_id: UUID | None = None


async def open_task(tx: Tx, case: Case, request: Request) -> Task:
    """Ask a role for something. The caller holds the case's lock, and its workflow reads the task next."""
    timing = (await tx.site()).tasks
    routed = await route(tx, request.role, case.org_id, request.barred_id)
    earlier = (await tx.session.exec(select(func.count()).where(col(Task.case_id) == case.id))).one()
    task = Task(
        org_id=case.org_id,
        case_id=case.id,
        workflow_id=case.owner.workflow_id,
        ordinal=earlier + 1,
        routed_role=routed.role,
        remind_at=await _due(tx, timing.remind_minutes, request.urgent),
        escalate_at=await _due(tx, request.escalate_minutes or timing.escalate_minutes, request.urgent),
        **vars(request),
    )
    await tx.system.create(task, note=request.title)
    await notify(tx, [*routed.people, *await _joint(tx, task)], message_about(task, "待办"), task)
    return task


async def withdraw_tasks(tx: Tx, case: Case, note: str, kind: str | None = None) -> None:
    """Cancel a case's open tasks, when what they ask for has been overtaken. The caller holds the case's lock."""
    for task in await waiting_in(tx, case.id):
        if kind in (None, task.kind):
            async with tx.system.act(Task, task.id, "cancel", note):
                await settle_messages(tx, task)
                await follow_task(tx, task)


async def chase(tx: Tx, case_id: UUID) -> None:
    """Remind or escalate each of a case's tasks whose stored time has passed. Refused if there is none."""
    chased = False
    for found in await waiting_in(tx, case_id):
        task = await tx.lock(Task, found.id)
        if task.state in WAITING and task.due_at <= tx.now:
            await (_escalate if task.escalate_at <= tx.now else _remind)(tx, task)
            await follow_task(tx, task)
            chased = True
    if not chased:
        raise Conflict("没有到期的待办")


async def reroute_orphans(tx: Tx, person_id: UUID) -> None:
    """After a change to this account, a task that is left in nobody's inbox moves on without waiting to be chased."""
    affected = or_(col(Task.assignee_id).is_(None), col(Task.assignee_id) == person_id)
    waiting = select(func.array_agg(Task.id)).where(Task.visible_to(tx.actor), col(Task.state).in_(WAITING), affected)
    alike = (Task.org_id, Task.role, Task.routed_role, Task.joint_role, Task.barred_id, Task.assignee_id)
    for task_ids in await tx.all(waiting.group_by(*map(col, alike))):
        if not await _is_orphan(tx, await tx.get(Task, task_ids[0])):
            continue
        for task_id in sorted(task_ids):
            task = await tx.lock(Task, task_id)
            if task.state in WAITING and await _is_orphan(tx, task):
                await _release_if_abandoned(tx, task)
                async with tx.act(Task, task.id, "reroute"):
                    await notify(tx, await _reroute(tx, task), message_about(task, "待办"), task)
                await follow_task(tx, task)


def message_about(task: Task, heading: str) -> Message:
    return Message(
        reference=f"{task.case_id}/task/{task.ordinal}/{task.version}",
        title=f"【{heading}】{task.title}",
        body="\n".join(filter(None, (task.reason, task.form.asks))),
        path=f"/h5/tasks/{task.id}",
        facts=[(fact.label, fact.value) for fact in task.form.facts if fact.key],
        picture_id=next((picture.file_id for picture in task.form.pictures if picture.key), None),
        task_id=task.id,
    )


async def _remind(tx: Tx, task: Task) -> None:
    await _release_if_abandoned(tx, task)
    async with tx.act(Task, task.id, "remind"):
        task.remind_at = None
        await notify(tx, await _reroute(tx, task), message_about(task, "催办"), task)


async def _escalate(tx: Tx, task: Task) -> None:
    await _release_if_abandoned(tx, task)
    contacts = await escalation_contacts(tx, task.role, task.org_id)
    async with tx.act(Task, task.id, "escalate", "已通知" + "、".join(contact.name for contact in contacts)):
        task.remind_at = None
        # A task that nobody answers escalates again and again, so it is never without a deadline.
        minutes = task.escalate_minutes or (await tx.site()).tasks.escalate_minutes
        task.escalate_at = await _due(tx, minutes, task.urgent)
        task.escalated_to = [contact.id for contact in contacts]
        await notify(tx, [*contacts, *await _reroute(tx, task)], message_about(task, "超时升级"), task)


async def _is_orphan(tx: Tx, task: Task) -> bool:
    able = {person.id for person in await colleagues(tx, task)}
    return task.assignee_id not in able if task.assignee_id else not able


async def _release_if_abandoned(tx: Tx, task: Task) -> None:
    if task.assignee_id and await _is_orphan(tx, task):
        async with tx.act(Task, task.id, "release", f"{task.assignee_name}已不再担任这个角色"):
            task.assignee_id = task.assignee_name = None


async def _reroute(tx: Tx, task: Task) -> Sequence[User]:
    """Who should hear now: people may have come and gone since the task was opened."""
    if task.assignee_id:
        return [await tx.get(User, task.assignee_id)]
    task.routed_role, people = await route(tx, task.role, task.org_id, task.barred_id)
    return [*people, *await _joint(tx, task)]


async def _joint(tx: Tx, task: Task) -> Sequence[User]:
    """The task already has an owner, so a joint role that nobody holds does not fall back."""
    if task.joint_role is None:
        return []
    role, people = await route(tx, task.joint_role, task.org_id, task.barred_id)
    return people if role is task.joint_role else []


async def _due(tx: Tx, minutes: float, urgent: bool) -> datetime:
    span = timedelta(minutes=minutes)
    return tx.now + span if urgent else after_working(tx.now, span, (await tx.site()).calendar)
