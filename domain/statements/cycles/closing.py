"""Where a cycle stands, and how it ends: by itself, or through the clerk."""

from uuid import UUID

from sqlmodel import col

from domain.core.actor import Role
from domain.core.errors import Conflict
from domain.core.transaction import Tx
from domain.core.workflows import Progress
from domain.notifications.rules import DELIVERY
from domain.notifications.tables import Delivery
from domain.statements.cycles.freezing import is_behind_another
from domain.statements.queries import Result, results_in, statements_in
from domain.statements.rules.states import CYCLE, HELD, CycleState, GenerationState, Sending
from domain.statements.tables import Cycle, Statement
from domain.tasks.chasing import Request, open_task, withdraw_tasks
from domain.tasks.rules import Choice, Fact, Form
from domain.tasks.tables import Task

FAILURES_TASK = "statements.failures"
_MOST_LISTED = 20
_CHOICES = [
    Choice(action="retry", label="已排除原因，重试", outcome="将只为这些客户重试，已发出的不会再发。"),
    Choice(action="close", label="不再重试", outcome="本批次已结束，失败记录会保留。", needs_note=True),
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
    # One read answers both questions, so a delivery that fails or is resent meanwhile cannot slip between them.
    results = await results_in(tx, cycle)
    if any(delivery.state not in DELIVERY.final for result in results for delivery in result.deliveries):
        raise Conflict("还有消息在发送")
    failed = [result for result in results if result.failure]
    async with tx.act(Cycle, cycle.id, "ask_clerk" if failed else "complete"):
        if failed:
            await open_task(tx, cycle, _request(cycle, failed))
        else:
            await withdraw_tasks(tx, cycle, "失败的消息已重发成功")


async def apply_answer(tx: Tx, task: Task, note: str | None) -> None:
    assert task.action
    async with tx.act(Cycle, task.case_id, task.action, note) as cycle:
        for result in await _failed(tx, cycle) if task.action == "retry" else ():
            generation = result.generation
            if generation.state is GenerationState.FAILED:
                generation.state = GenerationState.RUNNING if result.statement else GenerationState.WAITING
                generation.failure = None
            elif result.statement:
                result.statement.sending = Sending.OWED


async def _is_held(tx: Tx, cycle: Cycle) -> bool:
    match cycle.state:
        case CycleState.FREEZING:
            return await is_behind_another(tx, cycle)
        case CycleState.DELIVERING:
            return await _is_delivering(tx, cycle)
        case CycleState.WITH_CLERK:
            # Ops can mend a failed send meanwhile, by resending it.
            return await _is_delivering(tx, cycle) or bool(await _failed(tx, cycle))
        case _:
            return False


async def _is_delivering(tx: Tx, cycle: Cycle) -> bool:
    theirs = col(Delivery.about_id).in_(statements_in(tx, cycle.id).with_only_columns(col(Statement.id)))
    return bool(await tx.first(tx.select(Delivery).where(theirs, col(Delivery.state).not_in(DELIVERY.final))))


async def _failed(tx: Tx, cycle: Cycle) -> list[Result]:
    return [result for result in await results_in(tx, cycle) if result.failure]


def _request(cycle: Cycle, failed: list[Result]) -> Request:
    facts = [Fact(label=result.customer.name, value=result.failure or "") for result in failed[:_MOST_LISTED]]
    if len(failed) > _MOST_LISTED:
        facts.append(Fact(label=f"其余 {len(failed) - _MOST_LISTED} 位", value="见对账批次页面"))
    return Request(
        kind=FAILURES_TASK,
        role=Role.CLERK,
        title=f"{cycle.period.name} {cycle.frequency.label}：{len(failed)} 位客户未完成",
        reason="这些客户的对账单没有生成或没有发出，其他客户不受影响。请补齐往来账或发送对象后重试。",
        form=Form(facts=facts, choices=_CHOICES),
    )
