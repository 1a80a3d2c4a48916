"""What a person's answer to a task does to its job."""

from domain.core.errors import Conflict
from domain.core.transaction import Tx
from domain.core.validation import parse
from domain.core.values import Input, Name
from domain.procurement import checking
from domain.procurement.queries import attempts
from domain.procurement.rules import forms
from domain.procurement.rules.nodes import AttemptState
from domain.procurement.steps import claim_deadline
from domain.procurement.tables import Job
from domain.tasks.tables import Task


class _Adoption(Input):
    document_no: Name


async def apply(tx: Tx, task: Task, note: str | None) -> None:
    match task.action:
        case forms.CONFIRM.action:
            await checking.confirm(tx, task, note)
        case forms.ADOPT.action:
            await _adopt(tx, task, note)
        case forms.RETRY.action:
            await _retry(tx, task, note)
        case forms.TERMINATE.action:
            await _terminate(tx, task, note)
        case forms.KEEP_WAITING.action:
            async with tx.act(Job, task.case_id, "keep_waiting", note) as job:
                job.deadline = await claim_deadline(tx)


async def _adopt(tx: Tx, task: Task, note: str | None) -> None:
    number = parse(_Adoption, task.answer, "fields").document_no
    async with tx.act(Job, task.case_id, "confirm", "；".join(filter(None, (f"人工填写单号 {number}", note)))) as job:
        job.documents = job.documents | {job.node: number}


async def _retry(tx: Tx, task: Task, note: str | None) -> None:
    async with tx.act(Job, task.case_id, "retry", note) as job:
        for attempt in await attempts(tx, job, job.node):
            if attempt.state is AttemptState.EXPIRED and attempt.document_no:
                raise Conflict(f"机器人在超时后补报了单号 {attempt.document_no}。请核对后填写这个单号，不要重新执行")
        job.attempt_id = None


async def _terminate(tx: Tx, task: Task, note: str | None) -> None:
    async with tx.act(Job, task.case_id, "terminate", note) as job:
        job.withdrawn = not any(attempt.started_at for attempt in await attempts(tx, job))
