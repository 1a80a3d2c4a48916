import asyncio

from temporalio import activity

from activities.services import Activities
from activities.statements.files import or_failure, stored
from domain.core.schedules import as_of
from domain.core.workflows import Progress, Ref
from domain.statements.cycles import closing, freezing, opening, rendering, sending


class StatementActivities(Activities):
    @activity.defn
    async def open_due_cycles(self, ref: Ref) -> list[str]:
        async with self.begin(ref) as tx:
            # This machine's clock may be a little behind the one that fired the Schedule.
            until = await as_of(tx, ref.day) if ref.day else max(tx.now, activity.info().scheduled_time)
            cycles = await opening.open_due_cycles(tx, ref.record_id, until)
        return [cycle.owner.workflow_id for cycle in cycles]

    @activity.defn
    async def read_cycle(self, ref: Ref) -> Progress:
        return await self.read(ref, closing.progress)

    @activity.defn
    async def freeze_next_statements(self, ref: Ref) -> None:
        await self.act(ref, freezing.freeze_batch)

    @activity.defn
    async def render_next_files(self, ref: Ref) -> None:
        async with self.begin(ref) as tx:
            sheets = await rendering.next_sheets(tx, ref.record_id)
        files = (stored(self.services.store, ref.tenant_id, sheet, each.format) for each, sheet in sheets.items())
        outcomes = await asyncio.gather(*map(or_failure, files))
        async with self.begin(ref) as tx:
            await rendering.attach_files(tx, ref.record_id, dict(zip(sheets, outcomes, strict=True)))

    @activity.defn
    async def queue_next_messages(self, ref: Ref) -> None:
        await self.act(ref, sending.queue_batch)

    @activity.defn
    async def complete_or_ask_the_clerk(self, ref: Ref) -> None:
        await self.act(ref, closing.settle)
