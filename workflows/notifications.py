from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError

from activities.notifications import DeliveryActivities
from domain.core.workflows import Ref
from workflows.following import Following
from workflows.steps import run


@workflow.defn
class Delivery(Following):
    """One message to one recipient, followed until it is sent or given to ops."""

    @workflow.run
    async def run(self, ref: Ref) -> str:
        while await self.follow(ref, DeliveryActivities.read_delivery):
            site = await self.ask(DeliveryActivities.read_retry_settings)
            retries = RetryPolicy(
                initial_interval=timedelta(seconds=site.first_retry_seconds),
                maximum_interval=timedelta(minutes=10),
                maximum_attempts=site.attempts,
            )
            try:
                await run(DeliveryActivities.send_message, self.traced(ref), retries)
            except ActivityError:
                await self.step(DeliveryActivities.give_up_and_alert_ops)
        return self.progress.state
