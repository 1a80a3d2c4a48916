"""A bot that falls silent, and what is learnt about it afterwards. The caller has the platform's rights."""

from domain.core.actor import Role
from domain.core.transaction import Tx
from domain.notifications.actions import notify_role
from domain.notifications.rules import Message
from domain.procurement import outcomes
from domain.procurement.queries import heir
from domain.procurement.rules import forms
from domain.procurement.rules.nodes import AttemptState, BotError, JobState
from domain.procurement.rules.protocol import Document
from domain.procurement.tables import Attempt, Job
from domain.tasks.chasing import withdraw_tasks

_MAY_SEARCH = (JobState.PENDING, JobState.FAILED_RETRYABLE, JobState.WAITING_USER)


async def give_up_on(tx: Tx, job: Job, attempt: Attempt, why: str) -> None:
    """Silence means unknown, not failed, unless the bot never reported its start."""
    if attempt.state is AttemptState.CLAIMED:
        await outcomes.failed(tx, job, attempt, BotError.NEVER_STARTED, why)
        return
    await outcomes.failed(tx, job, attempt, BotError.NO_REPORT, why, may_have_written=True)
    following = "系统先查证单据是否已经生成，不会直接重做" if attempt.creates else "这一步可以放心重做"
    await _tell_ops(tx, job, attempt, "expired", "执行超时", f"{attempt.bot_name}：{why}。{following}。")


async def writer_stopped(tx: Tx, attempt: Attempt, how: str) -> None:
    """It may have written since the last search, so a job that waited to hear this searches once more."""
    job = await _carrier(tx, attempt)
    attempt = await tx.lock(Attempt, attempt.id)
    if attempt.state is not AttemptState.EXPIRED or attempt.stopped_at:
        return
    async with tx.act(Attempt, attempt.id, "confirm_stopped", how):
        attempt.stopped_at = tx.now
    asking = job.trouble is BotError.MAY_BE_RUNNING and job.in_doubt.get(job.node) == attempt.id
    if asking and job.state in _MAY_SEARCH:
        await _search_again(tx, job, f"先前的机器人已停止：{how}")


async def late_success(tx: Tx, job: Job, attempt: Attempt, document: Document) -> None:
    """The number is kept, and the node is not written again. Only a search or a person makes it the job's."""
    async with tx.act(Attempt, attempt.id, "report_late"):
        outcomes.note_document(attempt, document)
    await writer_stopped(tx, attempt, "机器人补报了单号")
    job, number = await _carrier(tx, attempt), document.document_no
    if (attempt.node, number) in job.documents_made:
        return
    advice = f"单号 {number}。请核对目标系统里有没有重复或多余的单据。"
    await _tell_ops(tx, job, attempt, "late", "在超时后补报成功", advice)
    still_wanted = attempt.node not in job.documents and attempt.reference == job.reference_at(attempt.node)
    if still_wanted and job.in_doubt.get(attempt.node) != attempt.id:
        # It had been said to have stopped, wrongly.
        job.in_doubt = job.in_doubt | {attempt.node: attempt.id}
        if job.node is attempt.node:
            await outcomes.recall(tx, job, "先前的机器人补报了单号")
            if job.state in _MAY_SEARCH:
                await _search_again(tx, job, f"先前的机器人补报了单号 {number}")
    if still_wanted and job.node is attempt.node:
        # Someone may be about to make it by hand. The workflow asks them again, with the number.
        await withdraw_tasks(tx, job, f"先前的机器人补报了单号 {number}，请不要手工录入", forms.TAKEOVER)


async def left_unsettled(tx: Tx, job: Job) -> None:
    """No bot searches for a job that has stopped, so someone must know that a document may exist."""
    for write_id in job.in_doubt.values():
        write = await tx.get(Attempt, write_id)
        advice = f"本单已停止，但这张单据可能已经生成。请按业务参考号 {write.reference} 在目标系统里核对。"
        await _tell_ops(tx, job, write, f"unsettled/{job.id}/{job.version}", "还没有查证", advice)


async def _carrier(tx: Tx, attempt: Attempt) -> Job:
    """The job that carries the attempt's contract now: its own, or the latest rerun of that."""
    job = await tx.lock(Job, attempt.job_id)
    while child := await heir(tx, job):
        job = await tx.lock(Job, child.id)
    return job


async def _search_again(tx: Tx, job: Job, why: str) -> None:
    async with tx.act(Job, job.id, "verify", why):
        job.trouble = job.deadline = None
        for kind in (forms.BOT_STOPPED, forms.FAILURE):
            await withdraw_tasks(tx, job, why, kind)


async def _tell_ops(tx: Tx, job: Job, attempt: Attempt, event: str, news: str, body: str) -> None:
    title = f"{job.number} 的“{attempt.node.label}”{news}"
    await notify_role(tx, Role.OPS, Message(f"{attempt.id}/{event}", title, body, f"/console/jobs/{job.id}"), job)
