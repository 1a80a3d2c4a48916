"""What a person's answer to a task does to its job."""

from domain.core.transaction import Tx
from domain.core.validation import parse
from domain.core.values import Input, Name
from domain.procurement import checking, control, review
from domain.procurement.rules import forms
from domain.procurement.tables import Job
from domain.tasks.tables import Task


class _Adoption(Input):
    document_no: Name
    approved: bool | None = None


async def apply(tx: Tx, task: Task, note: str | None) -> None:
    job_id = task.case_id
    match task.action:
        case forms.CONFIRM.action if task.kind == forms.REVIEW:
            await checking.confirm(tx, task, note)
        case forms.CONFIRM.action if task.answer:
            await control.change(tx, job_id, await review.edited(tx, await tx.get(Job, job_id), task, note), note)
        case forms.MENDED.action | forms.RETRY.action:
            await control.retry(tx, job_id, note)
        case forms.RETRY_ON_LATEST.action:
            await control.retry(tx, job_id, note, latest_mapping=True)
        case forms.ADOPT.action:
            given = parse(_Adoption, task.answer, "fields")
            await control.adopt(tx, job_id, given.document_no, note, approved=bool(given.approved))
        case forms.WRITE_AGAIN.action:
            await control.write_again(tx, job_id, note)
        case forms.STOPPED.action:
            await control.confirm_stopped_and_retry(tx, job_id, note)
        case forms.KEEP_WAITING.action:
            await control.keep_waiting(tx, job_id, note)
        case forms.REOPEN.action:
            await control.reopen(tx, job_id, note)
        case forms.HAND_OVER.action:
            await control.hand_over(tx, job_id, note)
        case forms.TERMINATE.action:
            await control.terminate(tx, job_id, note)
        case unknown:
            raise LookupError(f"a job has no answer {unknown}")
