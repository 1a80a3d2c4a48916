from temporalio import activity

from activities.services import Activities
from domain.core.workflows import Progress, Ref
from domain.files.actions import mark_purged, shares_its_bytes
from domain.procurement import retention
from domain.procurement.intake import asking, queries

_PURGE_BATCH = 200


class IntakeActivities(Activities):
    @activity.defn
    async def read_arrival(self, ref: Ref) -> Progress:
        return await self.read(ref, queries.progress)

    @activity.defn
    async def ask_a_planner_about_the_file(self, ref: Ref) -> None:
        await self.act(ref, asking.ask)

    @activity.defn
    async def purge_expired_files(self, ref: Ref) -> int:
        """One batch. The bytes go before the row says so: after a crash, a file is found again and not left behind."""
        async with self.begin(ref) as tx:
            expired = await retention.expired(tx, _PURGE_BATCH)
        for file in expired:
            async with self.begin(ref) as tx:
                shared = await shares_its_bytes(tx, file)
            if not shared:
                await self.services.store.delete_all(file.object_key)
            async with self.begin(ref) as tx:
                await mark_purged(tx, file.id)
        return len(expired)
