"""What an archived job consists of, in one file that can be read without the platform."""

from uuid import UUID

from pydantic.alias_generators import to_camel
from pydantic_core import to_json
from sqlmodel import col

from domain.core.transaction import Tx
from domain.files.tables import StoredFile
from domain.procurement import artifacts, queries
from domain.procurement.tables import Job

_OF_THE_JOB = "id number parent_id created_at mapping_version contract documents batches approval_state approved_at"
_OF_AN_ATTEMPT = (
    "node attempt_no purpose state reference platform run_id bot_name started_at ended_at document_no error"
)
_OF_A_FILE = "id purpose name size sha256"


async def manifest_of(tx: Tx, job_id: UUID) -> tuple[str, bytes]:
    """The file's name and content."""
    job = await tx.get(Job, job_id)
    file_ids = {job.file_id, *(artifact.file_id for artifact in await artifacts.of(tx, job))}
    files = tx.select(StoredFile).where(col(StoredFile.id).in_(file_ids)).order_by(col(StoredFile.created_at))
    manifest = _facts(job, _OF_THE_JOB) | {
        "attempts": [_facts(attempt, _OF_AN_ATTEMPT) for attempt in await queries.attempts(tx, job)],
        "files": [_facts(file, _OF_A_FILE) for file in await tx.all(files)],
    }
    return f"{job.number}-归档清单.json", to_json(manifest, indent=2, by_alias=True)


def _facts(row: object, names: str) -> dict[str, object]:
    return {to_camel(name): getattr(row, name) for name in names.split()}
