"""WeCom's mass-send (企业群发): a task that reaches a customer, or a customer group, once a member confirms it."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from typing import Any

from gateways.errors import OutcomeUnknown, Unavailable
from gateways.wecom import WeCom, WeComApp
from gateways.wecom_wire import NO_SUCH_CUSTOMER, WECOM, Reply, as_json, as_text, id_in

MAX_TEXT_BYTES = 4000


class Status(IntEnum):
    UNSENT = 0
    SENT = 1
    NOT_A_CONTACT = 2
    QUOTA_USED = 3


@dataclass(frozen=True)
class MassSends:
    """The tasks from one member to one customer or group."""

    wecom: WeCom
    app: WeComApp
    member: str
    receiver: str
    is_group: bool

    async def create(self, text: str, media_ids: Sequence[str]) -> str:
        """Return the task's id. WeCom drops no repeat: after `OutcomeUnknown`, `find` it."""
        task = {
            "chat_type": self._chat_type,
            # Without it, the task would be for all of the member's customers.
            "chat_id_list" if self.is_group else "external_userid": [self.receiver],
            "sender": self.member,
            "text": as_text(text, MAX_TEXT_BYTES),
            "attachments": [{"msgtype": "file", "file": {"media_id": media_id}} for media_id in media_ids],
        }
        reply = await self.wecom.call(self.app, "externalcontact/add_msg_template", OutcomeUnknown, {}, **as_json(task))
        if reply.get("fail_list"):
            raise NO_SUCH_CUSTOMER()
        return id_in(reply, "msgid", OutcomeUnknown)

    async def find(self, words: str, start: datetime, end: datetime) -> str | None:
        """The task that the company made between these times, less than a month apart, with these words in it."""
        span = {"start_time": int(start.timestamp()), "end_time": int(end.timestamp())}
        query = {"chat_type": self._chat_type, "filter_type": 0, "limit": 100, **span}
        async for task in self._listed("get_groupmsg_list_v2", query, "group_msg_list"):
            if words in task.get("text", {}).get("content", ""):
                return id_in(task, "msgid", Unavailable)
        return None

    async def status(self, task_id: str) -> Status:
        """A group is listed only once the task has been sent to it."""
        name = "chat_id" if self.is_group else "external_userid"
        query = {"msgid": task_id, "userid": self.member}
        async for result in self._listed("get_groupmsg_send_result", query, "send_list"):
            if result.get(name) == self.receiver:
                if result.get("status") not in tuple(Status):
                    raise WECOM.unreadable(Unavailable)
                return Status(result["status"])
        return Status.UNSENT

    async def remind(self, task_id: str) -> None:
        """WeCom allows three reminders of a task in 24 hours."""
        await self._ask("remind_groupmsg_send", {"msgid": task_id})

    async def stop(self, task_id: str) -> None:
        """It can no longer be confirmed. What has gone is not recalled."""
        await self._ask("cancel_groupmsg_send", {"msgid": task_id})

    @property
    def _chat_type(self) -> str:
        return "group" if self.is_group else "single"

    async def _listed(self, name: str, query: dict[str, Any], key: str) -> AsyncIterator[Reply]:
        while True:
            reply = await self._ask(name, query)
            for row in reply.get(key) or ():
                yield row
            if not reply.get("next_cursor"):
                return
            query = query | {"cursor": reply["next_cursor"]}

    async def _ask(self, name: str, query: dict[str, Any]) -> Reply:
        return await self.wecom.call(self.app, f"externalcontact/{name}", Unavailable, {}, **as_json(query))
