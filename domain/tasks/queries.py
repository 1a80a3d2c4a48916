from collections.abc import Sequence
from uuid import UUID

from sqlalchemy import ColumnElement, and_, or_
from sqlmodel import col
from sqlmodel.sql.expression import SelectOfScalar

from domain.core.queries import kept, kept_rows, one_of
from domain.core.records import Case
from domain.core.transaction import Tx
from domain.core.workflows import Progress
from domain.files.tables import StoredFile
from domain.people.routing import holders
from domain.people.tables import User
from domain.tasks.rules import WAITING, TaskState
from domain.tasks.tables import Task

# Most moves ask this, and every workflow each time that it wakes.
_WAITING_IN = kept(Task, "case_id").where(one_of(Task.state, WAITING)).order_by(col(Task.ordinal))


def inbox(tx: Tx) -> SelectOfScalar[Task]:
    """What waits for the actor: their roles' unclaimed tasks, their own, and those escalated to them."""
    me = tx.actor.id
    mine = or_(col(Task.assignee_id).is_(None), col(Task.assignee_id) == me, col(Task.escalated_to).contains([me]))
    return tx.select(Task).where(col(Task.state).in_(WAITING), Task.concerns(tx.actor), mine)


def answered(tx: Tx) -> SelectOfScalar[Task]:
    return tx.select(Task).where(col(Task.state) == TaskState.DONE, col(Task.assignee_id) == tx.actor.id)


async def waiting_in(tx: Tx, case_id: UUID) -> Sequence[Task]:
    """The open tasks of a case that the caller has been allowed to read."""
    return await tx.run(_WAITING_IN, case_id=case_id)


async def waiting_by_case(tx: Tx, case_ids: Sequence[UUID]) -> dict[UUID, list[Task]]:
    query = tx.system.select(Task).where(col(Task.case_id).in_(case_ids), col(Task.state).in_(WAITING))
    tasks = await tx.all(query.order_by(col(Task.ordinal)))
    return {case_id: [task for task in tasks if task.case_id == case_id] for case_id in case_ids}


async def colleagues(tx: Tx, task: Task) -> list[User]:
    """Those who could answer a task."""
    people = [person for role in task.roles for person in await holders(tx, role, task.org_id, task.barred_id)]
    return list({person.id: person for person in people}.values())


async def may_see(tx: Tx, task: Task, file_id: UUID) -> bool:
    """Whoever must answer a task sees its pictures. One who only oversees it needs the right to the file itself."""
    return task.belongs_to(tx.actor) or await tx.first(tx.select(StoredFile).filter_by(id=file_id)) is not None


def joining_tasks(case: type[Case]) -> ColumnElement[bool]:
    """Joins a case to its open tasks."""
    return and_(kept_rows(Task), col(Task.case_id) == case.id, one_of(Task.state, WAITING))


def with_tasks(progress: Progress, tasks: Sequence[Task]) -> Progress:
    """A case with an open task is not finished, and is in the hands of its last task's role."""
    if not tasks:
        return progress
    waiting = {"owner_role": tasks[-1].routed_role, "tasks_due": min(task.due_at for task in tasks)}
    return progress.model_copy(update={"finished": False, "only_tasks": progress.finished, **waiting})
