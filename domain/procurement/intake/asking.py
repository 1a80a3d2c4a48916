"""The planner's task about a file that could not be placed, and what the answer does."""

from dataclasses import replace
from uuid import UUID

from sqlmodel import col

from domain.core.actor import Role
from domain.core.errors import Conflict, Invalid
from domain.core.transaction import Tx
from domain.core.validation import parse
from domain.files.tables import StoredFile
from domain.people.identity import actor_for
from domain.people.tables import User
from domain.procurement.intake import placing, queries, rules
from domain.procurement.intake.rules import Joining, Naming, Snag
from domain.procurement.intake.tables import Arrival
from domain.procurement.rules import naming
from domain.procurement.rules.naming import FileKind
from domain.procurement.tables import Job
from domain.tasks.chasing import Request, open_task
from domain.tasks.rules import Fact, Option, Picture
from domain.tasks.tables import Task

_MOST_PICTURES = 10
_MOST_SUGGESTIONS = 5


async def ask(tx: Tx, arrival_id: UUID) -> None:
    async with tx.act(Arrival, arrival_id, "ask") as arrival:
        snag = arrival.snag
        if snag is None or arrival.deadline is None or arrival.deadline > tx.now:
            raise Conflict("还没有到期")
        arrival.deadline = None
        file, jobs = await tx.get(StoredFile, arrival.file_id), await _related_jobs(tx, arrival)
        options = [Option(value=job.number, label=f"{job.number} {job.contract_no or job.file_name}") for job in jobs]
        replaceable = snag is Snag.SAME_NAME and await placing.may_replace(tx, jobs[0])
        form = rules.form_for(snag, arrival.name, options, replaceable=replaceable)
        form.facts = [Fact(label="文件", value=arrival.name, key=True), Fact(label="来源", value=arrival.source)]
        form.pictures = [Picture(file_id=file.id, page=at + 1) for at in range(min(file.pages or 0, _MOST_PICTURES))]
        if arrival.job_id:
            before = await tx.get(StoredFile, jobs[0].file_id)
            pages = f"这一份 {file.pages} 页，原来的 {before.pages} 页"
            form.facts += [
                Fact(label="原流程单", value=options[0].label, key=True),
                Fact(label="页数", value=pages, key=True),
            ]
            form.pictures.append(Picture(file_id=before.id, label="原来的第 1 页"))
        reason = rules.reason_for(snag, arrival.name, bool(file.pages), [job.number for job in jobs])
        await open_task(
            tx, arrival, Request(rules.TASK_KIND, Role.PLANNER, f"{snag.label}：{arrival.name}", reason, form)
        )


async def apply(tx: Tx, task: Task, note: str | None) -> None:
    tx = await _within_own_scope(tx)
    await placing.take_turn(tx)
    arrival = await tx.lock(Arrival, task.case_id)
    match task.action:
        case rules.MEND.action:
            await _mend(tx, arrival, parse(Naming, task.answer, "fields"))
        case rules.JOIN.action:
            await placing.join(tx, arrival, await _numbered(tx, parse(Joining, task.answer, "fields").job_number))
        case rules.KEEP_WAITING.action:
            await placing.by_name(tx, arrival)
        case rules.SEPARATE.action:
            await placing.open_job(tx, arrival)
        case rules.ATTACH.action:
            await placing.join(tx, arrival, (await _related_jobs(tx, arrival))[0], FileKind.ATTACHMENT)
        case rules.REPLACE.action:
            await placing.replace_scan(tx, arrival, (await _related_jobs(tx, arrival))[0])
        case rules.DISCARD.action:
            await placing.discard(tx, arrival, note)


async def _mend(tx: Tx, arrival: Arrival, told: Naming) -> None:
    file = await tx.get(StoredFile, arrival.file_id)
    if trouble := rules.misfit(told.kind, bool(file.pages)):
        raise Invalid.field("fields.kind", trouble)
    if not 2000 <= told.day.year < 2100:
        raise Invalid.field("fields.day", "请检查年份")
    name = naming.spell(told.day, told.supplier_name, told.planner_name, told.kind, like=arrival.name)
    named = naming.parse(name)
    if named is None or named.kind is not told.kind:
        raise Invalid.field("fields.supplierName", "请只填写供应商和计划员的名称")
    await placing.rename(tx, arrival, name)
    await placing.by_name(tx, arrival)


async def _numbered(tx: Tx, number: str) -> Job:
    job = await tx.first(queries.jobs_in_reach(tx).where(col(Job.number) == naming.fold(number)))
    if job is None:
        raise Invalid.field("fields.jobNumber", "没有这个流程单号，或这一单已经终止")
    return job


async def _related_jobs(tx: Tx, arrival: Arrival) -> list[Job]:
    """The job that it may be a new scan of; else those that its name fits; else its supplier's latest."""
    if arrival.job_id:
        return [await queries.latest_run(tx, arrival.job_id)]
    named = naming.parse(arrival.name)
    if named is None:
        return []
    if arrival.snag is Snag.SEVERAL_CONTRACTS:
        return await queries.contracts_of(tx, named)
    suppliers = queries.jobs_in_reach(tx).where(col(Job.file_name).icontains(named.supplier, autoescape=True))
    if arrival.org_id != arrival.tenant_id:
        suppliers = suppliers.filter_by(org_id=arrival.org_id)
    return list(await tx.all(suppliers.order_by(col(Job.created_at).desc()).limit(_MOST_SUGGESTIONS)))


async def _within_own_scope(tx: Tx) -> Tx:
    """Holding the task is the right to place this file, but not into a job beyond the person's data scope."""
    person = await actor_for(tx.session, await tx.get(User, tx.actor.id))
    return replace(tx, actor=replace(tx.actor, org_ids=person.org_ids))
