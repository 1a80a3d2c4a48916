from temporalio import activity

from activities.services import Activities
from domain.core.workflows import Progress, Ref
from domain.procurement import queries, steps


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
    async def hand_failure_to_a_person(self, ref: Ref) -> None:
        await self.act(ref, steps.hand_failure_to_a_person)

    @activity.defn
    async def archive_the_job(self, ref: Ref) -> None:
        await self.act(ref, steps.archive)
