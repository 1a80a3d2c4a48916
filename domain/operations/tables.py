from datetime import date
from uuid import UUID

from sqlalchemy import BigInteger
from sqlmodel import Field, SQLModel

from domain.core.columns import code, unique
from domain.core.records import Case, Record
from domain.core.workflows import Owner, schedules_of
from domain.operations.rules import AUDIT_ARCHIVE, OPERATORS, PAUSE, RERUN, ArchiveState, PauseState, RerunState


class Pause(Record, table=True):
    """Kept here because `ScheduleSync` overwrites whatever was done in Temporal alone."""

    __tablename__ = "schedule_pauses"
    __table_args__ = (
        unique("uq_schedule_pauses_open", "schedule_id", message="这个任务已经暂停了", where="state = 'PAUSED'"),
    )
    lifecycle = PAUSE
    readers = OPERATORS

    state: PauseState = Field(default=None, sa_type=code(PauseState))
    schedule_id: str
    reason: str
    asker_name: str

    @property
    def owner(self) -> Owner:
        return schedules_of(self.tenant_id)


class Rerun(Case, table=True):
    """A run that someone asked for. What came of it is in Temporal's history, like that of any other run."""

    __tablename__ = "schedule_reruns"
    __table_args__ = (
        unique(
            "uq_schedule_reruns_open", "schedule_id", "day", message="这一天的重跑还没有结束", where="state = 'ASKED'"
        ),
    )
    lifecycle = RERUN
    readers = OPERATORS

    state: RerunState = Field(default=None, sa_type=code(RerunState))
    schedule_id: str = Field(index=True)
    workflow_type: str
    record_id: UUID
    day: date
    asker_name: str

    @property
    def owner(self) -> Owner:
        return Owner(f"rerun/{self.id}", self.id)

    @property
    def run_workflow_id(self) -> str:
        """Begins as Temporal begins the id of a scheduled run, so that one search finds both."""
        return f"{self.schedule_id}-rerun-{self.id}"


class AuditArchive(Record, table=True):
    """A file of the tenant's audit entries with `after_id` < id ≤ `last_id`. Each begins where the last one ended."""

    __tablename__ = "audit_archives"
    __table_args__ = (unique("uq_audit_archives_start", "tenant_id", "after_id", message="这些日志已经归档了"),)
    lifecycle = AUDIT_ARCHIVE

    state: ArchiveState = Field(default=None, sa_type=code(ArchiveState))
    month: date
    ordinal: int
    after_id: int = Field(sa_type=BigInteger)
    last_id: int = Field(sa_type=BigInteger)
    entries: int
    file_id: UUID = Field(foreign_key="files.id")
    sha256: str


class KeyCheck(SQLModel, table=True):
    """One row, by which a process sees whether it has the installation's secret key."""

    __tablename__ = "key_check"

    # A word that was sealed with that key.
    sealed: str = Field(primary_key=True)
