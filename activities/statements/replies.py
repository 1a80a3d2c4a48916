from temporalio import activity

from activities.services import Activities
from domain.core.workflows import Progress, Ref
from domain.statements import disputes, reminders


class ReplyActivities(Activities):
    @activity.defn
    async def read_reply(self, ref: Ref) -> Progress:
        return await self.read(ref, disputes.progress)

    @activity.defn
    async def read_round(self, ref: Ref) -> Progress:
        return await self.read(ref, reminders.progress)

    @activity.defn
    async def remind_next_customers(self, ref: Ref) -> None:
        await self.act(ref, reminders.remind_batch)

    @activity.defn
    async def give_unconfirmed_to_the_clerk(self, ref: Ref) -> None:
        await self.act(ref, reminders.ask_clerk)

    @activity.defn
    async def complete_round(self, ref: Ref) -> None:
        await self.act(ref, reminders.complete)
