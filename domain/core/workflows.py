"""What the domain and the workflows tell each other. These values enter Temporal's history: ids and states only."""

from dataclasses import dataclass
from datetime import date, datetime
from uuid import UUID

from pydantic import BaseModel, ConfigDict

from domain.core.actor import Role

# A workflow's id begins with its key here.
WORKFLOW_TYPES = {
    "account-pause": "AccountPause",
    "arrival": "Arrival",
    "capacity-alert": "CapacityAlert",
    "card": "CardUpdate",
    "care-address": "CareAddress",
    "care-case": "CareCase",
    "care-visit": "CareVisit",
    "contract": "ProcurementContract",
    "correction": "Correction",
    "day-plan": "DayPlan",
    "delivery": "Delivery",
    "insurance-claim": "InsuranceClaim",
    "family-notice": "FamilyNotice",
    "payee": "Payee",
    "payment": "Payment",
    "payout": "Payout",
    "payslip": "Payslip",
    "platform": "PlatformDispatch",
    "platform-run": "PlatformRun",
    "reconciliation": "Reconciliation",
    "refund": "Refund",
    "repair-finding": "RepairFinding",
    "repair-order": "RepairOrder",
    "rerun": "Rerun",
    "schedule-sync": "ScheduleSync",
    "settlement": "Settlement",
    "statement-cycle": "StatementCycle",
    "statement-payment": "StatementPayment",
    "statement-reply": "StatementReply",
    "statement-round": "StatementRound",
    "statement-send": "StatementSend",
    "supervision": "Supervision",
}


@dataclass(frozen=True)
class Owner:
    """The workflow that carries a record on."""

    workflow_id: str
    record_id: UUID

    @property
    def workflow_type(self) -> str:
        return WORKFLOW_TYPES[self.workflow_id.partition("/")[0]]


class Ref(BaseModel):
    """The input of every workflow and activity."""

    model_config = ConfigDict(frozen=True)

    tenant_id: UUID
    record_id: UUID
    # The request that last woke the workflow. It is for logs and the audit trail; no decision reads it.
    request_id: str | None = None
    # The business day, when a scheduled job is run again by hand.
    day: date | None = None


class Progress(BaseModel):
    """Where a record stands, as its workflow reads it before every decision."""

    line: str
    number: str
    state: str
    finished: bool
    step: str | None = None
    owner_role: Role | None = None
    deadline: datetime | None = None
    # When one of the record's open tasks is next to be chased.
    tasks_due: datetime | None = None
    # The record itself is finished, and nothing but those tasks keeps it open.
    only_tasks: bool = False
    # Its next step may write outside, and a restore has not been released yet.
    held: bool = False


class Timetable(BaseModel):
    """A Temporal Schedule that should exist, as PostgreSQL describes it."""

    name: str
    workflow_type: str
    record_id: UUID
    # Daily, in the site's time zone. The workflow itself works out what is due.
    hour: int
    minute: int
    paused: bool = False
    # Tells it from the same job's other timetables.
    title: str = ""

    @property
    def schedule_id(self) -> str:
        return f"{self.name}/{self.record_id}"


def schedules_of(tenant_id: UUID) -> Owner:
    return Owner(f"schedule-sync/{tenant_id}", tenant_id)
