from datetime import datetime
from uuid import UUID

from sqlalchemy import Uuid
from sqlmodel import Field

from domain.care.exceptions.rules import EXCEPTION, STEP, ExceptionState, Trouble
from domain.care.patients.rules import WATCHERS
from domain.care.visits.tables import visit_workflow
from domain.core.columns import array, code, unique
from domain.core.lifecycle import Standing
from domain.core.records import Record
from domain.core.workflows import Owner


class VisitException(Record, table=True):
    """An order has one open at a time: further reports are added to it."""

    __tablename__ = "hss_exceptions"
    __table_args__ = (
        unique(
            "uq_hss_exceptions_open",
            "order_id",
            message="这张工单已有待处理的异常",
            where="state IN ('REPORTED', 'HANDLING')",
        ),
    )
    lifecycle = EXCEPTION
    readers = WATCHERS
    unaudited = frozenset({"description", "resolution"})

    state: ExceptionState = Field(default=None, sa_type=code(ExceptionState))
    order_id: UUID = Field(foreign_key="hss_work_orders.id", index=True)
    exception_type: Trouble = Field(sa_type=code(Trouble))
    emergency: bool
    description: str
    evidence_file_ids: list[UUID] = Field(sa_type=array(Uuid))
    reported_by: str
    reported_at: datetime
    handled_by: str | None = None
    resolution: str | None = None

    @property
    def owner(self) -> Owner:
        return visit_workflow(self.order_id)


class ExceptionStep(Record, table=True):
    """What was reported or done. It may speak of the client's health, so it is kept out of the audit trail."""

    __tablename__ = "hss_exception_actions"
    lifecycle = STEP
    unaudited = frozenset({"note"})

    state: Standing = Field(default=None, sa_type=code(Standing))
    exception_id: UUID = Field(foreign_key="hss_exceptions.id", index=True)
    label: str
    note: str
    actor_name: str
    at: datetime
