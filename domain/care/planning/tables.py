from datetime import date, datetime
from uuid import UUID

from sqlalchemy import Index
from sqlmodel import Field

from domain.care.patients.rules import WATCHERS
from domain.care.planning.rules.lifecycles import CURRENT, DAY_PLAN, MODE_RULE, DayPlanState, Mode
from domain.care.planning.rules.proposal import Comparison, Proposal, Totals
from domain.core.columns import code, json, unique
from domain.core.lifecycle import Standing
from domain.core.records import Case, Record
from domain.core.workflows import Owner


class DayPlan(Case, table=True):
    """Carers and starts for the orders of one organisation and day that were unassigned when it was made."""

    __tablename__ = "hss_day_plans"
    __table_args__ = (
        unique("uq_hss_day_plans_nightly", "org_id", "day", message="这一天已经自动排过了", where="nightly"),
        unique(
            "uq_hss_day_plans_current",
            "org_id",
            "day",
            message="这一天正在排程，请稍候",
            where=f"state IN {tuple(state.value for state in CURRENT)}",
        ),
        Index(None, "tenant_id", "day"),
    )
    lifecycle = DAY_PLAN
    readers = WATCHERS
    unaudited = frozenset({"proposal", "comparison", "skipped"})

    state: DayPlanState = Field(default=None, sa_type=code(DayPlanState))
    number: str
    day: date
    mode: Mode = Field(sa_type=code(Mode))
    nightly: bool = False
    # Another organisation's plan, which shares its carers and works both out at once.
    leader_id: UUID | None = None
    # To confirm it, to apply it automatically, or to compare it.
    deadline: datetime | None = None
    # Where its travel times came from or, if it failed, why.
    note: str | None = None
    # Road times were wanted, and could not all be had.
    fell_back: bool = False
    proposal: Proposal = Field(default_factory=Proposal, sa_type=json(Proposal))
    totals: Totals | None = Field(default=None, sa_type=json(Totals))
    comparison: Comparison | None = Field(default=None, sa_type=json(Comparison))

    confirmed_by: str | None = None
    # How many of the served entries applying has been through, and why it left some of them alone.
    tried: int = 0
    skipped: dict[UUID, str] = Field(default_factory=dict, sa_type=json(dict[UUID, str]))

    @property
    def owner(self) -> Owner:
        return Owner(f"day-plan/{self.id}", self.id)

    @property
    def assigned(self) -> int:
        return self.tried - len(self.skipped)

    @property
    def path(self) -> str:
        return f"/console/care/day-plans/{self.id}"


class ModeRule(Record, table=True):
    """Holds for its organisation and those below it."""

    __tablename__ = "hss_planning_modes"
    __table_args__ = (unique("uq_hss_planning_modes_org", "org_id", message="排程模式刚被别人修改，请重试"),)
    lifecycle = MODE_RULE

    state: Standing = Field(default=None, sa_type=code(Standing))
    mode: Mode = Field(sa_type=code(Mode))
