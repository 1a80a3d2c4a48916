from uuid import UUID, uuid4

from sqlalchemy import ColumnElement, Index, and_, exists, or_
from sqlalchemy.orm import aliased
from sqlmodel import Field, SQLModel, col, select
from sqlmodel.sql.expression import SelectOfScalar

from domain.core.columns import code, unique
from domain.core.records import Case, Record
from domain.core.workflows import Owner
from domain.notifications.rules import UNDER_WAY, DeliveryState
from domain.notifications.tables import Delivery
from domain.statements.rules.formats import FileFormat
from domain.statements.rules.sends import BATCH, NEEDS_CLERK, SEND, BatchState, Notice, Outcome, SendPurpose, SendState
from domain.statements.rules.states import READERS, Sending, StatementState
from domain.statements.tables.statements import Statement


def batch_owner(batch_id: UUID) -> Owner:
    return Owner(f"statement-send/{batch_id}", batch_id)


class SendBatch(Case, table=True):
    """The sends that were asked for together. They share one workflow, and their failures one task."""

    __tablename__ = "statement_send_batches"
    lifecycle = BATCH
    readers = READERS

    state: BatchState = Field(default=None, sa_type=code(BatchState))
    number: str
    # In words: the statements that were asked for and got no record.
    left_out: str

    @property
    def owner(self) -> Owner:
        return batch_owner(self.id)

    @classmethod
    def owes_work(cls) -> ColumnElement[bool]:
        owed = (SendRecord.ready(), SendRecord.outdated(), SendRecord.troubled().where(SendRecord.untold()))
        batches = (query.with_only_columns(col(SendRecord.batch_id)) for query in owed)
        return or_(super().owes_work(), *(col(cls.id).in_(query) for query in batches))


class SendRecord(Record, table=True):
    """One attempt to send a statement, or the decision not to. It is changed under its statement's lock."""

    __tablename__ = "statement_sends"
    __table_args__ = (
        unique("uq_statement_sends_ordinal", "statement_id", "ordinal", message="这张对账单刚刚有人发送过，请刷新"),
        Index(None, "statement_id"),
        Index(None, "batch_id", "state"),
        Index(None, "tenant_id", "created_at"),
    )
    lifecycle = SEND
    readers = READERS
    unaudited = frozenset({"notice"})

    state: SendState = Field(default=None, sa_type=code(SendState))
    statement_id: UUID = Field(foreign_key="statements.id")
    ordinal: int
    # None when there was nothing to send.
    batch_id: UUID | None = Field(default=None, foreign_key="statement_send_batches.id")
    purpose: SendPurpose = Field(sa_type=code(SendPurpose))
    asked_by: str
    resend_of_id: UUID | None = Field(default=None, foreign_key="statement_sends.id")
    file_format: FileFormat = Field(default=FileFormat.NONE, sa_type=code(FileFormat))
    # Why it went to nobody, in words and, if it was so from the start, as the statement's standing.
    reason: str | None = None
    verdict: Sending | None = Field(default=None, sa_type=code(Sending))
    notice: Notice | None = Field(default=None, sa_type=code(Notice))

    @property
    def owner(self) -> Owner | None:
        return batch_owner(self.batch_id) if self.batch_id else None

    @classmethod
    def ready(cls) -> SelectOfScalar["SendRecord"]:
        """Those whose messages can be queued now."""
        checked = Statement.in_state(StatementState.CHECKED)
        return select(cls).join(Statement).where(cls.in_state(SendState.WAITING), checked)

    @classmethod
    def outdated(cls) -> SelectOfScalar["SendRecord"]:
        """Those with a delivery whose outcome they do not show yet."""
        moved = col(Delivery.state) != SendResult.seen, col(Delivery.state).not_in(UNDER_WAY)
        unsettled = col(cls.state).in_((SendState.SENDING, SendState.FAILED))
        return select(cls).join(SendResult).join(Delivery).where(unsettled, *moved)

    @classmethod
    def troubled(cls) -> SelectOfScalar["SendRecord"]:
        """The last record of each live statement whose sending, or whose reminder, needs the clerk."""
        later = aliased(SendRecord)
        overtaken = exists().where(
            col(later.statement_id) == cls.statement_id,
            col(later.purpose) == cls.purpose,
            col(later.ordinal) > cls.ordinal,
        )
        needs_clerk = or_(
            and_(col(cls.purpose) == SendPurpose.STATEMENT, col(Statement.sending).in_(NEEDS_CLERK)),
            and_(col(cls.purpose) == SendPurpose.REMINDER, cls.in_state(SendState.FAILED)),
        )
        return select(cls).join(Statement).where(Statement.live(), needs_clerk, ~overtaken)

    @classmethod
    def untold(cls) -> ColumnElement[bool]:
        return col(cls.notice).is_(None)


class SendResult(SQLModel, table=True):
    """One target's part in a send record."""

    __tablename__ = "statement_send_results"

    id: UUID = Field(default_factory=uuid4, primary_key=True)
    record_id: UUID = Field(foreign_key="statement_sends.id", index=True)
    target_id: UUID = Field(foreign_key="statement_targets.id", index=True)
    outcome: Outcome = Field(default=Outcome.WAITING, sa_type=code(Outcome))
    failure: str | None = None
    delivery_id: UUID | None = Field(default=None, foreign_key="deliveries.id")
    # The delivery's state when the outcome was taken from it.
    seen: DeliveryState | None = Field(default=None, sa_type=code(DeliveryState))
