from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError

from activities.notifications import CardActivities, DeliveryActivities
from config.site import Notifications
from domain.core.workflows import Ref
from workflows.following import Following
from workflows.steps import run

# WeCom counts a member's messages by the minute.
QUOTA_PAUSE = timedelta(minutes=1)


@workflow.defn
class Delivery(Following):
    """One message to one recipient, followed until it is sent or given to ops."""

    @workflow.run
    async def run(self, ref: Ref) -> str:
        while await self.follow(ref, DeliveryActivities.read_delivery):
            retries = _retries(await self.ask(DeliveryActivities.read_retry_settings))
            try:
                if not await run(DeliveryActivities.send_message, self.traced(ref), retries):
                    await workflow.sleep(QUOTA_PAUSE, summary="wait for room in the member's quota")
            except ActivityError:
                await self.step(DeliveryActivities.give_up_and_alert_ops)
        return self.progress.state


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
