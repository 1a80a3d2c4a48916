"""Carries outbox rows to Temporal as signals, starting each workflow that is not running."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta

import structlog
from opentelemetry.trace import SpanKind
from sqlalchemy import bindparam
from sqlmodel import col, delete, select
from temporalio.client import Client

from config.tracing import Traces, root_of
from domain.core.database import Database
from domain.core.listener import Doorbell, wait_for
from domain.core.queries import among_given
from domain.core.tables import OutboxRow
from domain.core.workflows import Owner, Ref
from gateways.temporal import TASK_QUEUE

log = structlog.get_logger()

BATCH = 50
POLL_SECONDS = 2
SIGNAL_TIMEOUT = timedelta(seconds=5)

_ID = col(OutboxRow.id)
_FREE = select(OutboxRow).where(bindparam("after") < _ID).order_by(_ID).with_for_update(skip_locked=True)
_OLDEST = _FREE.limit(BATCH)
_LATER = _FREE.where(among_given(OutboxRow.workflow_id, "of"))
_DELIVERED = delete(OutboxRow).where(among_given(OutboxRow.id, "ids"))


class Relay:
    def __init__(self, database: Database, temporal: Client, traces: Traces | None = None) -> None:
        self._database = database
        self._temporal = temporal
        self._traces = traces

    async def run(self, doorbell: Doorbell) -> None:
        while True:
            ring = doorbell.next_ring()
            try:
                await self.sweep()
            except Exception:
                log.exception("the relay could not read the outbox")
            await wait_for(ring, POLL_SECONDS)

    async def sweep(self) -> None:
        """One pass over the outbox. It moves past the rows that fail, so they hold up no others."""
        after: int | None = 0
        while after is not None:
            after = await self._carry_batch(after)

    async def _carry_batch(self, after: int) -> int | None:
        async with self._database.session() as session:
            rows = [*await session.exec(_OLDEST, params={"after": after})]
            last = rows[-1].id if len(rows) == BATCH else None
            if last:
                # In a backlog, the same workflows may be owed more signals further on.
                rows += await session.exec(_LATER, params={"after": last, "of": [row.workflow_id for row in rows]})
            by_workflow: defaultdict[str, list[OutboxRow]] = defaultdict(list)
            for row in rows:
                by_workflow[row.workflow_id].append(row)
            carried = await asyncio.gather(*map(self._signal, by_workflow.values()))
            # Only the rows taken: one written meanwhile may be about a change that the workflow has not seen.
            if done := [row.id for merged in carried for row in merged]:
                await (await session.connection()).execute(_DELIVERED, {"ids": done})
                await session.commit()
            return last

    async def _signal(self, rows: Sequence[OutboxRow]) -> Sequence[OutboxRow]:
        """One signal stands for all of a workflow's rows. Returns those that are now delivered."""
        last = rows[-1]
        ref = Ref(tenant_id=last.tenant_id, record_id=last.record_id, request_id=last.request_id)
        try:
            await self._temporal.start_workflow(
                Owner(last.workflow_id, last.record_id).workflow_type,
                ref,
                id=last.workflow_id,
                task_queue=TASK_QUEUE,
                start_signal=last.signal,
                start_signal_args=[ref],
                rpc_timeout=SIGNAL_TIMEOUT,
            )
        except Exception as error:
            log.warning("signal not delivered", workflow_id=last.workflow_id, error=type(error).__name__)
            return ()
        if self._traces and self._traces.on:
            _trace(self._traces, rows)
        return rows


def _trace(traces: Traces, rows: Sequence[OutboxRow]) -> None:
    """Each row's time in the outbox. The work goes on in the last row's trace, to which the others link."""
    last = rows[-1]
    name = f"wake {Owner(last.workflow_id, last.record_id).workflow_type}"
    for row in rows:
        links = [root_of(last.request_id)] if row.request_id != last.request_id else []
        with traces.span(row.request_id, name, SpanKind.PRODUCER, since=row.created_at, links=links) as span:
            span.set_attributes({"temporal.workflow_id": row.workflow_id, "temporal.signal": row.signal})
