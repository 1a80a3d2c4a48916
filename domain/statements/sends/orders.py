"""Writing send records. A batch's workflow then makes the files and queues the messages."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from domain.core.transaction import Tx
from domain.statements.rules.formats import FileFormat
from domain.statements.rules.sends import Outcome, SendPurpose
from domain.statements.rules.states import Sending
from domain.statements.sends.standing import restate
from domain.statements.sends.summaries import Leg, Send, Summary
from domain.statements.tables import SendBatch, SendRecord, SendResult, Strategy, Target


@dataclass(frozen=True)
class Order:
    # As `standing.locked` gave it.
    summary: Summary
    # With none, and no waiver, the record is a failure.
    targets: Sequence[Target] = ()
    purpose: SendPurpose = SendPurpose.STATEMENT
    waiver: Sending | None = None
    file_format: FileFormat | None = None
    resend_of: SendRecord | None = None
    # Why it may have been sent already. It then has no targets, and the clerk decides.
    doubt: str | None = None


def usual_order(
    summary: Summary,
    targets: Sequence[Target],
    purpose: SendPurpose = SendPurpose.STATEMENT,
    file_format: FileFormat | None = None,
) -> Order | None:
    """To the targets that are still owed it. None if it needs no more sending, or may need none."""
    earlier = summary.of(purpose)
    owed = earlier.owed(targets)
    if not owed:
        reached_nobody = all(leg.result.outcome is Outcome.FAILED for leg in earlier.latest.values())
        if any(target.is_active for target in targets) or not reached_nobody:
            return None
    return Order(summary, owed, purpose, None, file_format, earlier.last_tried)


async def place(
    tx: Tx, orders: Sequence[Order], batch: SendBatch | None = None, left_out: str = ""
) -> list[SendRecord]:
    """Unless one is given, each organisation's orders get a new batch, since tasks go to its own clerks."""
    formats = {strategy.id: strategy.file_format for strategy in await tx.all(tx.system.select(Strategy))}
    batches = {batch.org_id: batch} if batch else {}
    by_action: defaultdict[str, list[SendRecord]] = defaultdict(list)
    sends = []
    for order in orders:
        statement = order.summary.statement
        record = SendRecord(
            org_id=statement.org_id,
            statement_id=statement.id,
            ordinal=len(order.summary.sends) + 1,
            purpose=order.purpose,
            asked_by=tx.actor.name,
            resend_of_id=order.resend_of.id if order.resend_of else None,
            verdict=None if order.targets else order.waiver or (Sending.UNKNOWN if order.doubt else Sending.NO_TARGET),
        )
        record.reason = order.doubt or (record.verdict.label if record.verdict else None)
        if order.purpose is SendPurpose.STATEMENT and not order.waiver:
            usual = formats[statement.strategy_id] if statement.strategy_id else FileFormat.AUTO
            # A record that was not needed has no batch, and never chose a format.
            earlier = order.resend_of.file_format if order.resend_of and order.resend_of.batch_id else None
            record.file_format = (order.file_format or earlier or usual).for_window(statement.window)
        if not order.waiver:
            if statement.org_id not in batches:
                batches[statement.org_id] = await _open_batch(tx, statement.org_id, left_out)
            record.batch_id = batches[statement.org_id].id
        by_action["create" if order.targets else "waive" if order.waiver else "refuse"].append(record)
        send = Send(record, [Leg(each, SendResult(record_id=record.id, target_id=each.id)) for each in order.targets])
        order.summary.sends.append(send)
        sends.append(send)
    for action, records in by_action.items():
        await tx.system.create_all(records, action)
    tx.session.add_all(leg.result for send in sends for leg in send.legs)
    await restate(tx, [order.summary for order in orders])
    return [send.record for send in sends]


async def _open_batch(tx: Tx, org_id: UUID, left_out: str) -> SendBatch:
    (number,) = await tx.numbers("FS")
    return await tx.system.create(SendBatch(org_id=org_id, number=number, left_out=left_out))
