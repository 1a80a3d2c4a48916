"""Keeping results, records and each statement's sent status in step with the deliveries."""

from collections.abc import Collection, Iterable, Sequence
from uuid import UUID

from sqlmodel import col, select

from domain.core.queries import among
from domain.core.transaction import Tx
from domain.notifications.deliveries import give_up
from domain.notifications.rules import DeliveryState
from domain.notifications.tables import Delivery
from domain.statements.rules.sends import (
    NEEDS_CLERK,
    TROUBLED,
    Notice,
    Outcome,
    SendPurpose,
    SendState,
    outcome_of,
    record_state,
)
from domain.statements.rules.states import CYCLE, Sending
from domain.statements.sends.summaries import Leg, Send, Summary, summaries
from domain.statements.tables import Cycle, SendRecord, Statement

_ACTIONS = {SendState.SENDING: "begin", SendState.SUCCEEDED: "succeed", SendState.FAILED: "fail"}


async def locked(tx: Tx, statement_ids: Collection[UUID]) -> list[Summary]:
    """Hold these statements until the commit, and give all their sends as the deliveries now stand."""
    query = tx.select(Statement).where(among(Statement.id, statement_ids)).order_by(col(Statement.id))
    statements = await tx.all(query.with_for_update(key_share=True).execution_options(populate_existing=True))
    found = list((await summaries(tx, statements, purpose=None)).values())
    sends = [send for summary in found for send in summary.sends if send.record.state is not SendState.SUCCEEDED]
    legs = {leg.result.delivery_id: (send, leg) for send in sends for leg in send.legs if leg.result.delivery_id}
    now = select(Delivery.id, Delivery.state, Delivery.failure).where(among(Delivery.id, legs))
    for delivery_id, state, failure in await tx.session.exec(now) if legs else ():
        note(*legs[delivery_id], DeliveryState(state), failure)
    return found


def note(send: Send, leg: Leg, state: DeliveryState, failure: str | None = None) -> None:
    if state is not leg.result.seen:
        leg.result.seen = state
        end(send, leg, outcome_of(state, leg.target.kind), failure)


def end(send: Send, leg: Leg, outcome: Outcome, failure: str | None) -> None:
    leg.result.outcome, leg.result.failure = outcome, failure if outcome in TROUBLED else None
    if outcome in TROUBLED:
        send.record.notice = None


async def restate(tx: Tx, found: Sequence[Summary], caller: UUID | None = None) -> None:
    """Write down what `locked` gave, with the changes made since, and wake whoever must act on it.

    `caller` is the batch whose workflow is doing this, and so is awake.
    """
    cycle_ids = set()
    for summary in found:
        for send in summary.tried:
            await _move(tx, send)
        statement, sending = summary.statement, summary.of(SendPurpose.STATEMENT).sending
        if sending is not statement.sending and statement.cycle_id:
            cycle_ids.add(statement.cycle_id)
        statement.sending = sending
        for record, _ in summary.sends:
            if record.owner and record.batch_id != caller and _concerns_its_batch(record, sending):
                tx.wake(record.owner, "sends_changed")
    unfinished = tx.system.select(Cycle).where(among(Cycle.id, cycle_ids), col(Cycle.state).not_in(CYCLE.final))
    for cycle in await tx.all(unfinished) if cycle_ids else ():
        tx.wake(cycle.owner, "sends_changed")
    await tx.session.flush()


async def call_back(tx: Tx, legs: Iterable[tuple[Send, Leg]], reason: str) -> None:
    """Stop the messages of which nothing has left yet, such as those queued behind a robot's rate limit."""
    for send, leg in legs:
        if leg.result.outcome is Outcome.SENDING and leg.result.delivery_id:
            delivery = await tx.system.lock(Delivery, leg.result.delivery_id)
            if delivery.state is DeliveryState.PENDING and not delivery.parts_sent:
                await give_up(tx.system, delivery.id, reason)
                note(send, leg, delivery.state, reason)


async def _move(tx: Tx, send: Send) -> None:
    state = record_state([leg.result.outcome for leg in send.legs]) if send.legs else send.record.state
    if state is not send.record.state:
        async with tx.system.act(SendRecord, send.record.id, _ACTIONS[state]):
            pass


def _concerns_its_batch(record: SendRecord, sending: Sending) -> bool:
    may_need_telling = record.notice is None and (sending in NEEDS_CLERK or record.state is SendState.FAILED)
    return may_need_telling or record.notice is Notice.ASKED or record.state is SendState.WAITING
