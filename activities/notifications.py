"""Sending one delivery, so that no crash or retry makes it arrive twice, and updating a task's card."""

import asyncio
from collections.abc import Sequence
from datetime import UTC, datetime

from temporalio import activity

from activities import files
from activities.senders import SENDERS, Sender, WeComSender
from activities.services import Activities
from config.site import Notifications
from domain.core.workflows import Progress, Ref
from domain.files.tables import StoredFile
from domain.notifications import deliveries
from domain.notifications.rules import DELIVERY, CardState, DeliveryState, Face, ResponseCode, may_repeat
from domain.notifications.tables import Delivery, TaskCard
from domain.tasks import cards
from gateways.errors import GatewayError, OutcomeUnknown, Rejected
from gateways.wecom import RESPONSE_CODE_LIFETIME, OverQuota


class DeliveryActivities(Activities):
    @activity.defn
    async def read_delivery(self, ref: Ref) -> Progress:
        return await self.read(ref, deliveries.progress)

    @activity.defn
    async def read_retry_settings(self, ref: Ref) -> Notifications:
        async with self.begin(ref) as tx:
            return (await tx.site()).notifications

    @activity.defn
    async def send_message(self, ref: Ref) -> bool:
        """False if the message must wait its turn, which uses up no attempt."""
        async with self.begin(ref) as tx:
            delivery, tenant = await tx.get(Delivery, ref.record_id), await tx.tenant()
            attachments = [await tx.get(StoredFile, file_id) for file_id in delivery.file_ids]
            card = await deliveries.card_of(tx, delivery.id)
        if delivery.state in DELIVERY.final:
            return True
        may_have_gone = delivery.state is DeliveryState.SENDING
        try:
            sender = SENDERS[delivery.channel](self.services, tenant)
            if may_have_gone:
                await _outlast_earlier_call(delivery, sender)
            media_ids = delivery.media_ids if may_have_gone else await self._upload(sender, attachments)
            async with self.begin(ref) as tx:
                delivery = await deliveries.begin(tx, delivery, media_ids)
                if card and not may_have_gone:
                    card = await cards.word(tx, card.id)
            code = await sender.send_words(delivery, card)
            for media_id in media_ids:
                may_have_gone = True
                await sender.send_file(delivery, media_id)
        except GatewayError as error:
            may_have_gone |= isinstance(error, OutcomeUnknown)
            async with self.begin(ref) as tx:
                await deliveries.record_failure(tx, delivery, error.reason, may_have_gone=may_have_gone)
            if isinstance(error, OverQuota):
                return False
            raise
        async with self.begin(ref) as tx:
            await deliveries.succeed(tx, delivery.id)
            if card:
                await cards.reach(tx, card.id, response_code(code, tx.now))
        return True

    @activity.defn
    async def give_up_and_alert_ops(self, ref: Ref) -> None:
        await self.act(ref, deliveries.give_up)

    async def _upload(self, sender: Sender, attachments: Sequence[StoredFile]) -> list[str]:
        store = self.services.store
        return [await sender.upload(file.name, await files.original(store, file)) for file in attachments]


class CardActivities(Activities):
    @activity.defn
    async def read_card(self, ref: Ref) -> Progress:
        return await self.read(ref, cards.progress)

    @activity.defn
    async def update_card(self, ref: Ref) -> None:
        async with self.begin(ref) as tx:
            card = await tx.get(TaskCard, ref.record_id)
            if card.state is not CardState.STALE:
                return
            code = next((code for code in card.codes if code.expires_at > tx.now), None)
            if code is None:
                await cards.retire(tx, card.id)
                return
            delivery, face = await tx.get(Delivery, card.delivery_id), await cards.face_for(tx, card)
            sender = WeComSender(self.services, await tx.tenant())
        shown: Face | None = face
        try:
            await sender.update_card(delivery, face, code.value)
        except Rejected:
            shown = None
        async with self.begin(ref) as tx:
            await cards.spend(tx, card.id, code, shown)

    @activity.defn
    async def send_a_new_card_instead(self, ref: Ref) -> None:
        await self.act(ref, cards.retire)


def response_code(value: str | None, now: datetime) -> ResponseCode | None:
    return ResponseCode(value=value, expires_at=now + RESPONSE_CODE_LIFETIME) if value else None


async def _outlast_earlier_call(delivery: Delivery, sender: Sender) -> None:
    """An earlier call may still be on its way. Let it time out, then go on only if a repeat is safe."""
    assert delivery.first_call_at
    assert delivery.last_call_at
    longest = sender.call_timeout * (1 + len(delivery.media_ids))
    await asyncio.sleep((delivery.last_call_at + longest - datetime.now(UTC)).total_seconds())
    if not may_repeat(delivery.first_call_at, datetime.now(UTC) + longest, sender.duplicates_dropped_for):
        raise Rejected("OUTCOME_UNKNOWN", "上一次发送没有得到答复，再发可能重复。请先向收件人确认")
