import asyncio

from anyio import BrokenWorkerProcess
from temporalio import activity
from typst import TypstError

from activities import statement_files
from activities.services import Activities
from domain.core.errors import Refusal
from domain.core.workflows import Progress, Ref
from domain.files.tables import StoredFile
from domain.statements.cycles import closing, freezing, opening, rendering, sending
from domain.statements.rules.formats import FileFormat
from domain.statements.rules.sheet import Sheet

# After this many tries, a renderer that dies is taken to be one customer's failure.
_RENDER_ATTEMPTS = 3


class StatementActivities(Activities):
    @activity.defn
    async def open_due_cycles(self, ref: Ref) -> list[str]:
        async with self.begin(ref) as tx:
            # This machine's clock may be a little behind the one that fired the Schedule.
            cycles = await opening.open_due_cycles(tx, ref.record_id, max(tx.now, activity.info().scheduled_time))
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
        outcomes = await asyncio.gather(*(self._file_or_failure(ref, sheets[each], each.format) for each in sheets))
        async with self.begin(ref) as tx:
            await rendering.attach_files(tx, ref.record_id, dict(zip(sheets, outcomes, strict=True)))

    @activity.defn
    async def queue_next_messages(self, ref: Ref) -> None:
        await self.act(ref, sending.queue_batch)

    @activity.defn
    async def complete_or_ask_the_clerk(self, ref: Ref) -> None:
        await self.act(ref, closing.settle)

    async def _file_or_failure(self, ref: Ref, sheet: Sheet, wanted: FileFormat) -> StoredFile | str:
        try:
            return await statement_files.stored(self.services.store, ref.tenant_id, sheet, wanted)
        except Refusal as refusal:
            return refusal.message
        except (BrokenWorkerProcess, TypstError):
            if activity.info().attempt < _RENDER_ATTEMPTS:
                raise
            return "文件排版失败，请联系运维"
