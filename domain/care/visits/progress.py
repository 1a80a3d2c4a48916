"""Where a visit stands, as its workflow reads it."""

from enum import StrEnum
from uuid import UUID

from sqlmodel import col, select

from domain.care.visits.moves import LATE_UPLOAD, REJECTION, REVIEW
from domain.care.visits.rules.lifecycles import (
    ACCEPTANCE,
    CALLED_OFF,
    ON_SITE,
    ON_THE_WAY,
    AcceptanceState,
    OrderState,
)
from domain.care.visits.tables import Acceptance, WorkOrder
from domain.core.actor import Role
from domain.core.errors import NotFound
from domain.core.queries import kept_rows
from domain.core.transaction import Tx
from domain.core.workflows import Progress
from domain.tasks.queries import joining_tasks, with_tasks
from domain.tasks.tables import Task


class Step(StrEnum):
    # A task that is owed.
    CONFLICT = "conflict"
    REVIEW = "review"
    TICKET = "ticket"
    # What the deadline is for, where the state does not say.
    REMINDER = "reminder"
    REMINDED = "reminded"


_WAITS_FOR: dict[str, Role] = {
    OrderState.CREATED: Role.DISPATCHER,
    **dict.fromkeys((*ON_THE_WAY, *ON_SITE), Role.CARER),
    AcceptanceState.PENDING: Role.FAMILY,
}
_TASKS = {Step.CONFLICT: LATE_UPLOAD, Step.REVIEW: REVIEW, Step.TICKET: REJECTION}
_VISIT = (
    select(WorkOrder, Acceptance, WorkOrder.has_late_uploads(), Task)
    .outerjoin_from(WorkOrder, Acceptance)
    .outerjoin(Task, joining_tasks(WorkOrder))
    .where(kept_rows(WorkOrder, "id"))
    .order_by(col(Task.ordinal))
)


async def progress(tx: Tx, order_id: UUID) -> Progress:
    """With its open tasks. No read is more frequent, so it is one statement, which needs no transaction."""
    rows = await tx.run_joined(_VISIT, id=order_id)
    if not rows:
        raise NotFound("工单不存在")
    order, acceptance, uploads, _ = rows[0]
    tasks = [task for *_, task in rows if task]
    stage = (acceptance or order).state
    needs = {
        Step.CONFLICT: uploads,
        Step.REVIEW: order.held and order.state is OrderState.COMPLETED,
        Step.TICKET: stage is AcceptanceState.REJECTED,
    }
    asked = {task.kind for task in tasks}
    step = next((step for step, needed in needs.items() if needed and _TASKS[step] not in asked), None)
    if step is None and order.remind_at and order.remind_at == order.alarm:
        step = Step.REMINDER
    if step is None and stage is AcceptanceState.PENDING and acceptance.reminded:
        step = Step.REMINDED
    own = Progress(
        line="care",
        number=order.number,
        state=stage,
        finished=not any(needs.values()) and (order.imported or stage in CALLED_OFF or stage in ACCEPTANCE.final),
        step=step,
        owner_role=_WAITS_FOR.get(stage),
        deadline=acceptance.deadline if acceptance else order.alarm,
    )
    return with_tasks(own, tasks)
