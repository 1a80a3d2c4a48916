from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from sqlalchemy import func, or_
from sqlmodel import col, select

from domain.core.actor import Role
from domain.core.errors import Conflict
from domain.core.transaction import Tx
from domain.core.workflows import Progress
from domain.procurement.rules.contract import Contract
from domain.procurement.rules.nodes import JOB, AttemptState, BotError, JobState, Node, Phase, reference_stem
from domain.procurement.tables import Attempt, Job
from domain.tasks.queries import waiting_in

WITH_PEOPLE = (JobState.WAITING_USER, JobState.FAILED_MANUAL)


async def progress(tx: Tx, job_id: UUID) -> Progress:
    job = await tx.get(Job, job_id)
    state, deadline = await _phase(tx, job)
    return Progress(
        line="procurement",
        number=job.number,
        step=job.node,
        state=state,
        owner_role=Role.BOT if job.attempt_id else None,
        deadline=deadline,
        finished=job.state in JOB.final,
    )


async def _phase(tx: Tx, job: Job) -> tuple[str, datetime | None]:
    """What the workflow is to do or wait for, and until when."""
    if job.attempt_id:
        offered = (await tx.get(Attempt, job.attempt_id)).state is AttemptState.OFFERED
        return Phase.OFFERED if offered else JobState.RUNNING, job.deadline
    # A job stops at the node that is still to do, which is where a person would take it up.
    if job.stop and job.state is not JobState.SUCCESS:
        return Phase.STOPPING, job.stops_at
    if job.state is JobState.FAILED_RETRYABLE and job.deadline is None:
        return Phase.UNASKED, None
    if job.state in WITH_PEOPLE and not await waiting_in(tx, job.id):
        return Phase.UNASKED, None
    if job.state is JobState.AWAITING_APPROVAL:
        next_poll = job.deadline or job.updated_at
        may_ask = not await waiting_in(tx, job.id)
        return job.state, min(next_poll, job.approval_due) if job.approval_due and may_ask else next_poll
    return job.state, job.deadline


async def attempts(tx: Tx, job: Job, node: Node | None = None) -> Sequence[Attempt]:
    query = tx.select(Attempt).where(col(Attempt.job_id) == job.id).order_by(col(Attempt.created_at))
    return await tx.all(query.where(col(Attempt.node) == node) if node else query)


async def next_attempt_no(tx: Tx, job: Job) -> int:
    at_this_node = select(func.count()).where(col(Attempt.job_id) == job.id, col(Attempt.node) == job.node)
    return (await tx.session.exec(at_this_node)).one() + 1


async def troubled_attempt(tx: Tx, job: Job) -> Attempt:
    """The attempt that shows best what holds the current node up."""
    if job.trouble is BotError.MAY_BE_RUNNING:
        return await tx.get(Attempt, job.in_doubt[job.node])
    latest_first = (await attempts(tx, job, job.node))[::-1]
    return next((attempt for attempt in latest_first if attempt.error is job.trouble), latest_first[0])


async def bot_has_started(tx: Tx, job: Job) -> bool:
    """Whether anything may exist in the outside systems, from this job or from one that it reruns."""
    started = tx.system.select(Attempt).where(col(Attempt.job_id) == job.id, col(Attempt.started_at).is_not(None))
    return bool(job.documents or job.in_doubt or await tx.first(started))


async def heir(tx: Tx, job: Job) -> Job | None:
    """The rerun that took this job over."""
    return await tx.first(tx.system.select(Job).filter_by(parent_id=job.id)) if job.withdrawn else None


async def holder_of_scan(tx: Tx, sha256: str) -> Job | None:
    """In any of the tenant's organisations."""
    return await tx.first(tx.system.select(Job).filter_by(sha256=sha256, withdrawn=False))


async def rival(tx: Tx, job: Job, contract: Contract) -> Job | None:
    """Another job, in any of the tenant's organisations, that has this contract."""
    same = or_(col(Job.identity) == contract.identity, col(Job.printed_identity) == contract.printed_identity)
    return await tx.first(tx.system.select(Job).where(same, col(Job.id) != job.id, ~col(Job.withdrawn)))


async def free_stem(tx: Tx, job: Job, contract: Contract) -> str:
    """A job whose contract number was corrected keeps the wrong number's references, and that one may come in too."""
    stem = reference_stem(job.tenant_id, contract)
    taken = await tx.first(tx.system.select(Job).filter_by(reference_stem=stem, withdrawn=False))
    return reference_stem(job.tenant_id, contract, job.sha256) if taken else stem


async def lock_at(tx: Tx, job_id: UUID, node: Node) -> Job:
    job = await tx.lock(Job, job_id)
    if job.node is not node:
        raise Conflict(f"流程单已经不在“{node.label}”节点")
    return job
