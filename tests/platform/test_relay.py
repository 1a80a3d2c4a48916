"""The relay by itself, with the worker's own stopped."""

from datetime import UTC, datetime
from uuid import uuid4

from sqlmodel import col, delete, select
from temporalio.api.enums.v1 import EventType

from domain.core.tables import OutboxRow
from workers.relay import BATCH, Relay


async def test_it_merges_a_workflows_rows_and_failing_rows_block_no_others(company, services, around, down):
    tenant_id = (await company.admin.get("/api/me"))["tenantId"]
    workflow_id, request_id = f"schedule-sync/{uuid4()}", uuid4().hex
    ours = col(OutboxRow.request_id) == request_id

    def row(workflow_id, signal):
        ids = {"tenant_id": tenant_id, "record_id": tenant_id, "workflow_id": workflow_id, "request_id": request_id}
        return OutboxRow(**ids, signal=signal, created_at=datetime.now(UTC))

    async with down("worker"), services.database.session() as session:
        # Each of the workflow's rows falls in another batch.
        for signal in ("first", "second", "third"):
            session.add_all([*(row(f"unknown/{number}", "never") for number in range(BATCH)), row(workflow_id, signal)])
            await session.flush()
        await session.commit()

        await Relay(services.database, around.temporal).sweep()

        left = list(await session.exec(select(OutboxRow.signal).where(ours)))
        await session.exec(delete(OutboxRow).where(ours))
        await session.commit()

    assert left == ["never"] * 3 * BATCH
    await company.until_completed(workflow_id)
    history = await around.temporal.get_workflow_handle(workflow_id).fetch_history()
    signals = [
        event for event in history.events if event.event_type == EventType.EVENT_TYPE_WORKFLOW_EXECUTION_SIGNALED
    ]
    assert [event.workflow_execution_signaled_event_attributes.signal_name for event in signals] == ["third"]
