"""Sending one delivery, so that no crash or retry makes it arrive twice."""

import asyncio
from collections.abc import Sequence
from datetime import UTC, datetime

from temporalio import activity

from activities import files
from activities.senders import SENDERS, Sender
from activities.services import Activities
from config.site import Notifications
from domain.core.workflows import Progress, Ref
from domain.files.tables import StoredFile
from domain.notifications import deliveries
from domain.notifications.rules import DELIVERY, DeliveryState, may_repeat
from domain.notifications.tables import Delivery
from gateways.errors import GatewayError, OutcomeUnknown, Rejected


class DeliveryActivities(Activities):
    @activity.defn
    async def read_delivery(self, ref: Ref) -> Progress:
        return await self.read(ref, deliveries.progress)

    @activity.defn
    async def read_retry_settings(self, ref: Ref) -> Notifications:
        async with self.begin(ref) as tx:
            return (await tx.site()).notifications

    @activity.defn
    async def send_message(self, ref: Ref) -> None:
        async with self.begin(ref) as tx:
            delivery, tenant = await tx.get(Delivery, ref.record_id), await tx.tenant()
            attachments = [await tx.get(StoredFile, file_id) for file_id in delivery.file_ids]
        if delivery.state in DELIVERY.final:
            return
        may_have_gone = delivery.state is DeliveryState.SENDING
        try:
            sender = SENDERS[delivery.channel](self.services, tenant)
            if may_have_gone:
                await _outlast_earlier_call(delivery, sender)
            media_ids = delivery.media_ids if may_have_gone else await self._upload(sender, attachments)
            async with self.begin(ref) as tx:
                delivery = await deliveries.begin(tx, delivery, media_ids)
            await sender.send_text(delivery)
            for media_id in media_ids:
                may_have_gone = True
                await sender.send_file(delivery, media_id)
        except GatewayError as error:
            may_have_gone |= isinstance(error, OutcomeUnknown)
            async with self.begin(ref) as tx:
                await deliveries.record_failure(tx, delivery, error.reason, may_have_gone=may_have_gone)
            raise
        await self.act(ref, deliveries.succeed)

    @activity.defn
    async def give_up_and_alert_ops(self, ref: Ref) -> None:
        await self.act(ref, deliveries.give_up)

    async def _upload(self, sender: Sender, attachments: Sequence[StoredFile]) -> list[str]:
        store = self.services.store
        return [await sender.upload(file.name, await files.original(store, file)) for file in attachments]


async def _outlast_earlier_call(delivery: Delivery, sender: Sender) -> None:
    """An earlier call may still be on its way. Let it time out, then go on only if a repeat is safe."""
    assert delivery.first_call_at
    assert delivery.last_call_at
    longest = sender.call_timeout * (1 + len(delivery.media_ids))
    await asyncio.sleep((delivery.last_call_at + longest - datetime.now(UTC)).total_seconds())
    if not may_repeat(delivery.first_call_at, datetime.now(UTC) + longest, sender.duplicates_dropped_for):
        raise Rejected("OUTCOME_UNKNOWN", "上一次发送没有得到答复，再发可能重复。请先向收件人确认")
