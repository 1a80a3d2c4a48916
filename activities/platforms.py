from temporalio import activity

from activities.services import Activities
from domain.core.workflows import Progress, Ref
from domain.procurement.platforms import keeping


class PlatformActivities(Activities):
    @activity.defn
    async def read_pause(self, ref: Ref) -> Progress:
        return await self.read(ref, keeping.pause_progress)
