"""Each scheduled job has its Schedule, and no run of it is stuck, which would hold up all later ones."""

from collections.abc import AsyncIterator
from functools import partial

from temporalio.client import ScheduleActionExecutionStartWorkflow
from temporalio.service import RPCError, RPCStatusCode

from activities.schedules import JOBS
from domain.core.workflows import schedules_of
from domain.operations.schedules import entries
from workers.verify import executions
from workers.verify.cases import wake_owed_since
from workers.verify.findings import Finding, Rule
from workers.verify.scope import Look, Scope


async def looks(scope: Scope) -> AsyncIterator[Look]:
    async with scope.read() as tx:
        wanted = await entries(tx, JOBS)
    for entry in wanted:
        yield partial(_look, scope, entry.id, entry.paused)


async def _look(scope: Scope, schedule_id: str, paused: bool) -> Finding | None:
    try:
        described = await scope.client.get_schedule_handle(schedule_id).describe(rpc_timeout=executions.TIMEOUT)
    except RPCError as error:
        if error.status is not RPCStatusCode.NOT_FOUND:
            raise
        return None if paused else await _unless_syncing(scope, schedule_id, "Temporal has no such Schedule")
    if described.schedule.state.paused != paused:
        where = "the console, but not in Temporal" if paused else "Temporal, but not in the console"
        return await _unless_syncing(scope, schedule_id, f"it is paused in {where}")
    for run in described.info.running_actions:
        assert isinstance(run, ScheduleActionExecutionStartWorkflow)
        if stuck := (await executions.look_up(scope, run.workflow_id)).stuck:
            return scope.finding(Rule.STUCK, run.workflow_id, stuck)
    return None


async def _unless_syncing(scope: Scope, schedule_id: str, problem: str) -> Finding | None:
    sync = schedules_of(scope.tenant.id)
    if since := await wake_owed_since(scope, sync):
        under_way = not scope.is_late(since)
    else:
        execution = await executions.look_up(scope, sync.workflow_id)
        under_way = not (execution.ended or execution.stuck)
    return None if under_way else scope.finding(Rule.SCHEDULE, schedule_id, problem)
