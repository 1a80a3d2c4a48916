from collections.abc import Sequence
from uuid import UUID

from sqlalchemy import or_
from sqlmodel import col
from sqlmodel.sql.expression import SelectOfScalar

from domain.core.transaction import Tx
from domain.core.workflows import Progress
from domain.people.routing import holders
from domain.people.tables import User
from domain.tasks.rules import WAITING, TaskState
from domain.tasks.tables import Task


def inbox(tx: Tx) -> SelectOfScalar[Task]:
    """What waits for the actor: their roles' unclaimed tasks, their own, and those escalated to them."""
    me = tx.actor.id
    mine = or_(col(Task.assignee_id).is_(None), col(Task.assignee_id) == me, col(Task.escalated_to).contains([me]))
    return tx.select(Task).where(col(Task.state).in_(WAITING), Task.concerns(tx.actor), mine)


def answered(tx: Tx) -> SelectOfScalar[Task]:
    return tx.select(Task).where(col(Task.state) == TaskState.DONE, col(Task.assignee_id) == tx.actor.id)


async def waiting_in(tx: Tx, case_id: UUID) -> Sequence[Task]:
    """The open tasks of a case that the caller has been allowed to read."""
    query = tx.system.select(Task).where(col(Task.case_id) == case_id, col(Task.state).in_(WAITING))
    return await tx.all(query.order_by(col(Task.ordinal)))


async def colleagues(tx: Tx, task: Task) -> list[User]:
    """Those who could answer a task."""
    roles = dict.fromkeys((task.role, task.routed_role))
    return list({person.id: person for role in roles for person in await holders(tx, role, task.org_id)}.values())


async def with_tasks(tx: Tx, case_id: UUID, progress: Progress) -> Progress:
    """A case with an open task is not finished, and is in the hands of that task's role."""
    tasks = await waiting_in(tx, case_id)
    if not tasks:
        return progress
    due = min(task.due_at for task in tasks)
    return progress.model_copy(update={"finished": False, "owner_role": tasks[-1].routed_role, "tasks_due": due})
