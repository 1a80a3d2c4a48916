"""The tasks that a job opens once its fields are settled. The caller holds the job's lock and makes its move."""

from collections.abc import Mapping

from domain.core.actor import Role
from domain.core.transaction import Tx
from domain.procurement.rules import forms, words
from domain.procurement.rules.nodes import ERROR_OWNERS, BotError
from domain.procurement.tables import Attempt, Job
from domain.procurement.telling import documents_made, key_facts
from domain.tasks.chasing import Request, open_task
from domain.tasks.rules import Choice, Form, FormField

__all__ = ["documents_made"]


async def about_a_failure(tx: Tx, job: Job, attempt: Attempt) -> None:
    """Also when the automatic retries are used up."""
    error = attempt.error or BotError.OUTCOME_UNKNOWN
    cause, advice = words.trouble(error, error.label)
    choices = [forms.RETRY, forms.ADOPT]
    await _ask(
        tx, job, forms.FAILURE, ERROR_OWNERS.get(error, Role.OPS), f"{job.node.label}未完成", cause, advice, choices
    )


async def about_a_partial_import(tx: Tx, job: Job, attempt: Attempt, refused: Mapping[int, str]) -> None:
    """`refused` gives the reason for each contract row, from 1, that is still not imported."""
    cause = f"返利中心没有接受其中 {len(refused)} 行，其余各行已经导入。"
    await _ask(tx, job, forms.FAILURE, Role.PURCHASING, "细单部分导入失败", cause, "", [forms.RETRY])


async def about_an_unverifiable_write(tx: Tx, job: Job, attempt: Attempt) -> None:
    """Several matches, or no way to search: `attempt.error` says which."""
    await about_a_failure(tx, job, attempt)


async def whether_the_bot_stopped(tx: Tx, job: Job, attempt: Attempt) -> None:
    """The search found nothing, but the bot of `attempt` may still be writing."""
    await _ask(tx, job, forms.BOT_STOPPED, Role.OPS, "确认机器人已停止", "", "", [forms.STOPPED, forms.ADOPT])


async def to_submit_for_approval(tx: Tx, job: Job) -> None:
    await _ask(tx, job, forms.APPROVAL, Role.PLANNER, "请送审", "", "", [forms.SUBMITTED])


async def about_a_rejection(tx: Tx, job: Job, reason: str | None) -> None:
    await _ask(tx, job, forms.APPROVAL, Role.PLANNER, "审核被驳回", reason or "", "", [forms.SUBMITTED])


async def about_a_slow_approval(tx: Tx, job: Job) -> None:
    await _ask(tx, job, forms.APPROVAL, Role.PLANNER, "审核迟迟没有结果", "", "", [forms.KEEP_WAITING])


async def to_take_over(tx: Tx, job: Job, note: str | None = None) -> None:
    """For a job in FAILED_MANUAL, which has an owner too."""
    await _ask(tx, job, forms.TAKEOVER, Role.PURCHASING, "人工处理", note or "", "", [forms.ADOPT, forms.REOPEN])


async def for_a_bot(tx: Tx, job: Job, why: str | None = None) -> None:
    await _ask(tx, job, forms.NO_BOT, Role.OPS, "没有机器人领取", why or "", "", [forms.KEEP_WAITING])


async def _ask(
    tx: Tx, job: Job, kind: str, role: Role, heading: str, cause: str, advice: str, choices: list[Choice]
) -> None:
    form = Form(
        asks=advice,
        facts=[*key_facts(job), *documents_made(job)],
        fields=[FormField(name="documentNo", label="单号")] if forms.ADOPT in choices else [],
        choices=[*choices, forms.TERMINATE],
    )
    await open_task(tx, job, Request(kind, role, f"{heading}：{job.supplier_name}", cause, form))
