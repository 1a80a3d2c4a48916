"""Regenerating and deleting statements, and what that does to the later ones in their series."""

from collections.abc import Sequence
from uuid import UUID

from sqlmodel import col
from sqlmodel.sql.expression import SelectOfScalar

from domain.core.errors import Conflict, RuleBroken
from domain.core.transaction import Tx
from domain.statements.bindings import bound_to
from domain.statements.drawing import Drawing, counted_in, draw_after, last_statements
from domain.statements.ledger import accounts
from domain.statements.rules.selection import Selection
from domain.statements.rules.states import CLERKS, CYCLE, GenerationState
from domain.statements.sends import changes
from domain.statements.snapshots import freeze
from domain.statements.tables import Binding, Cycle, Generation, Statement, Strategy


async def regenerate(tx: Tx, statement_id: UUID) -> Statement:
    """A draft for the same window, from the ledger and the strategy's selection as they are now."""
    strategy = await _lock_series(tx, statement_id)
    was_live = (await tx.lock(Statement, statement_id)).is_live
    async with tx.act(Statement, statement_id, "regenerate") as old:
        drawing = await _draw_again(tx, strategy, old)
        note = f"替换 {old.number}"
        (new,) = await freeze(tx, [drawing], "draft", strategy_id=old.strategy_id, cycle_id=old.cycle_id, note=note)
        old.replaced_by_id, old.stale = new.id, False
    await changes.follow(tx, [old])
    if strategy:
        generation = await tx.session.get_one(Generation, (old.cycle_id, old.customer_id))
        # It is the clerk who sends a regenerated statement.
        generation.statement_id, generation.dispatched = new.id, True
        # It was the old statement's file that failed. The new one's is made when it is wanted.
        if generation.state is GenerationState.FAILED:
            generation.state, generation.failure = GenerationState.SUCCEEDED, None
        if not (was_live and await _count_alike(tx, old, new)):
            await _mark_later_stale(tx, new, f"之前的 {old.number} 已重新生成")
    return new


async def regenerate_stale(tx: Tx, statement_id: UUID) -> list[Statement]:
    """Every stale statement in this one's series, oldest first, or none of them."""
    tx.actor.require(*CLERKS)
    await _lock_series(tx, statement_id)
    stale = await stale_in(tx, await tx.get(Statement, statement_id))
    if not stale:
        raise Conflict("没有需要重新生成的对账单")
    return [await regenerate(tx, statement.id) for statement in stale]


async def delete(tx: Tx, statement_id: UUID, reason: str) -> Statement:
    """The next statement in the series takes over its window: when it is made or, if it exists, regenerated."""
    strategy = await _lock_series(tx, statement_id)
    async with tx.act(Statement, statement_id, "delete", reason) as statement:
        statement.stale = False
    await changes.follow(tx, [statement])
    if strategy:
        await _mark_later_stale(tx, statement, f"之前的 {statement.number} 已删除")
    return statement


async def stale_in(tx: Tx, statement: Statement) -> Sequence[Statement]:
    """Those of its series that wait to be regenerated, oldest first."""
    return [] if statement.manual else await tx.all(_series_of(tx, statement).where(col(Statement.stale)))


async def around(tx: Tx, statement: Statement) -> tuple[Statement | None, Statement | None]:
    """The live ones just before and after it in its series."""
    if statement.manual:
        return None, None
    series, end = _series_of(tx, statement), col(Statement.ends_at)
    before = series.where(end < statement.ends_at).order_by(None).order_by(end.desc())
    return await tx.first(before), await tx.first(series.where(end > statement.ends_at))


def _series_of(tx: Tx, statement: Statement) -> SelectOfScalar[Statement]:
    """The live statements of a scheduled one's series, oldest first."""
    same = col(Statement.strategy_id) == statement.strategy_id, col(Statement.customer_id) == statement.customer_id
    return tx.select(Statement).where(*same, Statement.live()).order_by(col(Statement.ends_at))


async def _lock_series(tx: Tx, statement_id: UUID) -> Strategy | None:
    """A series changes only under its strategy's lock, which a cycle also takes to freeze."""
    statement = await tx.get(Statement, statement_id)
    if not (statement.strategy_id and statement.cycle_id):
        return None
    strategy, cycle = await tx.lock(Strategy, statement.strategy_id), await tx.lock(Cycle, statement.cycle_id)
    if cycle.state not in CYCLE.final:
        # It may be waiting for the clerk because of this statement.
        tx.wake(cycle.owner, "statement_withdrawn")
    return strategy


async def _draw_again(tx: Tx, strategy: Strategy | None, old: Statement) -> Drawing:
    theirs, previous = [old.customer_id], {}
    if strategy:
        if not await tx.first(bound_to(strategy.id).where(col(Binding.customer_id) == old.customer_id)):
            raise RuleBroken(f"客户已不在策略“{strategy.name}”中，请先重新绑定")
        over_its_end = col(Statement.starts_at) < old.ends_at, col(Statement.ends_at) >= old.ends_at
        if other := await tx.first(_series_of(tx, old).where(*over_its_end)):
            raise RuleBroken(f"这段往来已并入对账单 {other.number}，不再单独生成")
        previous = await last_statements(tx, strategy, theirs, before=old.ends_at)
    selection = strategy.selection if strategy else Selection()
    (outcome,) = (await draw_after(tx, selection, old.window, theirs, previous)).values()
    if isinstance(outcome, str):
        raise RuleBroken(outcome)
    return outcome


async def _count_alike(tx: Tx, old: Statement, new: Statement) -> bool:
    """If so, what followed from the old statement follows from the new one too."""
    account = (await accounts(tx, [old.customer_id]))[old.customer_id]
    return counted_in(old, account).changes == counted_in(new, account).changes


async def _mark_later_stale(tx: Tx, statement: Statement, why: str) -> None:
    later = _series_of(tx, statement).where(col(Statement.ends_at) > statement.ends_at, ~col(Statement.stale))
    found = await tx.all(later)
    for each in found:
        async with tx.system.act(Statement, each.id, "mark_stale", why) as marked:
            marked.stale = True
    await changes.follow(tx, found)
