from datetime import datetime
from typing import Any
from uuid import UUID

from sqlalchemy import Index
from sqlmodel import Field

from domain.core.actor import Role
from domain.core.columns import code, json, unique
from domain.core.errors import Conflict
from domain.core.records import Case, Record
from domain.core.workflows import Owner
from domain.procurement.rules.contract import Contract, ContractType, Draft
from domain.procurement.rules.nodes import ATTEMPT, JOB, AttemptState, BotError, JobState, Node


class Job(Case, table=True):
    """One contract's way from the scan to its documents."""

    __tablename__ = "jobs"
    __table_args__ = (
        unique("uq_jobs_number", "tenant_id", "number", message="流程单号重复"),
        unique("uq_jobs_scan", "tenant_id", "sha256", message="这份文件已经入池了", where="NOT withdrawn"),
        unique("uq_jobs_contract", "tenant_id", "identity", message="这份合同已经有流程单了", where="NOT withdrawn"),
        Index(None, "tenant_id", "created_at"),
    )
    lifecycle = JOB
    readers = frozenset({Role.ADMIN, Role.OPS, Role.PLANNER, Role.PURCHASING, Role.QUALITY})
    unaudited = frozenset({"reading"})

    state: JobState = Field(default=None, sa_type=code(JobState))
    number: str
    node: Node = Field(default=Node.INTAKE, sa_type=code(Node))
    file_id: UUID = Field(foreign_key="files.id")
    file_name: str
    sha256: str
    # The job that this one is a deliberate rerun of.
    parent_id: UUID | None = Field(default=None, foreign_key="jobs.id")
    # The planner who follows it, once the name on the contract is known to be theirs.
    planner_id: UUID | None = Field(default=None, foreign_key="users.id")
    mapping_version: int = 0
    platform: str | None = None

    # The OCR service's answer, kept as it came.
    reading: dict[str, Any] | None = Field(default=None, sa_type=json(dict[str, Any]))
    draft: Draft = Field(default_factory=Draft, sa_type=json(Draft))
    # Set once the draft has passed every check. Bots see nothing else.
    contract: Contract | None = Field(default=None, sa_type=json(Contract))
    identity: str | None = None
    # Ended before any bot began, so the same scan or contract may come in again.
    withdrawn: bool = False

    # The current node's latest attempt, and when the wait for it runs out.
    attempt_id: UUID | None = None
    deadline: datetime | None = None
    documents: dict[Node, str] = Field(default_factory=dict, sa_type=json(dict[Node, str]))

    @property
    def owner(self) -> Owner:
        return Owner(f"contract/{self.id}", self.id)

    @property
    def current_attempt(self) -> UUID:
        if self.attempt_id is None:
            raise Conflict("这个节点还没有交给机器人")
        return self.attempt_id

    @property
    def contract_type(self) -> ContractType | None:
        return self.contract.contract_type if self.contract else None

    @property
    def contract_no(self) -> str | None:
        return self.draft.values.get("contractNo")

    @property
    def supplier_name(self) -> str | None:
        return self.draft.values.get("supplierName")


class Attempt(Record, table=True):
    """One try by a bot at one node. It changes only under its job's lock, and is never overwritten by the next."""

    __tablename__ = "job_attempts"
    __table_args__ = (
        unique("uq_job_attempts_number", "job_id", "node", "attempt_no", message="这次执行已经发起过了"),
        Index(None, "tenant_id", "state"),
    )
    lifecycle = ATTEMPT
    readers = Job.readers

    state: AttemptState = Field(default=None, sa_type=code(AttemptState))
    job_id: UUID = Field(foreign_key="jobs.id")
    node: Node = Field(sa_type=code(Node))
    attempt_no: int
    # The same in every attempt at this node. The bot types it into a field that can be searched.
    reference: str
    # Only bots of this platform, if one is named, and with these capabilities may take it.
    platform: str | None = None
    needs: list[str] = Field(default_factory=list, sa_type=json(list[str]))
    run_id: str | None = None
    # For the rebate lines: the contract's rows in this batch, from 1.
    rows: list[int] = Field(default_factory=list, sa_type=json(list[int]))

    bot_id: UUID | None = Field(default=None, foreign_key="users.id")
    bot_name: str | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None
    document_no: str | None = None
    key_fields: dict[str, Any] | None = Field(default=None, sa_type=json(dict[str, Any]))
    error: BotError | None = Field(default=None, sa_type=code(BotError))
    message: str | None = None
    screenshot_id: UUID | None = Field(default=None, foreign_key="files.id")


CASES: tuple[type[Case], ...] = (Job,)
