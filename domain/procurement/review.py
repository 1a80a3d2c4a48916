"""The task in which a person settles what was not proved."""

from domain.core.actor import Role
from domain.core.transaction import Tx
from domain.files.tables import StoredFile
from domain.procurement.rules import forms, review
from domain.procurement.tables import Job
from domain.tasks.chasing import Request, open_task
from domain.tasks.rules import Fact, Form, Picture

_MOST_PICTURES = 30


async def to_review(tx: Tx, job: Job) -> None:
    scan = await tx.get(StoredFile, job.file_id)
    fields = review.review_fields(job.draft)
    form = Form(
        facts=[Fact(label="流程单号", value=job.number), Fact(label="文件", value=job.file_name)],
        pictures=[Picture(file_id=scan.id, page=page + 1) for page in range(min(scan.pages or 0, _MOST_PICTURES))],
        fields=fields,
        choices=[forms.CONFIRM, *([forms.READ_AGAIN] if job.draft.unread else []), forms.TERMINATE],
    )
    title = f"{'录入' if job.draft.unread else '核对'}合同：{job.supplier_name or job.file_name}"
    await open_task(tx, job, Request(forms.REVIEW, Role.PLANNER, title, review.review_reason(job.draft, fields), form))
