"""The steps of a visit. Each is one action, which refuses to run a second time."""

from temporalio import activity

from activities.services import Activities
from domain.care.visits import acceptance, alerts, conflicts, reminders, review, tickets
from domain.care.visits.progress import progress
from domain.core.actor import Actor, Origin
from domain.core.transaction import Tx
from domain.core.workflows import Progress, Ref


class VisitActivities(Activities):
    @activity.defn
    async def read_visit(self, ref: Ref) -> Progress:
        async with self.services.database.glance() as session:
            return await progress(Tx(session, Actor.system(ref.tenant_id), Origin()), ref.record_id)

    @activity.defn
    async def alert_dispatcher(self, ref: Ref) -> None:
        await self.act(ref, alerts.alert_dispatcher)

    @activity.defn
    async def ask_family_to_accept(self, ref: Ref) -> Progress:
        async with self.begin(ref) as tx:
            await acceptance.ask_family(tx, ref.record_id)
            return await progress(tx, ref.record_id)

    @activity.defn
    async def remind_family(self, ref: Ref) -> None:
        await self.act(ref, acceptance.remind_family)

    @activity.defn
    async def stop_waiting_for_family(self, ref: Ref) -> None:
        await self.act(ref, acceptance.stop_waiting)

    @activity.defn
    async def open_problem_ticket(self, ref: Ref) -> None:
        await self.act(ref, tickets.open_ticket)

    @activity.defn
    async def remind_of_the_visit(self, ref: Ref) -> None:
        await self.act(ref, reminders.remind)

    @activity.defn
    async def ask_supervisor_to_review(self, ref: Ref) -> None:
        await self.act(ref, review.ask_for_review)

    @activity.defn
    async def ask_dispatcher_about_late_uploads(self, ref: Ref) -> None:
        await self.act(ref, conflicts.ask_dispatcher)
