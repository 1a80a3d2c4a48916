from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError

from activities.notifications import CardActivities, DeliveryActivities
from config.site import Notifications
from domain.core.workflows import Ref
from domain.notifications.rules import DeliveryState
from workflows.following import Following
from workflows.steps import run


@workflow.defn
class Delivery(Following):
    """One message to one recipient, followed until its outcome is known or it is given to ops."""

    @workflow.run
    async def run(self, ref: Ref) -> str:
        while now := await self.follow(ref, DeliveryActivities.read_delivery):
            match now.state:
                case DeliveryState.AWAITING_STAFF:
                    await self.wait("a member to confirm the mass-send", overdue=DeliveryActivities.ask_the_vendor)
                case DeliveryState.AWAITING_RECEIPT:
                    await self.wait("the carrier's receipt", overdue=DeliveryActivities.ask_the_vendor)
                case _:
                    await self._send()
        return self.progress.state

    async def _send(self) -> None:
        retries = _retries(await self.ask(DeliveryActivities.read_retry_settings))
        try:
            if seconds := await run(DeliveryActivities.send_message, self.traced(self.ref), retries):
                await workflow.sleep(seconds, summary="wait for its turn in the vendor's quota")
        except ActivityError:
            await self.step(DeliveryActivities.give_up_and_alert_ops)


@workflow.defn
class CardUpdate(Following):
    """One WeCom card, followed until it agrees with its task again or a new one has taken its place."""

    @workflow.run
    async def run(self, ref: Ref) -> str:
        while await self.follow(ref, CardActivities.read_card):
            retries = _retries(await self.ask(DeliveryActivities.read_retry_settings))
            try:
                await run(CardActivities.update_card, self.traced(ref), retries)
            except ActivityError:
                await self.step(CardActivities.send_a_new_card_instead)
        return self.progress.state


def _retries(site: Notifications) -> RetryPolicy:
    return RetryPolicy(
        initial_interval=timedelta(seconds=site.first_retry_seconds),
        maximum_interval=timedelta(minutes=10),
        maximum_attempts=site.attempts,
    )
