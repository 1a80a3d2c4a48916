"""The task in which a person settles what was not proved, and what any task's edits do to a contract."""

from typing import Any

from domain.core.actor import Role
from domain.core.errors import Invalid, Problem
from domain.core.transaction import Tx
from domain.files.tables import StoredFile
from domain.people.routing import holders
from domain.procurement.mapping import actions as mapping
from domain.procurement.mapping.queries import rules_for
from domain.procurement.mapping.rules import codes
from domain.procurement.mapping.tables import Correction
from domain.procurement.queries import rival
from domain.procurement.rules import edits, forms, review
from domain.procurement.rules.contract import Contract, checked
from domain.procurement.rules.naming import fold
from domain.procurement.rules.nodes import Node
from domain.procurement.tables import Job
from domain.procurement.telling import key_facts, warned
from domain.tasks.chasing import Request, open_task
from domain.tasks.rules import Fact, Form, FormField, Picture
from domain.tasks.tables import Task

_MOST_PICTURES = 30
_MOST_EDITS_TOLD = 12


async def to_review(tx: Tx, job: Job) -> None:
    role = review.reviewer_of(job.draft)
    scan = await tx.get(StoredFile, job.file_id)
    draft, fields = job.draft, await editable_fields(tx, job, role)
    again = [forms.READ_AGAIN] if draft.unread else [forms.RETRY_ON_LATEST] if job.node is Node.MAPPING else []
    form = Form(
        asks=review.what_is_asked(role, draft),
        expect="确认后系统马上重新校验；没有别的问题，就交给机器人录入合同系统，通常几分钟。",
        facts=[*key_facts(job), Fact(label="流程单号", value=job.number), Fact(label="文件", value=job.file_name)],
        pictures=[Picture(file_id=scan.id, page=page + 1) for page in range(min(scan.pages or 0, _MOST_PICTURES))],
        fields=fields,
        choices=[forms.CONFIRM, *again, warned(forms.HAND_OVER, job), warned(forms.TERMINATE, job)],
    )
    heading = "补充编码" if role is Role.PURCHASING else "录入合同" if draft.unread else "核对合同"
    title = f"{heading}：{job.supplier_name or job.file_name}"
    await open_task(tx, job, Request(forms.REVIEW, role, title, review.why_asked(role, draft, fields), form))


async def editable_fields(tx: Tx, job: Job, role: Role) -> list[FormField]:
    """What a task may put before a role, at any node. Quality and ops get nothing."""
    draft = job.draft.model_copy(update={"values": values_of(job)})
    rules = await rules_for(tx, job.mapping_version)
    fields = review.fields_for(role, draft, job.file_id, rules)
    for field in fields:
        # The type decides which nodes there are.
        field.locked |= field.name == "contractType" and job.contract is not None
    return fields


async def edited(tx: Tx, job: Job, task: Task, note: str | None = None) -> Contract:
    """The contract as a task's answer leaves it, for the caller to apply. The correction is recorded."""
    values = await corrected(tx, job, task, note)
    if left := codes.gaps(values):
        cause = left[0].why_empty(await rules_for(tx, job.mapping_version))
        raise Invalid(f"{cause}。请先在“映射配置”里补上，再按最新配置重跑")
    contract = await admissible(tx, job, values, "fields")
    await assign_planner(tx, job, contract)
    return contract


async def corrected(tx: Tx, job: Job, task: Task, note: str | None) -> dict[str, Any]:
    """The fields after an answer. Only codes that belong to another role may still be missing."""
    rules, before, shown = await rules_for(tx, job.mapping_version), values_of(job), task.form.fields
    typed = edits.answered(before, shown, task.answer or {})
    values = codes.recoded(before, typed, rules)
    offered = edits.offered(shown)
    own = [slot for slot in codes.gaps(values) if slot.codes[0] in offered]
    if own:
        raise Invalid("还有内容需要填写", [Problem(f"fields.{slot.path}", slot.why_empty(rules)) for slot in own])
    if changed := edits.edits_between(before, values):
        edits.require_reason(changed, shown, note)
        await _record(tx, job, changed, note or task.reason)
    if (task.answer or {}).get(review.KEEP.name) in (True, "true"):
        await mapping.keep(tx, codes.rows_to_keep(values, rules, offered), f"处理 {job.number} 时保存")
    return values


async def admissible(tx: Tx, job: Job, values: object, prefix: str = "") -> Contract:
    contract = checked(Contract, values, prefix)
    if earlier := await rival(tx, job, contract):
        field = f"{prefix}.contractNo".removeprefix(".")
        raise Invalid.field(field, f"这份合同已经在 {earlier.number} 中处理。如果确是同一份，请终止本单")
    return contract


async def assign_planner(tx: Tx, job: Job, contract: Contract) -> None:
    """Of two planners with one name neither is chosen."""
    planners = await holders(tx, Role.PLANNER, job.org_id)
    named = [planner for planner in planners if fold(planner.name) == fold(contract.planner_name or "")]
    if len(named) == 1:
        job.planner_id = named[0].id


def values_of(job: Job) -> dict[str, Any]:
    return job.contract.values if job.contract else job.draft.values


async def _record(tx: Tx, job: Job, changed: list[edits.Edit], why: str) -> None:
    more = [f"等 {len(changed)} 处"] if len(changed) > _MOST_EDITS_TOLD else []
    told = "\n".join([*map(str, changed[:_MOST_EDITS_TOLD]), *more, f"原因：{why}"])
    correction = Correction(org_id=job.org_id, job_id=job.id, author=tx.actor.name, why=why, edits=changed)
    await tx.system.create(correction, note=told)
