from datetime import datetime
from uuid import UUID

from fastapi import APIRouter

from api.dependencies import Calling, Paged, Read, Write
from api.envelope import Envelope, Listing, Receipt, listing, ok
from api.tasks.kinds import KINDS
from domain.core.actor import Role
from domain.core.queries import page_of
from domain.core.transaction import Tx
from domain.core.values import Input, Note, Shape
from domain.tasks import actions
from domain.tasks.queries import inbox
from domain.tasks.rules import Form, Submission
from domain.tasks.tables import Task

router = APIRouter(prefix="/api/tasks", tags=["tasks"])


class TaskSummary(Shape):
    id: UUID
    status: str
    kind: str
    title: str
    reason: str
    case_id: UUID
    role: Role
    routed_role: Role
    assignee_id: UUID | None
    assignee_name: str | None
    created_at: datetime
    escalate_at: datetime


class TaskView(TaskSummary):
    form: Form
    submit_token: UUID
    action: str | None


class Reassignment(Input):
    user_id: UUID
    note: Note | None = None


class Submitted(Receipt):
    outcome: str


@router.get("/my")
async def list_my_tasks(tx: Read, paging: Paged) -> Envelope[Listing[TaskSummary]]:
    """What waits for the caller, oldest first."""
    return listing(await page_of(tx, inbox(tx), paging, default="createdAt,asc"), TaskSummary.model_validate)


@router.get("/{task_id}")
async def get_task(task_id: UUID, tx: Read) -> Envelope[TaskView]:
    return ok(TaskView.model_validate(await tx.get(Task, task_id)))


@router.post("/{task_id}/claim")
async def claim_task(task_id: UUID, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, actions.claim, task_id)


@router.post("/{task_id}/release")
async def release_task(task_id: UUID, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, actions.release, task_id)


@router.post("/{task_id}/reassign")
async def reassign_task(task_id: UUID, body: Reassignment, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, actions.reassign, task_id, body.user_id, body.note)


@router.post("/{task_id}/submit")
async def submit_task(task_id: UUID, body: Submission, call: Calling) -> Envelope[Submitted]:
    """Needs no `Idempotency-Key`: the submit token is the key. A field that is left out keeps the form's value."""
    return await call.keyed(f"task/{task_id}/{body.submit_token}")(Submitted, _submit, task_id, body)


async def _submit(tx: Tx, task_id: UUID, submission: Submission) -> Submitted:
    task = await tx.get(Task, task_id)
    kind = KINDS[task.kind]
    await tx.system.lock(kind.case, task.case_id)
    task, choice = await actions.submit(tx, task_id, submission)
    await kind.apply(tx.system, task, submission.note)
    return Submitted(id=task.id, status=task.state, version=task.version, outcome=choice.outcome)
