"""Sending statements outside a cycle."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple
from uuid import UUID

from sqlmodel import col

from domain.core.actor import Role
from domain.core.errors import Conflict, Invalid, NotFound, RuleBroken
from domain.core.queries import among
from domain.core.transaction import Tx
from domain.notifications.tables import Delivery
from domain.statements.rules.formats import FileFormat
from domain.statements.rules.sends import AWAITED, MOVING, Outcome, SendPurpose
from domain.statements.rules.states import STALE, Sending, StatementState
from domain.statements.sends.orders import Order, place, usual_order
from domain.statements.sends.standing import locked, note, restate
from domain.statements.sends.summaries import Summary
from domain.statements.tables import Cycle, SendRecord, Statement, Strategy, Target
from domain.statements.targets import targets_of

_WHY_NOT_AGAIN = {
    Sending.UNKNOWN: "上次的结果未知。请先问对方，确实没有收到再勾选发送对象重发",
    Sending.FAILED: "上次的发送对象已停用，请勾选其他发送对象",
    Sending.SENT: "已经发送过",
    Sending.SENT_TO_STAFF: "已经发送过",
}


class Sent(NamedTuple):
    records: list[SendRecord]
    # Those that got no record, each with the reason.
    skipped: list[tuple[Statement, str]]


async def send(
    tx: Tx,
    statements: Sequence[Statement],
    *,
    purpose: SendPurpose = SendPurpose.STATEMENT,
    file_format: FileFormat | None = None,
    debtors_only: bool = False,
) -> Sent:
    """Send each checked statement to the targets that have not had it, or a reminder to those that have.

    It only writes rows. Whatever then fails reaches the clerk as a task.
    """
    tx.actor.require(Role.CLERK, Role.SYSTEM)
    found = await locked(tx, [statement.id for statement in statements])
    targets = await targets_of(tx, {summary.statement.customer_id for summary in found})
    orders, skipped = [], []
    for summary in found:
        active = [target for target in targets[summary.statement.customer_id] if target.is_active]
        if refusal := why_unsendable(summary.statement):
            skipped.append((summary.statement, refusal))
        elif debtors_only and summary.statement.closing <= 0:
            skipped.append((summary.statement, Sending.NO_DEBT.label))
        elif purpose is SendPurpose.REMINDER:
            if (earlier := summary.of(SendPurpose.STATEMENT)).reached:
                orders.append(Order(summary, earlier.to_remind(active), purpose))
            else:
                skipped.append((summary.statement, "对账单还没有送达"))
        elif order := usual_order(summary, active, purpose, file_format):
            orders.append(order)
        else:
            skipped.append((summary.statement, _why_not_again(summary.of(purpose))))
    records = await place(tx, orders, left_out=_in_words(skipped))
    await restate(tx, found)
    return Sent(records, skipped)


async def send_cycle(tx: Tx, cycle_id: UUID, file_format: FileFormat | None) -> Sent:
    """Its live statements. Those without a debt go only if the strategy sends such."""
    tx.actor.require(Role.CLERK)
    cycle = await tx.get(Cycle, cycle_id)
    statements = await tx.all(tx.select(Statement).where(col(Statement.cycle_id) == cycle.id, Statement.live()))
    debtors_only = not (await tx.get(Strategy, cycle.strategy_id)).send_without_debt
    return _something(await send(tx, statements, file_format=file_format, debtors_only=debtors_only))


async def send_chosen(tx: Tx, statement_ids: set[UUID], file_format: FileFormat | None) -> Sent:
    tx.actor.require(Role.CLERK)
    statements = await tx.all(tx.select(Statement).where(among(Statement.id, statement_ids)))
    if len(statements) < len(statement_ids):
        raise NotFound("有的对账单不存在，或不在您的数据范围内")
    return _something(await send(tx, statements, file_format=file_format))


def _something(sent: Sent) -> Sent:
    if not sent.records:
        raise RuleBroken(f"没有可以发送的对账单。{_in_words(sent.skipped)}")
    return sent


def _in_words(skipped: Sequence[tuple[Statement, str]]) -> str:
    return "".join(f"{number} 份：{why}。" for why, number in Counter(why for _, why in skipped).most_common())


async def send_one(
    tx: Tx,
    statement_id: UUID,
    target_ids: Collection[UUID] | None = None,
    file_format: FileFormat | None = None,
    resend_of: SendRecord | None = None,
) -> SendRecord:
    """A target that the clerk names gets it even if it may have had it before."""
    tx.actor.require(Role.CLERK)
    (summary,) = await locked(tx, [(await tx.get(Statement, statement_id)).id])
    if refusal := why_unsendable(summary.statement):
        raise Conflict(refusal)
    purpose = resend_of.purpose if resend_of else SendPurpose.STATEMENT
    earlier, customer_id = summary.of(purpose), summary.statement.customer_id
    active = [target for target in (await targets_of(tx, [customer_id]))[customer_id] if target.is_active]
    if target_ids is not None:
        chosen = _chosen(earlier, active, set(target_ids))
    elif order := usual_order(summary, active, purpose):
        chosen = order.targets
    else:
        raise Conflict(_why_not_again(earlier))
    resend_of = resend_of or earlier.last_tried
    (record,) = await place(tx, [Order(summary, chosen, purpose, file_format=file_format, resend_of=resend_of)])
    return record


async def resend(
    tx: Tx, record_id: UUID, target_ids: Collection[UUID] | None = None, file_format: FileFormat | None = None
) -> SendRecord:
    """A new record, so the old one stays as it was."""
    earlier = await tx.get(SendRecord, record_id)
    return await send_one(tx, earlier.statement_id, target_ids, file_format, earlier)


async def vouch(tx: Tx, record_id: UUID, target_id: UUID) -> SendRecord:
    """The clerk has asked, and a message whose outcome was unknown did arrive."""
    (summary,) = await locked(tx, [(await tx.get(SendRecord, record_id)).statement_id])
    send = next(each for each in summary.sends if each.record.id == record_id)
    async with tx.act(SendRecord, record_id, "vouch"):
        leg = next((each for each in send.legs if each.target.id == target_id), None)
        if not leg or leg.result.outcome is not Outcome.UNKNOWN or not leg.result.delivery_id:
            raise Conflict("只有结果未知的消息需要确认")
        async with tx.system.act(Delivery, leg.result.delivery_id, "arrive", "对账员已向对方确认") as delivery:
            delivery.failure = None
        note(send, leg, delivery.state)
    await restate(tx, [summary])
    return send.record


def why_unsendable(statement: Statement) -> str | None:
    if not statement.is_live:
        return f"对账单{statement.state.label}，不能发送"
    if statement.stale:
        return STALE
    return None if statement.state is StatementState.CHECKED else "对账单还是草稿，请先核对"


def _why_not_again(earlier: Summary) -> str:
    return _WHY_NOT_AGAIN.get(earlier.sending, "上一次发送还没有结果")


def _chosen(earlier: Summary, active: Sequence[Target], target_ids: set[UUID]) -> Sequence[Target]:
    chosen = [target for target in active if target.id in target_ids]
    if not chosen or len(chosen) < len(target_ids):
        raise Invalid.field("targetIds", "请在这位客户启用中的发送对象里至少选择一个")
    for target in chosen:
        if (leg := earlier.latest.get(target.id)) and leg.result.outcome in (*MOVING, *AWAITED):
            raise Conflict(f"发给{target.name}的上一条消息还没有结果（{leg.result.outcome.label}）")
    return chosen
