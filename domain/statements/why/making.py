"""Why no statement was made, and where one that was made has gone."""

from collections.abc import AsyncIterator
from datetime import datetime
from functools import partial

from sqlmodel import col

from domain.core.lifecycle import Standing
from domain.statements import bindings
from domain.statements.rules.periods import Period
from domain.statements.rules.states import GenerationState, StatementState
from domain.statements.strategies import coming_runs
from domain.statements.tables import Cycle, Generation, Statement, Strategy
from domain.statements.why.inquiry import CONSOLE, Finding, Inquiry, opening


async def was_it_made(inquiry: Inquiry) -> AsyncIterator[Finding]:
    tx = inquiry.tx
    theirs = tx.select(Strategy).filter_by(org_id=inquiry.customer.org_id)
    strategies = await tx.all(theirs.order_by(col(Strategy.frequency).desc()))
    if not strategies:
        step = ("新建策略", f"{CONSOLE}/strategies")
        yield Finding(code="NO_STRATEGY", tone="bad", text="这个机构还没有对账策略，不会自动出账。", step=step)
    for strategy in strategies:
        period = Period.containing(strategy.frequency, inquiry.day)
        # A cycle is named after the last of the periods that it covers.
        covering = col(Cycle.first_day) >= period.first_day, col(Cycle.starts_at) < period.window(inquiry.zone).end
        cycles = tx.select(Cycle).filter_by(strategy_id=strategy.id).where(*covering).order_by(col(Cycle.first_day))
        cycle = await tx.first(cycles) if period.first_day >= strategy.starts_on else None
        finding = await (_in_cycle(inquiry, strategy, cycle) if cycle else _without_cycle(inquiry, strategy, period))
        yield finding.model_copy(update={"text": f"{strategy.name}（{period.name}）：{finding.text}"})


async def _in_cycle(inquiry: Inquiry, strategy: Strategy, cycle: Cycle) -> Finding:
    generation = await inquiry.tx.session.get(Generation, (cycle.id, inquiry.customer.id))
    finding = partial(Finding, step=("打开批次", f"{CONSOLE}/cycles/{cycle.id}"))
    opened = f"批次于 {inquiry.when(cycle.created_at)} 出账"
    if generation is None:
        why = await _unbound(inquiry, strategy, cycle.created_at) or "客户已停用"
        text = f"{opened}，当时{why}。可以为这段时间手工生成一张。"
        return Finding(code="LEFT_OUT", tone="waiting", text=text, step=_customers_page(inquiry))
    if generation.state is GenerationState.FAILED:
        return finding(code="FAILED", tone="bad", text=f"{opened}，这位客户生成失败：{generation.failure}。")
    if generation.state is GenerationState.SUCCEEDED:
        return finding(code="MADE", tone="good", text=f"{opened}，已经生成。")
    return finding(code="UNDER_WAY", tone="active", text=f"{opened}，现在{cycle.state.label}，还没有轮到这位客户。")


async def _without_cycle(inquiry: Inquiry, strategy: Strategy, period: Period) -> Finding:
    tx = inquiry.tx
    finding = partial(Finding, step=("打开策略", f"{CONSOLE}/strategies/{strategy.id}"))
    if period.first_day < strategy.starts_on:
        text = f"策略从 {strategy.starts_on} 所在的账期开始，更早的单据计入第一期的期初。"
        return finding(code="BEFORE_START", tone="neutral", text=text)
    if why := await _unbound(inquiry, strategy, tx.now):
        return finding(code="NOT_BOUND", tone="waiting", text=f"{why}，不会为这位客户出账。")
    if inquiry.customer.state is not Standing.ACTIVE:
        return Finding(code="DISABLED", tone="waiting", text="客户已停用，不会出账。", step=_customers_page(inquiry))
    if not strategy.enabled:
        return finding(code="PAUSED", tone="waiting", text="策略已暂停，启用后会补出。")
    run = next(run for run in await coming_runs(tx, strategy) if run.period.first_day >= period.first_day)
    if run.due_at > tx.now:
        return finding(code="NOT_DUE", tone="neutral", text=f"还没有到出账时间 {inquiry.when(run.due_at)}。")
    tick = inquiry.when(strategy.timing(inquiry.zone).next_tick(tx.now))
    text = f"已于 {inquiry.when(run.due_at)} 到期，还没有出账。将在 {tick} 补出，也可以立即出账。"
    return finding(code="OVERDUE", tone="bad", text=text)


async def _unbound(inquiry: Inquiry, strategy: Strategy, moment: datetime) -> str | None:
    """Why the customer was not bound at that moment, if they were not."""
    changes = await bindings.history(inquiry.tx, strategy, inquiry.customer.id)
    last = next((change for change in reversed(changes) if change.at <= moment), None)
    if last is None:
        return "客户没有绑定这条策略" + (f"（{inquiry.when(changes[0].at)} 才绑定）" if changes else "")
    return None if last.bound else f"客户已由{last.actor_name}于 {inquiry.when(last.at)} 解绑"


def _customers_page(inquiry: Inquiry) -> tuple[str, str]:
    return "打开客户", f"{CONSOLE}/customers/{inquiry.customer.id}"


async def where_is_it(inquiry: Inquiry) -> AsyncIterator[Finding]:
    if not inquiry.statements:
        yield Finding(code="NONE", tone="neutral", text="没有任何对账单包含这一天，原因见上一问。")
    for statement in inquiry.statements:
        name = f"{statement.number}（{statement.window.in_words(inquiry.zone)}）"
        finding = partial(Finding, step=opening(statement))
        if statement.replaced_by_id:
            new = await inquiry.tx.get(Statement, statement.replaced_by_id)
            text = f"{name}于 {inquiry.when(new.created_at)} 重新生成为 {new.number}，旧的不再出现在列表里。"
            yield Finding(code="REPLACED", tone="neutral", text=text, step=opening(new, "打开新的一张"))
        elif statement.state is StatementState.DELETED:
            text = f"{name}已于 {inquiry.when(statement.updated_at)} 删除，不再出现在列表里。"
            yield finding(code="DELETED", tone="waiting", text=text)
        elif statement.stale:
            yield finding(code="STALE", tone="bad", text=f"{name}之前的对账单有变动，它需要重新生成。")
        elif statement.state is StatementState.DRAFT:
            yield finding(code="DRAFT", tone="waiting", text=f"{name}还是草稿，核对后才能发送。")
        else:
            file = "文件已生成" if statement.file_id else "文件会在下载或发送时生成"
            yield finding(code="CHECKED", tone="good", text=f"{name}已核对，{file}。")
