"""The workflow's own actions on a job. Each is refused once it has been done, so it is safe to run twice."""

from datetime import datetime, timedelta
from uuid import UUID

from domain.core.actor import Role
from domain.core.errors import Conflict
from domain.core.transaction import Tx
from domain.notifications.actions import notify_role
from domain.notifications.rules import Message
from domain.procurement import asking
from domain.procurement.bots import CHANNEL
from domain.procurement.queries import attempts, lock_at
from domain.procurement.rules.nodes import (
    LAPSES_BEFORE_OPS,
    AttemptState,
    BotError,
    JobState,
    Node,
    node_after,
    reference_for,
)
from domain.procurement.tables import Attempt, Job


async def advance(tx: Tx, job_id: UUID) -> None:
    job = await tx.lock(Job, job_id)
    if job.node is Node.ARCHIVE:
        raise Conflict("已经是最后一个节点")
    following = node_after(job.node, job.contract_type)
    async with tx.act(Job, job_id, "advance", following.label):
        job.node, job.attempt_id = following, None


async def offer(tx: Tx, job_id: UUID) -> None:
    job = await tx.lock(Job, job_id)
    if job.attempt_id or job.contract is None or job.node is Node.ARCHIVE:
        raise Conflict("这个节点不需要再交给机器人")
    async with tx.act(Job, job_id, "offer", job.node.label):
        attempt = Attempt(
            org_id=job.org_id,
            job_id=job.id,
            node=job.node,
            attempt_no=len(await attempts(tx, job, job.node)) + 1,
            reference=reference_for(job.tenant_id, job.contract, job.node),
        )
        job.attempt_id = (await tx.create(attempt)).id
        job.deadline = await claim_deadline(tx)
        await tx.announce(CHANNEL)


async def claim_deadline(tx: Tx) -> datetime:
    return tx.now + timedelta(minutes=(await tx.site()).procurement.bot_claim_minutes)


async def report_unclaimed(tx: Tx, job_id: UUID) -> None:
    await _overdue(tx, job_id)
    async with tx.act(Job, job_id, "unclaimed") as job:
        job.deadline = None
        await asking.for_a_bot(tx, job)


async def end_lease(tx: Tx, job_id: UUID) -> None:
    """A timeout means unknown, not failed, unless the bot never reported its start."""
    job = await _overdue(tx, job_id)
    attempt = await tx.get(Attempt, job.current_attempt)
    if attempt.state is AttemptState.STARTED:
        action, error, message = "expire", BotError.OUTCOME_UNKNOWN, "机器人没有在时限内回报"
    else:
        action, error, message = "lapse", BotError.NEVER_STARTED, "机器人领取后没有回报开始"
    offer_again = action == "lapse" and attempt.attempt_no % LAPSES_BEFORE_OPS != 0
    async with tx.act(Job, job_id, "lapse" if offer_again else "expire", job.node.label):
        job.deadline, job.attempt_id = None, None if offer_again else attempt.id
        async with tx.act(Attempt, attempt.id, action):
            attempt.ended_at, attempt.error, attempt.message = tx.now, error, message


async def hand_failure_to_a_person(tx: Tx, job_id: UUID) -> None:
    job = await tx.lock(Job, job_id)
    if job.state is not JobState.FAILED_RETRYABLE:
        raise Conflict("这个节点没有失败")
    async with tx.act(Job, job_id, "ask"):
        await asking.about_a_failure(tx, job, await tx.get(Attempt, job.current_attempt))


async def archive(tx: Tx, job_id: UUID) -> None:
    job = await lock_at(tx, job_id, Node.ARCHIVE)
    async with tx.act(Job, job_id, "archive"):
        made = [f"{fact.label}：{fact.value}" for fact in asking.documents_made(job)]
        body = "\n".join([job.supplier_name or "", *made])
        message = Message(f"{job.id}/done", f"合同 {job.contract_no} 已完成", body, f"/console/jobs/{job.id}")
        await notify_role(tx, Role.PLANNER, message, job)


async def _overdue(tx: Tx, job_id: UUID) -> Job:
    job = await tx.lock(Job, job_id)
    if job.deadline is None or job.deadline > tx.now:
        raise Conflict("还没有到期")
    return job
