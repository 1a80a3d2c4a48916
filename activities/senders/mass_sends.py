from collections.abc import Sequence

from activities.senders.members import ThroughWeCom
from activities.senders.sender import FollowingSender
from domain.notifications.rules import Channel, Verdict
from domain.notifications.tables import TaskCard
from gateways.errors import Rejected
from gateways.wecom_mass_sends import MassSends, Status

_VERDICTS = {
    Status.SENT: Verdict(),
    Status.NOT_A_CONTACT: Verdict("客户已不是这位员工的好友"),
    Status.QUOTA_USED: Verdict("客户收到的群发已达企业微信的上限，请改天重发，或换一种方式"),
}


class MassSender(ThroughWeCom, FollowingSender):
    async def send(self, part: int, media_ids: Sequence[str], card: TaskCard | None) -> str:
        return await self._tasks.create(self.numbered_words, media_ids)

    async def find(self) -> str | None:
        return await self._tasks.find(self.serial, *self.time_of_calls)

    async def verdict(self) -> Verdict | None:
        return _VERDICTS.get(await self._tasks.status(self._task_id))

    async def remind(self) -> None:
        await self._tasks.remind(self._task_id)

    async def withdraw(self) -> Verdict:
        """Stopped first, so that it cannot be confirmed after we have said that it failed."""
        await self._tasks.stop(self._task_id)
        return await self.verdict() or Verdict(f"员工 {self.delivery.sender} 一直没有确认，群发任务已停止")

    @property
    def _tasks(self) -> MassSends:
        delivery = self.delivery
        if not delivery.sender:
            raise Rejected("WECOM_NO_SENDER", "没有指定确认群发的员工")
        is_group = delivery.channel is Channel.CUSTOMER_GROUP
        return MassSends(self.services.wecom, self.app, delivery.sender, delivery.address, is_group)

    @property
    def _task_id(self) -> str:
        assert self.delivery.vendor_id
        return self.delivery.vendor_id
