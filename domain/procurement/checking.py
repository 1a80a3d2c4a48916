"""What was read from the scan is checked before any bot sees it."""

from typing import Any
from uuid import UUID

from domain.core.errors import Invalid, Problem
from domain.core.transaction import Tx
from domain.procurement import review
from domain.procurement.queries import lock_at, rival
from domain.procurement.rules.contract import Contract, Draft, checked, told_by_name
from domain.procurement.rules.nodes import (
    Node,
)
from domain.procurement.rules.review import changes_between
from domain.procurement.tables import Job
from domain.tasks.tables import Task


async def record_reading(tx: Tx, job_id: UUID, reading: dict[str, Any] | None, draft: Draft) -> None:
    """Go on if every field is proven. Otherwise ask a planner: nothing is guessed."""
    job = await lock_at(tx, job_id, Node.OCR)
    contract_type, planner = told_by_name(job.file_name)
    named = {"contractType": contract_type, "plannerName": draft.values.get("plannerName") or planner}
    draft = draft.model_copy(update={"values": draft.values | named}, deep=True)
    if contract_type is None:
        draft.doubts.append(Problem("contractType", "文件名没有写明这是批次合同还是年度协议。如果只是附件，请终止本单"))
    needs_a_person = bool(draft.doubts or draft.unread)
    async with tx.act(Job, job_id, "ask" if needs_a_person else "read"):
        job.reading, job.draft = reading, draft
        if needs_a_person:
            await review.to_review(tx, job)


async def validate(tx: Tx, job_id: UUID) -> None:
    job = await lock_at(tx, job_id, Node.MAPPING)
    try:
        contract = await admissible(tx, job.draft.values)
    except Invalid as invalid:
        async with tx.act(Job, job_id, "ask"):
            job.draft = Draft(values=job.draft.values, doubts=list(invalid.problems))
            await review.to_review(tx, job)
    else:
        async with tx.act(Job, job_id, "accept"):
            job.contract, job.identity = contract, contract.identity


async def admissible(tx: Tx, values: object, prefix: str = "") -> Contract:
    contract = checked(values, prefix)
    if earlier := await rival(tx, identity=contract.identity):
        field = f"{prefix}.contractNo".removeprefix(".")
        raise Invalid.field(field, f"这份合同已经在 {earlier.number} 中处理。如果确是同一份，请终止本单")
    return contract


async def confirm(tx: Tx, task: Task, note: str | None) -> None:
    contract = await admissible(tx, task.answer, "fields")
    values = contract.model_dump(mode="json", by_alias=True)
    changes = changes_between(task.form.fields, values)
    async with tx.act(Job, task.case_id, "confirm", "；".join(filter(None, (*changes, note))) or None) as job:
        job.draft = Draft(values=values)
        if job.node is Node.MAPPING:
            job.contract, job.identity = contract, contract.identity
