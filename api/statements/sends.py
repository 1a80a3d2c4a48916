from datetime import datetime
from typing import Annotated, Self
from uuid import UUID

from fastapi import APIRouter, Depends, Query
from pydantic import Field, model_validator

from api.dependencies import BLANK_IS_NONE, Paged, Read, Words, Write
from api.envelope import Envelope, Listing, Receipt, listing
from api.tasks.kind import Kind
from domain.core.transaction import Tx
from domain.core.values import Input, Shape
from domain.statements import sending
from domain.statements.rules.formats import FileFormat
from domain.statements.rules.sends import Outcome, SendPurpose, SendState
from domain.statements.rules.targets import TargetKind
from domain.statements.sends.batches import UNSENT_TASK, apply_answer
from domain.statements.sends.lists import Filters, Row, page_of_sends
from domain.statements.sends.summaries import Leg
from domain.statements.tables import SendBatch

router = APIRouter(prefix="/api/statements", tags=["statements"])

TASK_KINDS = {UNSENT_TASK: Kind(SendBatch, apply_answer, "/console/statements/sends/{}")}
MOST_AT_ONCE = 2000


class Sendings(Input):
    statement_ids: list[UUID] | None = Field(default=None, max_length=MOST_AT_ONCE)
    cycle_id: UUID | None = Field(default=None, description="Instead of `statementIds`: the cycle's live statements.")
    file_format: FileFormat | None = Field(default=None, description="By default, the strategy's.")

    @model_validator(mode="after")
    def _names_statements_once(self) -> Self:
        if bool(self.statement_ids) == bool(self.cycle_id):
            raise ValueError("请选择要发送的对账单，或者一个对账批次")
        return self


class OneSend(Input):
    target_ids: list[UUID] | None = Field(
        default=None, max_length=100, description="By default, the targets that failed or have not been tried."
    )
    file_format: FileFormat | None = Field(default=None, description="By default, as before, or the strategy's.")


class Skipped(Shape):
    statement_id: UUID
    number: str
    reason: str


class Queued(Shape):
    records: list[Receipt]
    skipped: list[Skipped]
    # Each organisation has its own batch. This is the first record's.
    batch_id: UUID


class TargetResult(Shape):
    target_id: UUID
    kind: TargetKind
    name: str
    address: str
    outcome: Outcome
    failure: str | None
    delivery_id: UUID | None

    @classmethod
    def of(cls, leg: Leg) -> "TargetResult":
        return cls.model_validate(leg.target.model_dump() | leg.result.model_dump())


class SendView(Receipt):
    send_status: int = Field(description="1 waiting, 2 sending, 3 succeeded, 4 failed, 5 not needed.")
    statement_id: UUID
    customer_code: str
    ordinal: int
    purpose: SendPurpose
    batch_id: UUID | None
    resend_of_id: UUID | None
    file_format: FileFormat
    reason: str | None
    asked_by: str
    created_at: datetime
    results: list[TargetResult]

    @classmethod
    def of(cls, row: Row) -> "SendView":
        record, legs = row.send
        derived = {"status": record.status, "send_status": record.state.code, "results": map(TargetResult.of, legs)}
        return cls.model_validate(record.model_dump() | derived | {"customer_code": row.statement.customer_code})


async def _filters(
    words: Words = "",
    status: Annotated[SendState | None, BLANK_IS_NONE] = None,
    statement_id: Annotated[UUID | None, Query(alias="statementId")] = None,
    batch: Annotated[UUID | None, Query(alias="batchId")] = None,
    troubled: Annotated[bool, Query(description="Only those that still need the clerk.")] = False,
) -> Filters:
    return Filters(words, status, statement_id, batch, troubled)


Filtered = Annotated[Filters, Depends(_filters)]


@router.get("/sends")
async def list_sends(tx: Read, paging: Paged, wanted: Filtered) -> Envelope[Listing[SendView]]:
    return listing(await page_of_sends(tx, paging, wanted), SendView.of)


@router.post("/sends")
async def send_statements(body: Sendings, write: Write) -> Envelope[Queued]:
    """Each checked statement goes to the targets that have not had it. Refused if that leaves nothing to send."""
    return await write(Queued, _send_all, body)


@router.post("/sends/{record_id}/resend")
async def resend(record_id: UUID, write: Write, body: OneSend | None = None) -> Envelope[Receipt]:
    """Makes a new record. A target whose outcome is unknown gets it again only if `targetIds` names it."""
    body = body or OneSend()
    return await write(Receipt, sending.resend, record_id, body.target_ids, body.file_format)


@router.post("/sends/{record_id}/targets/{target_id}/received")
async def vouch_for_arrival(record_id: UUID, target_id: UUID, write: Write) -> Envelope[Receipt]:
    """Settles an unknown outcome, once the recipient has said that the message came."""
    return await write(Receipt, sending.vouch, record_id, target_id)


@router.post("/{statement_id}/send")
async def send_statement(statement_id: UUID, write: Write, body: OneSend | None = None) -> Envelope[Receipt]:
    """Answers with the send record. A draft is refused."""
    body = body or OneSend()
    return await write(Receipt, sending.send_one, statement_id, body.target_ids, body.file_format)


async def _send_all(tx: Tx, body: Sendings) -> Queued:
    if body.cycle_id:
        records, skipped = await sending.send_cycle(tx, body.cycle_id, body.file_format)
    else:
        records, skipped = await sending.send_chosen(tx, set(body.statement_ids or ()), body.file_format)
    assert records[0].batch_id
    return Queued(
        records=[Receipt.model_validate(record) for record in records],
        skipped=[Skipped(statement_id=each.id, number=each.number, reason=why) for each, why in skipped],
        batch_id=records[0].batch_id,
    )
