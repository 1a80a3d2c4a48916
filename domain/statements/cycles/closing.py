"""Where a cycle stands, and how it ends: by itself, or through the clerk."""

from collections.abc import Collection
from uuid import UUID

from sqlalchemy import ColumnElement
from sqlmodel import col

from domain.core.actor import Role
from domain.core.errors import Conflict
from domain.core.queries import Page, Paging
from domain.core.transaction import Tx
from domain.core.workflows import Progress
from domain.statements.cycles.freezing import is_behind_another
from domain.statements.cycles.results import (
    FAILED,
    ON_ITS_WAY,
    UNMADE,
    UNREPORTED,
    Result,
    page_of_results,
    parts_of,
)
from domain.statements.rules.states import CYCLE, HELD, CycleState, GenerationState
from domain.statements.tables import Cycle, Generation
from domain.tasks.chasing import Request, open_task, withdraw_tasks
from domain.tasks.rules import Choice, Fact, Form
from domain.tasks.tables import Task

FAILURES_TASK = "statements.failures"
_MOST_LISTED = 20
_CHOICES = [
    Choice(action="retry", label="已排除原因，重试", outcome="将只为这些客户重试，已发出的不会再发。"),
    Choice(action="close", label="不再重试", outcome="失败记录会保留，以后仍可在对账批次页面重试。", needs_note=True),
]


async def progress(tx: Tx, cycle_id: UUID) -> Progress:
    cycle = await tx.get(Cycle, cycle_id)
    return Progress(
        line="statements",
        number=cycle.number,
        state=cycle.state,
        step=HELD if await _is_held(tx, cycle) else None,
        finished=cycle.state in CYCLE.final,
    )


async def settle(tx: Tx, cycle_id: UUID) -> None:
    """Complete the cycle, or give every customer's failure to the clerk in one task."""
    cycle = await tx.lock(Cycle, cycle_id)
    if not (action := await _next_move(tx, cycle)):
        raise Conflict("还有消息在发送，或在等对账员处理")
    async with tx.act(Cycle, cycle.id, action):
        await withdraw_tasks(tx, cycle, "失败的都已另行处理" if action == "complete" else "有新的失败，已并入新的待办")
        if action == "ask_clerk":
            # Marked before they are listed, so that one which fails in between is reported again rather than never.
            for generation in await tx.all(parts_of(cycle, FAILED)):
                generation.reported_at = tx.now
            failed = await page_of_results(tx, cycle, Paging(size=_MOST_LISTED), failed_only=True)
            await open_task(tx, cycle, _request(cycle, failed))


async def apply_answer(tx: Tx, task: Task, note: str | None) -> None:
    assert task.action
    async with tx.act(Cycle, task.case_id, task.action, note) as cycle:
        if task.action == "retry":
            await _owe_again(tx, cycle)


async def retry(tx: Tx, cycle_id: UUID, customer_ids: Collection[UUID] | None = None) -> Cycle:
    """For these customers, or for all who failed. Whoever has still failed afterwards is in a new task."""
    async with tx.act(Cycle, cycle_id, "retry") as cycle:
        if not await _owe_again(tx, cycle, customer_ids):
            raise Conflict("没有需要重试的客户")
        await withdraw_tasks(tx, cycle, "已在对账批次页面重试")
    return cycle


async def _owe_again(tx: Tx, cycle: Cycle, customer_ids: Collection[UUID] | None = None) -> int:
    failed = await tx.all(parts_of(cycle, FAILED))
    chosen = [each for each in failed if customer_ids is None or each.customer_id in customer_ids]
    for generation in failed:
        generation.reported_at = None
    for generation in chosen:
        generation.dispatched = False
        if generation.state is GenerationState.FAILED:
            generation.state = GenerationState.RUNNING if generation.statement_id else GenerationState.WAITING
            generation.failure = None
    return len(chosen)


async def _is_held(tx: Tx, cycle: Cycle) -> bool:
    if cycle.state is CycleState.FREEZING:
        return await is_behind_another(tx, cycle)
    return cycle.state in (CycleState.DELIVERING, CycleState.WITH_CLERK) and not await _next_move(tx, cycle)


async def _next_move(tx: Tx, cycle: Cycle) -> str | None:
    async def anyone(*conditions: ColumnElement[bool]) -> bool:
        return bool(await tx.first(parts_of(cycle, *conditions)))

    # Messages can queue for hours behind a rate limit, and a statement that was not made does not wait for them.
    if await anyone(UNMADE, col(Generation.reported_at).is_(None)):
        return "ask_clerk"
    if await anyone(ON_ITS_WAY):
        return None
    if await anyone(FAILED, UNREPORTED):
        return "ask_clerk"
    return None if cycle.state is CycleState.WITH_CLERK and await anyone(FAILED) else "complete"


def _request(cycle: Cycle, failed: Page[Result]) -> Request:
    facts = [Fact(label=result.customer.name, value=result.failure or "") for result in failed.items]
    if failed.total > len(facts):
        facts.append(Fact(label=f"其余 {failed.total - len(facts)} 位", value="见对账批次页面"))
    return Request(
        kind=FAILURES_TASK,
        role=Role.CLERK,
        title=f"{cycle.period.name} {cycle.frequency.label}：{failed.total} 位客户未完成",
        reason="这些客户的对账单没有生成或没有发出，其他客户不受影响。请排除原因后重试。",
        form=Form(facts=facts, choices=_CHOICES),
    )
