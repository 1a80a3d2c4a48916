"""The steps of a batch: queue its messages, note their outcomes, and give what failed to the clerk."""

from collections.abc import Mapping, Sequence
from uuid import UUID

from sqlmodel import col, select
from sqlmodel.sql.expression import SelectOfScalar

from domain.core.actor import Role
from domain.core.errors import Conflict
from domain.core.queries import among
from domain.core.transaction import Tx
from domain.core.workflows import Progress
from domain.statements.links import paths_for, replies_to
from domain.statements.rules.replies import ReplyState
from domain.statements.rules.sends import (
    TARGET_WITHDRAWN,
    BatchState,
    BatchStep,
    Notice,
    Outcome,
    SendPurpose,
    SendState,
)
from domain.statements.rules.states import CYCLE, STALE, StatementState
from domain.statements.sends.messages import message
from domain.statements.sends.orders import place, usual_order
from domain.statements.sends.standing import end, locked, note, restate
from domain.statements.sends.summaries import summaries
from domain.statements.tables import Cycle, SendBatch, SendRecord, SendResult, Statement
from domain.statements.targets import targets_of
from domain.tasks.chasing import Request, open_task, withdraw_tasks
from domain.tasks.rules import Choice, Fact, Form
from domain.tasks.tables import Task

UNSENT_TASK = "statements.unsent"
# Their files may have to be made first.
_QUEUED_AT_ONCE = 25
_NOTED_AT_ONCE = 100
_MOST_LISTED = 20
_MAY_HAVE_GONE = "系统从备份恢复过，这一份可能已经发过。确认客户没有收到再重试"
_CHOICES = [
    Choice(action="retry", label="已排除原因，重试", outcome="只重发失败的；已发出和结果未知的不会再发。"),
    Choice(action="close", label="不再重试", outcome="失败记录会保留，以后仍可在对账单上重发。", needs_note=True),
]


async def progress(tx: Tx, batch_id: UUID) -> Progress:
    batch = await tx.get(SendBatch, batch_id)
    step = await _next_step(tx, batch)
    finished = batch.state is BatchState.COMPLETED and step is None
    return Progress(line="statements", number=batch.number, state=batch.state, step=step, finished=finished)


async def next_ready(tx: Tx, batch_id: UUID) -> Sequence[SendRecord]:
    ready = _in(await tx.get(SendBatch, batch_id), SendRecord.ready())
    return await tx.all(ready.order_by(col(Statement.customer_code)).limit(_QUEUED_AT_ONCE))


async def queue(tx: Tx, batch_id: UUID, files: Mapping[UUID, UUID | str | None]) -> None:
    """`files` has, for each record, the id of its file, none if it wants none, or the reason why it has none."""
    found = await locked(tx, await tx.all(select(SendRecord.statement_id).where(among(SendRecord.id, files))))
    going, restore = [], await tx.restore()
    for summary in found:
        checked = summary.statement.state is StatementState.CHECKED
        for send in summary.sends:
            if checked and send.record.id in files and send.record.state is SendState.WAITING:
                file = files[send.record.id]
                for leg in send.legs:
                    if summary.statement.stale:
                        end(send, leg, Outcome.FAILED, STALE)
                    elif isinstance(file, str):
                        end(send, leg, Outcome.FAILED, file)
                    elif not leg.target.is_active:
                        end(send, leg, Outcome.FAILED, TARGET_WITHDRAWN)
                    elif restore and send.record.created_at < restore.restored_at:
                        end(send, leg, Outcome.FAILED, _MAY_HAVE_GONE)
                    else:
                        going.append((summary.statement, send, leg, file))
    paths = await paths_for(tx, [statement for statement, *_ in going])
    answered = {id for id, reply in (await replies_to(tx, paths)).items() if reply.state is ReplyState.ANSWERED}
    zone = (await tx.site()).calendar.zone
    deliveries = [
        message(
            statement, send.record, leg.target, paths[statement.id], file_id, zone, answered=statement.id in answered
        )
        for statement, send, leg, file_id in going
    ]
    await tx.create_all(deliveries)
    for (_, send, leg, _), delivery in zip(going, deliveries, strict=True):
        leg.result.delivery_id = delivery.id
        note(send, leg, delivery.state)
    await restate(tx, found, batch_id)


async def note_outcomes(tx: Tx, batch_id: UUID) -> None:
    outdated = await tx.all(_in(await tx.get(SendBatch, batch_id), SendRecord.outdated()).limit(_NOTED_AT_ONCE))
    await restate(tx, await locked(tx, {record.statement_id for record in outdated}), batch_id)


