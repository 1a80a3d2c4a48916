from datetime import datetime
from uuid import UUID

from sqlalchemy import Index
from sqlmodel import Field

from domain.core.columns import code, unique
from domain.core.records import Case
from domain.core.workflows import Owner
from domain.procurement.intake.rules import ARRIVAL, ArrivalState, Snag
from domain.procurement.tables import Job


class Arrival(Case, table=True):
    """One file that came in, and what became of it."""

    __tablename__ = "arrivals"
    __table_args__ = (
        unique("uq_arrivals_number", "tenant_id", "number", message="入池编号重复"),
        Index(None, "created_at"),
        *(Index(None, column) for column in ("came_as", "name", "sha256", "family")),
    )
    lifecycle = ARRIVAL
    readers = Job.readers

    state: ArrivalState = Field(default=None, sa_type=code(ArrivalState))
    number: str
    file_id: UUID = Field(foreign_key="files.id", index=True)
    sha256: str
    came_as: str
    # The same, unless a person has mended it.
    name: str
    # What the name has in common with those of the other files of its contract.
    family: str | None = None
    # Where it now lies, within the tenant's intake folder. None for an upload.
    shelf: str | None = None

    # The job that it is part of or, until it is settled, the one whose scan it may be meant to replace.
    job_id: UUID | None = Field(default=None, foreign_key="jobs.id", index=True)
    snag: Snag | None = Field(default=None, sa_type=code(Snag))
    # When a planner is asked.
    deadline: datetime | None = None

    @property
    def owner(self) -> Owner:
        return Owner(f"arrival/{self.id}", self.id)

    @property
    def source(self) -> str:
        return "共享目录" if self.shelf else "上传"


CASES: tuple[type[Case], ...] = (Arrival,)
