"""Owing each target a delivery. The deliveries' own workflows make the calls."""

from collections.abc import Sequence
from uuid import UUID
from zoneinfo import ZoneInfo

from sqlalchemy import func
from sqlmodel import col

from domain.core.lifecycle import Standing
from domain.core.money import grouped, in_capitals
from domain.core.transaction import Tx
from domain.notifications.deliveries import resend
from domain.notifications.rules import Channel, DeliveryState
from domain.notifications.tables import Delivery
from domain.statements.customers import targets_of
from domain.statements.cycles.batches import BATCH, lock_in
from domain.statements.queries import latest_deliveries, statements_in
from domain.statements.rules.states import CycleState, GenerationState, Sending, TargetKind, decide_sending
from domain.statements.tables import Cycle, Generation, Statement, Strategy, Target

_CHANNELS = {TargetKind.WECOM_MEMBER: Channel.WECOM}


async def queue_batch(tx: Tx, cycle_id: UUID) -> None:
    cycle = await lock_in(tx, cycle_id, CycleState.SENDING)
    owed = col(Generation.state) == GenerationState.SUCCEEDED, col(Statement.sending) == Sending.OWED
    batch = await tx.all(statements_in(tx, cycle.id).where(*owed).limit(BATCH))
    await _queue(tx, cycle, batch)
    if len(batch) < BATCH:
        async with tx.act(Cycle, cycle.id, "finish_sending", await _decisions(tx, cycle)):
            pass


async def _queue(tx: Tx, cycle: Cycle, batch: Sequence[Statement]) -> None:
    """A target that has had this statement, or may have had it, does not get it again."""
    strategy, zone = await tx.get(Strategy, cycle.strategy_id), (await tx.site()).calendar.zone
    targets = await targets_of(tx, [statement.customer_id for statement in batch])
    earlier = await latest_deliveries(tx, [statement.id for statement in batch])
    new = []
    for statement in batch:
        active = [target for target in targets[statement.customer_id] if target.state is Standing.ACTIVE]
        statement.sending = decide_sending(
            statement.closing,
            auto_send=strategy.auto_send,
            send_without_debt=strategy.send_without_debt,
            has_target=bool(active),
        )
        tried = {(delivery.channel, delivery.address): delivery for delivery in earlier[statement.id]}
        for target in active if statement.sending is Sending.QUEUED else ():
            last = tried.get((_CHANNELS[target.kind], target.address))
            if last is None:
                new.append(_delivery(cycle, statement, target, zone))
            elif last.state is DeliveryState.FAILED:
                await resend(tx, last.id)
    await tx.create_all(new)


def _delivery(cycle: Cycle, statement: Statement, target: Target, zone: ZoneInfo) -> Delivery:
    lines = (
        f"{statement.issuer} · {statement.window.in_words(zone)}",
        f"期末应收 {grouped(statement.closing)} 元（{in_capitals(statement.closing)}）",
        f"对账单号 {statement.number}" + ("，明细见随后的文件，请核对。" if statement.file_id else ""),
    )
    return Delivery(
        org_id=statement.org_id,
        reference=f"statement/{statement.id}/{target.id}",
        channel=_CHANNELS[target.kind],
        address=target.address,
        recipient=target.name,
        title=f"【对账单】{statement.customer_name}",
        body="\n".join(lines),
        file_ids=[statement.file_id] if statement.file_id else [],
        about_id=statement.id,
        waiter=cycle.owner,
    )


async def _decisions(tx: Tx, cycle: Cycle) -> str:
    query = statements_in(tx, cycle.id).with_only_columns(col(Statement.sending), func.count())
    counts = await (await tx.session.connection()).execute(query.group_by(col(Statement.sending)))
    return "；".join(
        f"{'已排队' if sending is Sending.QUEUED else sending.label} {statements} 份" for sending, statements in counts
    )
