"""Each open case has a workflow that runs, gets on, and will wake by itself."""

from collections.abc import AsyncIterator, Awaitable, Callable
from datetime import datetime
from functools import partial

import asyncpg
from sqlalchemy import exc, func
from sqlmodel import select

from domain.core.tables import OutboxRow
from domain.core.workflows import Owner, Progress, Ref
from workers.registry import activities
from workers.resume import open_cases
from workers.verify import executions
from workers.verify.findings import Finding, Rule
from workers.verify.scope import Look, Scope
from workers.verify.waits import READS, rests_on_another_case

_DATABASE_FAILED = (OSError, exc.DBAPIError, exc.TimeoutError, asyncpg.PostgresError, asyncpg.InterfaceError)


async def looks(scope: Scope) -> AsyncIterator[Look]:
    by_name = {activity.__name__: activity for activity in activities(scope.services)}
    # Listed first, so that no transaction stays open while Temporal is asked.
    async with scope.read() as tx:
        owners = await open_cases(tx)
    for owner in owners:
        yield partial(_look, scope, owner, by_name[READS[owner.workflow_type]])


async def wake_owed_since(scope: Scope, owner: Owner) -> datetime | None:
    async with scope.services.database.session() as session:
        oldest = select(func.min(OutboxRow.created_at)).filter_by(workflow_id=owner.workflow_id)
        return (await session.exec(oldest)).one()


async def _look(scope: Scope, owner: Owner, read: Callable[[Ref], Awaitable[Progress]]) -> Finding | None:
    """In the order in which a change travels: the record, the outbox, the workflow. So it is seen in one of them."""
    try:
        progress = await read(Ref(tenant_id=scope.tenant.id, record_id=owner.record_id))
    except _DATABASE_FAILED:
        raise
    except Exception as error:  # a damaged record can break its read in any way, and must not end the check
        return scope.finding(Rule.STUCK, owner.workflow_id, f"its record cannot be read: {type(error).__name__}")
    if progress.finished:
        return None

    def finding(rule: Rule, problem: str) -> Finding:
        return scope.finding(rule, owner.workflow_id, f"{progress.number} is {progress.state}, but {problem}")

    if since := await wake_owed_since(scope, owner):
        return finding(Rule.RUNNING, "its signal has not left the outbox") if scope.is_late(since) else None
    execution = await executions.look_up(scope, owner.workflow_id)
    if execution.ended:
        return finding(Rule.RUNNING, execution.ended)
    if execution.stuck:
        return finding(Rule.STUCK, execution.stuck)
    # After a restore, it is the operator who ends the wait.
    is_excused = progress.held or rests_on_another_case(owner.workflow_type, progress)
    if not execution.asleep or (is_excused and not progress.tasks_due):
        return None
    # A case that is with a person may keep the deadline that brought it there.
    due = progress.tasks_due or progress.deadline
    if due is None:
        return finding(Rule.DEADLINE, "it waits with neither a deadline nor a task")
    if not execution.has_timer:
        return finding(Rule.DEADLINE, "its workflow has set no timer for the deadline")
    return finding(Rule.DEADLINE, "its workflow has slept through the deadline") if scope.is_late(due) else None