async def settle(tx: Tx, batch_id: UUID) -> None:
    """End the batch, or put its failures into one task. A cycle that is still open lists its own."""
    batch = await tx.lock(SendBatch, batch_id)
    if await _next_step(tx, batch) is not BatchStep.SETTLE:
        raise Conflict("发送批次已有新的进展")
    troubled = await tx.all(_in(batch, SendRecord.troubled()))
    query = tx.select(Statement).where(among(Statement.id, [record.statement_id for record in troubled]))
    statements = {statement.id: statement for statement in await tx.all(query)}
    open_cycles = await _hold_open_cycles(tx, {each.cycle_id for each in statements.values() if each.cycle_id})
    untold = [record for record in troubled if record.notice is None]
    for record in untold:
        in_cycle = record.purpose is SendPurpose.STATEMENT and statements[record.statement_id].cycle_id in open_cycles
        record.notice = Notice.HANDED_OVER if in_cycle else Notice.ASKED
    asked = [record for record in troubled if record.notice is Notice.ASKED]
    if any(record.notice is Notice.ASKED for record in untold) or (asked and batch.state is BatchState.SENDING):
        async with tx.act(SendBatch, batch.id, "ask_clerk"):
            await withdraw_tasks(tx, batch, "又有消息没有发出，已并入新的待办")
            await open_task(tx, batch, await _request(tx, asked, statements))
    elif not asked and batch.state is not BatchState.COMPLETED:
        async with tx.act(SendBatch, batch.id, "complete"):
            await withdraw_tasks(tx, batch, "没有发出的对账单都已另行处理")


async def apply_answer(tx: Tx, task: Task, reason: str | None) -> None:
    assert task.action
    async with tx.act(SendBatch, task.case_id, task.action, reason) as batch:
        asked = await tx.all(_asked_in(batch))
        found = {each.statement.id: each for each in await locked(tx, [record.statement_id for record in asked])}
        if task.action == "retry":
            targets = await targets_of(tx, {summary.statement.customer_id for summary in found.values()})
            again = ((found[record.statement_id], record.purpose) for record in asked)
            orders = (usual_order(each, targets[each.statement.customer_id], purpose) for each, purpose in again)
            await place(tx, [order for order in orders if order], batch)
        else:
            for record in asked:
                record.notice = Notice.HANDED_OVER
        await restate(tx, list(found.values()))


async def _next_step(tx: Tx, batch: SendBatch) -> BatchStep | None:
    if await tx.first(_in(batch, SendRecord.ready())):
        return BatchStep.QUEUE
    if await tx.first(_in(batch, SendRecord.outdated())):
        return BatchStep.NOTE
    if await tx.first(_in(batch, select(SendRecord).join(SendResult).filter_by(outcome=Outcome.SENDING))):
        return None
    untold = await tx.first(_in(batch, SendRecord.troubled()).where(SendRecord.untold()))
    if batch.state is BatchState.SENDING or untold:
        return BatchStep.SETTLE
    mended = batch.state is BatchState.WITH_CLERK and not await tx.first(_asked_in(batch))
    return BatchStep.SETTLE if mended else None


def _in(batch: SendBatch, records: SelectOfScalar[SendRecord]) -> SelectOfScalar[SendRecord]:
    return records.where(col(SendRecord.batch_id) == batch.id)


def _asked_in(batch: SendBatch) -> SelectOfScalar[SendRecord]:
    return _in(batch, SendRecord.troubled()).where(col(SendRecord.notice) == Notice.ASKED)


async def _hold_open_cycles(tx: Tx, cycle_ids: set[UUID]) -> set[UUID]:
    """Locked, so that none can end between our look and its own."""
    query = tx.select(Cycle).where(among(Cycle.id, cycle_ids), col(Cycle.state).not_in(CYCLE.final))
    return {cycle.id for cycle in await tx.all(query.order_by(col(Cycle.id)).with_for_update(key_share=True))}


async def _request(tx: Tx, records: Sequence[SendRecord], statements: Mapping[UUID, Statement]) -> Request:
    listed = sorted((statements[record.statement_id] for record in records), key=lambda each: each.customer_code)
    purpose = records[0].purpose
    found = await summaries(tx, listed[:_MOST_LISTED], purpose)
    facts = [Fact(label=each.statement.customer_name, value=each.failure or "") for each in found.values()]
    if len(listed) > _MOST_LISTED:
        facts.append(Fact(label=f"其余 {len(listed) - _MOST_LISTED} 份", value="见发送批次页面"))
    return Request(
        kind=UNSENT_TASK,
        role=Role.CLERK,
        title=f"{len(listed)} 份{purpose.label}没有发出",
        reason="请排除原因后重试。结果未知的请先问对方，再到对账单上选择“对方已收到”或重发。",
        form=Form(facts=facts, choices=_CHOICES),
    )
