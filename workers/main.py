"""The worker process: Temporal's worker, the outbox relay and the intake watcher."""

import asyncio
import signal
from datetime import timedelta

import structlog
import uvloop
from temporalio.client import Client
from temporalio.worker import Worker
from temporalio.worker.workflow_sandbox import SandboxedWorkflowRunner, SandboxRestrictions

from activities.interceptor import HEARTBEAT_SECONDS, SafeActivities
from activities.procurement.reading import ReadingActivities
from activities.services import Services, open_services
from activities.tracing import TracedActivities
from config.settings import Settings
from domain.core.listener import Doorbell
from domain.core.transaction import OUTBOX_CHANNEL
from gateways import temporal
from workers import registry
from workers.intake import IntakeWatcher
from workers.pulse import keep_pulse
from workers.relay import Relay

log = structlog.get_logger()

# Importing these afresh would be most of a run's time and memory. The sandbox then cannot see a workflow read the
# clock or draw a number, so `tests/platform/test_determinism.py` looks for that in the source.
_PASSED_THROUGH = ("activities", "config", "domain", "gateways", "pydantic", "pydantic_core", "workflows")


def serve(settings: Settings) -> None:
    uvloop.run(_serve(settings))


def workflow_runner() -> SandboxedWorkflowRunner:
    return SandboxedWorkflowRunner(SandboxRestrictions.default.with_passthrough_modules(*_PASSED_THROUGH))


async def _serve(settings: Settings) -> None:
    async with open_services(settings) as services:
        working = asyncio.create_task(_work(services))
        for stop in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(stop, working.cancel)
        await asyncio.wait([working])
        if not working.cancelled():
            working.result()


async def _work(services: Services) -> None:
    client = await _connect(services.settings)
    # The SDK's default holds heartbeats back until just before their timeout.
    heartbeats = timedelta(seconds=HEARTBEAT_SECONDS)
    interceptors = [TracedActivities(services.traces), SafeActivities()]
    worker = Worker(
        client,
        task_queue=temporal.TASK_QUEUE,
        workflows=registry.WORKFLOWS,
        activities=registry.activities(services),
        interceptors=interceptors,
        max_heartbeat_throttle_interval=heartbeats,
        workflow_runner=workflow_runner(),
        # How long a dead worker's workflows wait before another takes them.
        sticky_queue_schedule_to_start_timeout=timedelta(seconds=2),
        graceful_shutdown_timeout=timedelta(seconds=3),
    )
    reader = Worker(
        client,
        task_queue=temporal.OCR_QUEUE,
        activities=[ReadingActivities(services).read_the_scan],
        interceptors=interceptors,
        max_heartbeat_throttle_interval=heartbeats,
        # Enough to keep the service's processes busy. The rest of a burst waits in Temporal, using up no attempts.
        max_concurrent_activities=services.settings.ocr_processes + 1,
    )
    doorbell = Doorbell(services.database, OUTBOX_CHANNEL)
    async with worker, reader, asyncio.TaskGroup() as loops:
        loops.create_task(doorbell.listen())
        loops.create_task(Relay(services.database, client, services.traces).run(doorbell))
        loops.create_task(IntakeWatcher(services).run())
        if pulse_file := services.settings.worker_pulse_file:
            loops.create_task(keep_pulse(pulse_file, services.database, client))
        log.info("worker ready")


async def _connect(settings: Settings) -> Client:
    while True:
        try:
            return await temporal.connect(settings)
        except RuntimeError as error:
            # Only the text tells a refused certificate from a server that is down.
            log.warning("waiting for Temporal", cause=str(error))
            await asyncio.sleep(1)
