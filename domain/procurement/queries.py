from collections.abc import Sequence
from uuid import UUID

from sqlalchemy import func
from sqlmodel import col
from sqlmodel.sql.expression import SelectOfScalar

from domain.core.actor import Role
from domain.core.errors import Conflict
from domain.core.queries import mentions
from domain.core.transaction import Tx
from domain.core.workflows import Progress
from domain.procurement.rules.nodes import JOB, AttemptState, JobState, Node
from domain.procurement.tables import Attempt, Job


async def progress(tx: Tx, job_id: UUID) -> Progress:
    job = await tx.get(Job, job_id)
    offered = job.state is JobState.PENDING and job.attempt_id is not None
    return Progress(
        line="procurement",
        number=job.number,
        step=job.node,
        state=AttemptState.OFFERED if offered else job.state,
        owner_role=Role.BOT if offered or job.state is JobState.RUNNING else None,
        deadline=job.deadline,
        finished=job.state in JOB.final,
    )


def jobs(tx: Tx, words: str, state: JobState | None) -> SelectOfScalar[Job]:
    tx.actor.require(*Job.readers)
    drafted = (func.jsonb_extract_path_text(Job.draft, "values", name) for name in ("contractNo", "supplierName"))
    return tx.select(Job).where(Job.in_state(state), mentions(words, Job.number, Job.file_name, *drafted))


async def attempts(tx: Tx, job: Job, node: Node | None = None) -> Sequence[Attempt]:
    query = tx.select(Attempt).where(col(Attempt.job_id) == job.id).order_by(col(Attempt.created_at))
    return await tx.all(query.where(col(Attempt.node) == node) if node else query)


async def rival(tx: Tx, *, sha256: str | None = None, identity: str | None = None) -> Job | None:
    """The job, in any of the tenant's organisations, that already has this scan or this contract."""
    same = col(Job.sha256) == sha256 if sha256 else col(Job.identity) == identity
    return await tx.first(tx.system.select(Job).where(same, ~col(Job.withdrawn)))


async def lock_at(tx: Tx, job_id: UUID, node: Node) -> Job:
    job = await tx.lock(Job, job_id)
    if job.node is not node:
        raise Conflict(f"流程单已经不在“{node.label}”节点")
    return job
