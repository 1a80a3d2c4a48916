from uuid import UUID

from temporalio import activity

from activities.services import Activities
from activities.statements.files import file_of, or_failure
from domain.core.workflows import Progress, Ref
from domain.statements.rules.formats import FileFormat
from domain.statements.sends import batches
from domain.statements.tables import SendRecord


class SendActivities(Activities):
    @activity.defn
    async def read_send_batch(self, ref: Ref) -> Progress:
        return await self.read(ref, batches.progress)

    @activity.defn
    async def make_files_and_queue_messages(self, ref: Ref) -> None:
        async with self.begin(ref) as tx:
            records = await batches.next_ready(tx, ref.record_id)
        files = {record.id: await self._file_or_failure(record) for record in records}
        async with self.begin(ref) as tx:
            await batches.queue(tx, ref.record_id, files)

    @activity.defn
    async def note_the_outcomes(self, ref: Ref) -> None:
        await self.act(ref, batches.note_outcomes)

    @activity.defn
    async def end_the_batch_or_ask_the_clerk(self, ref: Ref) -> None:
        await self.act(ref, batches.settle)

    async def _file_or_failure(self, record: SendRecord) -> UUID | str | None:
        if record.file_format is FileFormat.NONE:
            return None
        file = await or_failure(file_of(self.services, record.tenant_id, record.statement_id, record.file_format))
        return file if isinstance(file, str) else file.id
