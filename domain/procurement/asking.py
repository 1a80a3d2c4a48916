"""The tasks that a job opens once its fields are settled. The caller holds the job's lock and makes its move."""

from dataclasses import replace

from domain.core.actor import Role
from domain.core.transaction import Tx
from domain.procurement import queries, review, telling
from domain.procurement.mapping.queries import rules_for
from domain.procurement.rules import forms, questions, words
from domain.procurement.rules.nodes import TASK_ROLES, BotError, JobState, Node
from domain.procurement.rules.questions import Question
from domain.procurement.tables import Attempt, Job
from domain.tasks.chasing import Request, open_task
from domain.tasks.rules import Fact, Form, FormField, Picture
from domain.tasks.tables import Task

# The rest of what a system said is under the task's details.
_LONGEST_QUOTE = 120
_APPROVED = FormField(name="approved", label="我确认这份合同已经审核通过", kind="tick")


async def about_the_trouble(tx: Tx, job: Job) -> Task:
    return await _ask(tx, job, *await _trouble(tx, job))


async def to_submit_for_approval(tx: Tx, job: Job) -> Task:
    return await _ask(tx, job, questions.TO_SUBMIT, Role.PLANNER)


async def about_a_slow_approval(tx: Tx, job: Job) -> Task:
    return await _ask(tx, job, questions.SLOW_APPROVAL, Role.PLANNER)


async def to_take_over(tx: Tx, job: Job) -> Task:
    role = questions.business_role(job.node)
    return await _ask(tx, job, await _takeover(tx, job, role), role)


async def for_a_bot(tx: Tx, job: Job, why: str | None = None) -> Task:
    return await _ask(tx, job, replace(questions.NO_BOT, cause=questions.NO_BOT.cause + (why or "")), Role.OPS)


async def instead(tx: Tx, task: Task, role: Role, note: str | None) -> Task:
    """Put a withdrawn task's question to another role, with that role's fields and choices."""
    job = await tx.get(Job, task.case_id)
    if task.kind == forms.TAKEOVER:
        question, attempt = await _takeover(tx, job, role), None
    else:
        question, _, attempt = await _trouble(tx, job, role)
    return await _ask(tx, job, _quoting(question, f"{tx.actor.name}转来", note or "请协助处理"), role, attempt)


async def _takeover(tx: Tx, job: Job, role: Role) -> Question:
    write = await tx.get(Attempt, job.in_doubt[job.node]) if job.node in job.in_doubt else None
    partly_imported = job.node is Node.REBATE_LINES and any(batch.imported for batch in job.batches)
    leftovers = questions.Leftovers(
        document_no=job.documents.get(job.node),
        needs_amending=job.needs_amending,
        doubted_reference=write.reference if write else None,
        reported_no=write.document_no if write else None,
        rows_left=len(job.rows_left) if partly_imported else 0,
    )
    return _quoting(questions.takeover(job.node, role, leftovers), "原因", job.stop_note)


async def _trouble(tx: Tx, job: Job, role: Role | None = None) -> tuple[Question, Role, Attempt]:
    attempt = await queries.troubled_attempt(tx, job)
    error = job.trouble or attempt.error or BotError.OUTCOME_UNKNOWN
    role = role or (await rules_for(tx, job.mapping_version)).role_for(job.node, error)
    question = questions.about(error, job.node, job.errand, role)
    if error is BotError.APPROVAL_REJECTED:
        return _quoting(question, "驳回原因", job.rejection_reason), role, attempt
    if error is BotError.ROWS_REJECTED and job.contract:
        left = len(job.rows_left)
        counted = f"{question.cause}已导入 {len(job.contract.items) - left} 行，失败 {left} 行。"
        return replace(question, cause=counted), role, attempt
    return _quoting(question, "提示", attempt.message), role, attempt


def _quoting(question: Question, who: str, said: str | None) -> Question:
    if not said:
        return question
    quote = said if len(said) <= _LONGEST_QUOTE else f"{said[:_LONGEST_QUOTE]}…"
    return replace(question, cause=f"{question.cause}\n{who}：{quote}")


async def _ask(tx: Tx, job: Job, question: Question, role: Role, attempt: Attempt | None = None) -> Task:
    attempts = await queries.attempts(tx, job, job.node)
    screenshot = next((each.screenshot_id for each in reversed(attempts) if each.screenshot_id), None)
    stops = [forms.TERMINATE] if job.state is JobState.FAILED_MANUAL else [forms.HAND_OVER, forms.TERMINATE]
    is_rejection = question.kind == forms.APPROVAL and attempt is not None
    may_change_hands = is_rejection or question.kind in (forms.FAILURE, forms.TAKEOVER)
    form = Form(
        asks=question.advice,
        expect=words.once_resumed(job.state, job.node, job.contract_type),
        facts=[*telling.key_facts(job), *_details(job, attempt)],
        pictures=[Picture(file_id=screenshot, label="最近截图", key=True)] if screenshot else [],
        fields=await _fields(tx, job, question, role, attempt),
        folded=True,
        choices=[*question.choices, *(telling.warned(stop, job) for stop in stops)],
        other_roles=[other for other in TASK_ROLES if other is not role and may_change_hands],
    )
    keeps_failing = sum(bool(each.error) for each in attempts) > max((await tx.site()).procurement.retries, 1)
    joint = questions.joint_role(job.trouble, job.node, role) if attempt and job.trouble and keeps_failing else None
    title = f"{question.heading}：{job.supplier_name or job.file_name}"
    return await open_task(tx, job, Request(question.kind, role, title, question.cause, form, joint_role=joint))


def _details(job: Job, attempt: Attempt | None) -> list[Fact]:
    values = {"流程单号": job.number, "业务参考号": job.reference_stem and job.reference_at(job.node)}
    if attempt:
        values |= {"错误码": job.trouble, "完整提示": attempt.message}
        values["执行"] = f"第 {attempt.attempt_no} 次，{attempt.bot_name}"
    return [*(Fact(label=label, value=value) for label, value in values.items() if value), *telling.documents_made(job)]


async def _fields(tx: Tx, job: Job, question: Question, role: Role, attempt: Attempt | None) -> list[FormField]:
    fields = await review.editable_fields(tx, job, role) if forms.CONFIRM in question.choices else []
    if job.trouble is BotError.ROWS_REJECTED and (lines := next((f for f in fields if f.kind == "lines"), None)):
        column = next(column.name for column in lines.columns if not column.locked)
        for refused in job.batches[-1].failed:
            lines.doubts.append(f"第 {refused.row} 行：{refused.reason}")
            lines.doubtful_cells.append(f"{refused.row - 1}.{column}")
    known = attempt.document_no if attempt else job.documents.get(job.node)
    number = FormField(name="documentNo", label=f"{job.node.label}的单号", value=known)
    own = {name for choice in question.choices for name in choice.own_fields}
    return [*fields, *(field for field in (number, _APPROVED) if field.name in own)]
