"""What was read from the scan is mapped to codes and checked before any bot sees it."""

from typing import Any
from uuid import UUID

from domain.core.errors import Invalid, Problem
from domain.core.transaction import Tx
from domain.procurement import review
from domain.procurement.mapping.queries import current_version, rules_for
from domain.procurement.mapping.rules import codes
from domain.procurement.queries import lock_at
from domain.procurement.rules.contract import Contract, Draft, Unmapped, checked
from domain.procurement.rules.naming import CONTRACTS, parts_of
from domain.procurement.rules.nodes import Node
from domain.procurement.tables import Job
from domain.tasks.tables import Task


async def version_of(tx: Tx, job: Job) -> int:
    """The job's own mapping version. One that came in before there was any takes the present one."""
    return job.mapping_version or await current_version(tx)


async def record_reading(tx: Tx, job_id: UUID, reading: dict[str, Any] | None, draft: Draft) -> None:
    """Go on if every field is proven. Otherwise ask a planner: nothing is guessed."""
    job = await lock_at(tx, job_id, Node.OCR)
    told, version = parts_of(job.file_name), await version_of(tx, job)
    contract_type = told.kind if told.kind in CONTRACTS else None
    named = {"contractType": contract_type, "plannerName": draft.values.get("plannerName") or told.planner}
    values = codes.filled(draft.values | named, await rules_for(tx, version))
    draft = draft.model_copy(update={"values": values}, deep=True)
    if contract_type is None:
        draft.doubts.append(Problem("contractType", "文件名没有写明这是批次合同还是年度协议。如果只是附件，请终止本单"))
    needs_a_person = bool(draft.doubts or draft.unread)
    async with tx.act(Job, job_id, "ask" if needs_a_person else "read"):
        job.reading, job.draft, job.mapping_version = reading, draft, version
        if needs_a_person:
            await review.to_review(tx, job)


async def validate(tx: Tx, job_id: UUID) -> None:
    job = await lock_at(tx, job_id, Node.MAPPING)
    values = codes.filled(job.draft.values, await rules_for(tx, job.mapping_version))
    try:
        checked(Unmapped, values)
        contract, doubts = None if codes.gaps(values) else await review.admissible(tx, job, values), []
    except Invalid as invalid:
        contract, doubts = None, list(invalid.problems)
    if contract is None:
        await _ask(tx, job, values, doubts)
        return
    async with tx.act(Job, job_id, "accept", f"映射版本 {job.mapping_version}"):
        await _accept(tx, job, contract)


async def confirm(tx: Tx, task: Task, note: str | None) -> None:
    job = await tx.lock(Job, task.case_id)
    values = await review.corrected(tx, job, task, note)
    contract = None if codes.gaps(values) else await review.admissible(tx, job, values, "fields")
    if contract is None and job.node is Node.MAPPING:
        await _ask(tx, job, values, [])
        return
    async with tx.act(Job, job.id, "confirm", note):
        job.draft = _redrafted(job.draft, values, [])
        if contract and job.node is Node.MAPPING:
            await _accept(tx, job, contract)


async def remap(tx: Tx, job: Job) -> None:
    """Move a locked job to the version now in force. One that has passed its checks must still pass them."""
    version = await current_version(tx)
    old, new = await rules_for(tx, job.mapping_version), await rules_for(tx, version)
    values = codes.remapped(review.values_of(job), old, new)
    if job.contract and (left := codes.gaps(values)):
        raise Invalid(f"不能按最新配置重跑：{left[0].why_empty(new)}")
    contract = job.contract and await review.admissible(tx, job, values)
    async with tx.system.act(Job, job.id, "remap", f"版本 {job.mapping_version} → {version}"):
        job.mapping_version, job.draft = version, _redrafted(job.draft, values, job.draft.doubts)
        if contract:
            job.hold(contract)


async def _ask(tx: Tx, job: Job, values: dict[str, Any], doubts: list[Problem]) -> None:
    async with tx.act(Job, job.id, "ask"):
        job.draft = _redrafted(job.draft, values, doubts)
        await review.to_review(tx, job)


async def _accept(tx: Tx, job: Job, contract: Contract) -> None:
    job.draft = _redrafted(job.draft, contract.values, [])
    job.hold(contract)
    await review.assign_planner(tx, job, contract)


def _redrafted(draft: Draft, values: dict[str, Any], doubts: list[Problem]) -> Draft:
    # Once lines have been added or removed, their places on the scan are no longer known.
    same_lines = len(draft.values.get("items") or ()) == len(values.get("items") or ())
    sightings = {path: seen for path, seen in draft.sightings.items() if same_lines or "[" not in path}
    return Draft(values=values, doubts=doubts, sightings=sightings)
