from collections.abc import Sequence
from datetime import timedelta

from activities.senders.sender import Sender
from domain.files.tables import StoredFile
from domain.notifications.tables import TaskCard
from gateways import wecom_robots


class RobotSender(Sender):
    duplicates_dropped_for = timedelta()
    call_timeout = wecom_robots.CALL_TIMEOUT

    async def prepare(self) -> list[str]:
        """Room is made for the words and the files together, so that a queue does not part them."""
        await self._count(range(self.delivery.parts_sent, self.delivery.parts))
        return [await self._upload(file) for file in self.attachments]

    async def send(self, part: int, media_ids: Sequence[str], card: TaskCard | None) -> None:
        robots = self.services.robots
        await self._count([part])
        if not part:
            await robots.send_text(self._key, self.words(self.url))
        elif media_id := media_ids[part - 1]:
            await robots.send_file(self._key, media_id)
        else:
            await robots.send_picture(self._key, await self.content_of(self.attachments[part - 1]))

    async def _count(self, parts: Sequence[int]) -> None:
        await self.services.robots.make_room(self._key, [f"{self.delivery.id}/{part}" for part in parts])

    async def _upload(self, file: StoredFile) -> str:
        if wecom_robots.shows_as_picture(file.content_type, file.size):
            return ""
        return await self.services.robots.upload_file(self._key, file.name, await self.content_of(file))

    @property
    def _key(self) -> str:
        assert self.delivery.sealed_key
        return self.services.signer.unseal(self.delivery.sealed_key)
