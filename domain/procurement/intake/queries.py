from collections.abc import Sequence
from datetime import timedelta
from uuid import UUID

from sqlalchemy import func, or_
from sqlmodel import col, select
from sqlmodel.ext.asyncio.session import AsyncSession
from sqlmodel.sql.expression import SelectOfScalar

from domain.core.actor import SYSTEM
from domain.core.queries import mentions
from domain.core.transaction import Tx
from domain.core.workflows import Progress
from domain.procurement.intake.rules import ARRIVAL, UNSETTLED, ArrivalState
from domain.procurement.intake.tables import Arrival
from domain.procurement.queries import bot_has_started, heir
from domain.procurement.rules.naming import Named, parse
from domain.procurement.rules.nodes import JOB, JobState
from domain.procurement.tables import Job

# A scanner may go on writing to a file that has been moved.
SHELF_WATCHED_FOR = timedelta(days=1)


async def progress(tx: Tx, arrival_id: UUID) -> Progress:
    arrival = await tx.get(Arrival, arrival_id)
    return Progress(
        line="procurement",
        number=arrival.number,
        state=arrival.state,
        deadline=arrival.deadline,
        finished=arrival.state in ARRIVAL.final,
    )


def arrivals(tx: Tx, words: str, state: ArrivalState | None) -> SelectOfScalar[Arrival]:
    tx.actor.require(*Arrival.readers)
    named = mentions(words, Arrival.number, Arrival.name, Arrival.came_as)
    return tx.select(Arrival).where(Arrival.in_state(state), named)


def unsettled(tx: Tx) -> SelectOfScalar[Arrival]:
    return tx.system.select(Arrival).where(col(Arrival.state).in_(UNSETTLED), Arrival.in_scope(tx.actor))


def jobs_in_reach(tx: Tx) -> SelectOfScalar[Job]:
    return tx.system.select(Job).where(Job.in_scope(tx.actor), col(Job.state) != JobState.CANCELLED)


async def contracts_of(tx: Tx, named: Named) -> list[Job]:
    """The jobs that an attachment or a template of this name may belong to. A rerun stands for its parent."""
    kin = select(Arrival.name).filter_by(tenant_id=tx.actor.tenant_id, family=named.family)
    jobs = await tx.all(jobs_in_reach(tx).where(col(Job.file_name).in_(kin)).order_by(col(Job.number)))
    parents = {job.parent_id for job in jobs}
    return [job for job in jobs if job.id not in parents and (its := parse(job.file_name)) and named.belongs_to(its)]


async def latest_run(tx: Tx, job_id: UUID) -> Job:
    job = await tx.system.get(Job, job_id)
    rerun = await heir(tx, job)
    return await latest_run(tx, rerun.id) if rerun else job


async def takes_a_new_scan(tx: Tx, job: Job) -> bool:
    return "start_over" in JOB.offers(job.state, SYSTEM) and not job.stop and not await bot_has_started(tx, job)


async def namesake(tx: Tx, name: str) -> Arrival | None:
    """The latest file that came under this name, or was given it."""
    query = tx.select(Arrival).where(or_(col(Arrival.came_as) == name, col(Arrival.name) == name))
    query = query.where(col(Arrival.state) != ArrivalState.DISCARDED)
    return await tx.first(query.order_by(col(Arrival.created_at).desc()))


async def lately_shelved(session: AsyncSession) -> Sequence[Arrival]:
    """Of every tenant, oldest first."""
    lately = (col(Arrival.shelf).is_not(None), col(Arrival.created_at) > func.now() - SHELF_WATCHED_FOR)
    return (await session.exec(select(Arrival).where(*lately).order_by(col(Arrival.created_at)))).all()


async def jobs_of(tx: Tx, files: Sequence[Arrival]) -> dict[UUID, Job]:
    """Those that the actor may read."""
    jobs = await tx.all(tx.select(Job).where(col(Job.id).in_([arrival.job_id for arrival in files])))
    return {job.id: job for job in jobs}
