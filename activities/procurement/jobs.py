from temporalio import activity

from activities import files
from activities.services import Activities
from domain.core.workflows import Progress, Ref
from domain.files.rules import Purpose
from domain.procurement import queries, steps
from domain.procurement.manifest import manifest_of


class ProcurementActivities(Activities):
    @activity.defn
    async def read_job(self, ref: Ref) -> Progress:
        return await self.read(ref, queries.progress)

    @activity.defn
    async def open_next_node(self, ref: Ref) -> None:
        await self.act(ref, steps.advance)

    @activity.defn
    async def offer_node_to_bots(self, ref: Ref) -> None:
        await self.act(ref, steps.offer)

    @activity.defn
    async def tell_ops_no_bot_came(self, ref: Ref) -> None:
        await self.act(ref, steps.report_unclaimed)

    @activity.defn
    async def end_the_bots_lease(self, ref: Ref) -> None:
        await self.act(ref, steps.end_lease)

    @activity.defn
    async def follow_up_the_approval(self, ref: Ref) -> None:
        await self.act(ref, steps.follow_approval)

    @activity.defn
    async def retry_the_node(self, ref: Ref) -> None:
        await self.act(ref, steps.retry)

    @activity.defn
    async def ask_a_person(self, ref: Ref) -> None:
        await self.act(ref, steps.ask_a_person)

    @activity.defn
    async def stop_the_job(self, ref: Ref) -> None:
        await self.act(ref, steps.stop)

    @activity.defn
    async def archive_the_job(self, ref: Ref) -> None:
        async with self.begin(ref, snapshot=True) as tx:
            name, content = await manifest_of(tx, ref.record_id)
        manifest = await files.put(self.services.store, ref.tenant_id, Purpose.MANIFEST, name, content)
        async with self.begin(ref) as tx:
            await steps.archive(tx, ref.record_id, manifest)
