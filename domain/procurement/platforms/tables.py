from datetime import datetime
from uuid import UUID

from sqlalchemy import ColumnElement, Index, Uuid, and_
from sqlmodel import Field, SQLModel, col

from domain.core.columns import array, code, json, unique
from domain.core.lifecycle import Standing
from domain.core.records import Case, Record
from domain.core.workflows import Owner
from domain.procurement.platforms.rules import (
    KEEPERS,
    PAUSE,
    PLATFORM,
    RUN,
    SWITCH,
    PauseState,
    RunState,
    YingdaoLink,
)
from domain.procurement.rules.nodes import Node, System
from domain.procurement.rules.protocol import Assignment


class Platform(Case, table=True):
    """An RPA product. Its bots claim their own work, unless it has a link by which we start them."""

    __tablename__ = "platforms"
    __table_args__ = (unique("uq_platforms_code", "tenant_id", "code", message="已有这个代码的执行平台"),)
    lifecycle = PLATFORM
    readers = KEEPERS
    unaudited = frozenset({"sealed_secret"})

    state: Standing = Field(default=None, sa_type=code(Standing))
    code: str
    name: str
    capabilities: list[str] = Field(sa_type=json(list[str]))
    trial_passed: bool = False
    yingdao: YingdaoLink | None = Field(default=None, sa_type=json(YingdaoLink))
    sealed_secret: str | None = None
    # Whom we act as when we take and report nodes for it.
    bot_id: UUID | None = Field(default=None, foreign_key="users.id")

    @property
    def owner(self) -> Owner:
        return Owner(f"platform/{self.id}", self.id)

    @classmethod
    def owes_work(cls) -> ColumnElement[bool]:
        return and_(cls.in_state(Standing.ACTIVE), col(cls.yingdao).is_not(None))


class BotContact(SQLModel, table=True):
    """What a bot said of itself when it last asked for work. A plain write: it changes every few seconds."""

    __tablename__ = "bot_contacts"

    bot_id: UUID = Field(primary_key=True, foreign_key="users.id")
    tenant_id: UUID = Field(foreign_key="tenants.id")
    platform: str | None = None
    capabilities: list[str] | None = Field(default=None, sa_type=json(list[str]))
    seen_at: datetime


class Switch(Record, table=True):
    """Ops' choice of a platform for one job, which outranks the routing table."""

    __tablename__ = "platform_switches"
    __table_args__ = (Index(None, "job_id"),)
    lifecycle = SWITCH

    state: Standing = Field(default=None, sa_type=code(Standing))
    job_id: UUID = Field(foreign_key="jobs.id")
    # None is every node that is still to come.
    node: Node | None = Field(default=None, sa_type=code(Node))
    platform: str

    @property
    def owner(self) -> Owner:
        return Owner(f"contract/{self.job_id}", self.job_id)


class AccountPause(Case, table=True):
    """An account whose password was refused. Trying it again would lock it."""

    __tablename__ = "account_pauses"
    __table_args__ = (
        unique(
            "uq_account_pauses",
            "tenant_id",
            "system",
            "account",
            message="这个账号已经暂停了",
            where="state = 'PAUSED'",
        ),
    )
    lifecycle = PAUSE
    readers = KEEPERS

    state: PauseState = Field(default=None, sa_type=code(PauseState))
    system: System = Field(sa_type=code(System))
    account: str
    # The bots that are known to use it.
    bot_ids: list[UUID] = Field(sa_type=array(Uuid))

    @property
    def owner(self) -> Owner:
        return Owner(f"account-pause/{self.id}", self.id)


class Run(Case, table=True):
    """One attempt, as a job that we start on a platform. Its id is the platform's key against a second start."""

    __tablename__ = "platform_runs"
    __table_args__ = (
        unique("uq_platform_runs_attempt", "attempt_id", message="这次执行已经交给平台了", where=None),
        Index(None, "platform_id", "state"),
    )
    lifecycle = RUN
    readers = KEEPERS
    unaudited = frozenset({"assignment"})

    state: RunState = Field(default=None, sa_type=code(RunState))
    platform_id: UUID = Field(foreign_key="platforms.id")
    job_id: UUID = Field(foreign_key="jobs.id")
    attempt_id: UUID = Field(foreign_key="job_attempts.id")
    assignment: Assignment = Field(sa_type=json(Assignment))
    # The calls to start it that may have been acted on. Each is counted before it is made.
    calls: int = 0
    # The platform's own number for it.
    remote_id: str | None = None
    note: str | None = None
    # The latest that the script sent to its evidence link.
    screenshot_id: UUID | None = Field(default=None, foreign_key="files.id")
    # When the platform is next called. A plain write, like a heartbeat.
    due_at: datetime
    # When we stop calling, if the run is still in this state.
    give_up_at: datetime

    @property
    def owner(self) -> Owner:
        return Owner(f"platform-run/{self.id}", self.id)


CASES: tuple[type[Case], ...] = (Platform, AccountPause, Run)
