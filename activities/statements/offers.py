from temporalio import activity

from activities.services import Activities
from domain.core.workflows import Progress, Ref
from domain.statements import offers


class OfferActivities(Activities):
    @activity.defn
    async def read_offer(self, ref: Ref) -> Progress:
        return await self.read(ref, offers.progress)

    @activity.defn
    async def update_ledger_and_offer(self, ref: Ref) -> None:
        await self.act(ref, offers.catch_up)
