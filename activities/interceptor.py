"""What every activity gets: the request id in its logs, heartbeats, and failures that are safe for history."""

import asyncio
from typing import Any

import structlog
from temporalio import activity
from temporalio.exceptions import ApplicationError
from temporalio.worker import ActivityInboundInterceptor, ExecuteActivityInput, Interceptor

from domain.core.errors import Conflict, Refusal
from domain.core.workflows import Ref
from gateways.errors import GatewayError, Rejected

log = structlog.get_logger()

# The failure's type when the record had moved on. That is no fault: the workflow reads it again.
OVERTAKEN = "Overtaken"
HEARTBEAT_SECONDS = 2


class SafeActivities(Interceptor):
    def intercept_activity(self, next: ActivityInboundInterceptor) -> ActivityInboundInterceptor:
        return _SafeActivity(next)


class _SafeActivity(ActivityInboundInterceptor):
    async def execute_activity(self, input: ExecuteActivityInput) -> Any:
        info = activity.info()
        request_id = next((argument.request_id for argument in input.args if isinstance(argument, Ref)), None)
        with structlog.contextvars.bound_contextvars(
            request_id=request_id, workflow_id=info.workflow_id, activity=info.activity_type, attempt=info.attempt
        ):
            heartbeats = asyncio.create_task(_keep_beating()) if info.heartbeat_timeout else None
            try:
                result = await super().execute_activity(input)
            except Exception as error:
                failure = reduce(error)
                if failure.type == OVERTAKEN:
                    log.info("activity overtaken")
                else:
                    log.warning("activity failed", failure=failure.message, exc_info=error)
            else:
                (log.debug if info.is_local else log.info)("activity done")
                return result
            finally:
                if heartbeats:
                    heartbeats.cancel()
        # Raised out here so that the original is not its context, which Temporal would store as well.
        raise failure


def reduce(error: Exception) -> ApplicationError:
    """A code and a safe message. The original's text may quote a name, a row or an address."""
    kind = type(error).__name__
    match error:
        case Conflict():
            return ApplicationError("the record has moved on", type=OVERTAKEN, non_retryable=True)
        case Refusal():
            return ApplicationError(f"refused with code {error.code}", type=kind, non_retryable=True)
        case GatewayError():
            return ApplicationError(error.code, type=kind, non_retryable=isinstance(error, Rejected))
        case _:
            return ApplicationError(f"{kind}: the worker's log says where", type=kind)


async def _keep_beating() -> None:
    """So that Temporal notices a dead worker in seconds, however long the activity may take."""
    while True:
        await asyncio.sleep(HEARTBEAT_SECONDS)
        activity.heartbeat()
