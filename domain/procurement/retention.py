"""How long files are kept. The records of a job, and its manifest, are kept for good."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import and_, exists, or_
from sqlmodel import col

from config.site import Procurement
from domain.core.transaction import Tx
from domain.files.rules import FileState, Purpose
from domain.files.tables import StoredFile
from domain.procurement.artifacts import Artifact
from domain.procurement.intake.rules import UNSETTLED
from domain.procurement.intake.tables import Arrival
from domain.procurement.rules.nodes import JOB
from domain.procurement.tables import Attempt, Job


def periods(settings: Procurement) -> dict[Purpose, timedelta]:
    contract, evidence = timedelta(days=settings.contract_days), timedelta(days=settings.evidence_days)
    return {
        **dict.fromkeys((Purpose.CONTRACT, Purpose.OCR_JSON, Purpose.WORKBOOK), contract),
        **dict.fromkeys((Purpose.EVIDENCE, Purpose.LOG, Purpose.RECORDING), evidence),
    }


def kept_until(job: Job, file: StoredFile, settings: Procurement) -> datetime | None:
    """None while the job is open, and for what is kept for good."""
    period = periods(settings).get(file.purpose)
    return max(job.ended_at, file.created_at) + period if period and job.ended_at else None


async def expired(tx: Tx, most: int) -> Sequence[StoredFile]:
    """Files older than their period, unless a job that is open, or ended within that period, has them."""
    found: list[StoredFile] = []
    for purpose, period in periods((await tx.site()).procurement).items():
        since = tx.now - period
        recent = or_(col(Job.state).not_in(JOB.final), col(Job.ended_at) > since)
        holders = (
            and_(col(Job.file_id) == StoredFile.id, recent),
            and_(col(Artifact.file_id) == StoredFile.id, col(Artifact.job_id) == Job.id, recent),
            and_(col(Attempt.screenshot_id) == StoredFile.id, col(Attempt.job_id) == Job.id, recent),
            and_(col(Arrival.file_id) == StoredFile.id, col(Arrival.state).in_(UNSETTLED)),
        )
        files = tx.select(StoredFile).filter_by(purpose=purpose, state=FileState.ACTIVE)
        files = files.where(col(StoredFile.created_at) <= since, *(~exists().where(holds) for holds in holders))
        found += await tx.all(files.limit(most - len(found)))
    return found
