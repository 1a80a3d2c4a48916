"""WeCom's mass-sends: tasks that reach a customer, or a customer group, once a member confirms them."""

import calendar
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from datetime import datetime

from fastapi import Request, Response

from sandbox.books import CHINA, Books
from sandbox.channels.parcels import Attachment, Parcel, Parcels
from sandbox.records import WeComOperation
from sandbox.wecom.api import WeComStandIn, json_object
from sandbox.wecom.replies import Refusal, Reply

TEXT_BYTES = 4000
ATTACHMENTS = 9
REMINDERS_A_DAY = 3
_DAY = 24 * 3600
_STATUSES = {"waiting": 0, "stopped": 0, "arrived": 1, "unreachable": 2, "over_quota": 3}

Handler = Callable[[str, Reply], Reply]


class MassSends:
    """A task here has one receiver. A group's id begins with `wr`, as WeCom's do."""

    def __init__(self, books: Books, wecom: WeComStandIn) -> None:
        self._books = books
        self._parcels = Parcels(books)
        self._wecom = wecom
        self._reminded: defaultdict[str, list[float]] = defaultdict(list)
        routes: dict[str, tuple[WeComOperation, Handler]] = {
            "add_msg_template": ("mass_send", self._create),
            "get_groupmsg_list_v2": ("mass_list", self._list),
            "get_groupmsg_send_result": ("mass_result", self._result),
            "remind_groupmsg_send": ("mass_remind", self._remind),
            "cancel_groupmsg_send": ("mass_stop", self._stop),
        }
        for name, route in routes.items():
            wecom.router.post(f"/cgi-bin/externalcontact/{name}")(self._endpoint(*route))

    def set_contacts(self, corp_id: str, member: str, contacts: list[str]) -> None:
        self._books.sql("delete from contacts where corp_id = ? and member = ?", corp_id, member.lower())
        for contact in contacts:
            self._books.put("contacts", corp_id=corp_id, member=member.lower(), contact=contact)

    def confirm(self, task_id: str) -> bool:
        """The member presses 发送. False if there is nothing to press."""
        task = next((task for task in self._parcels.find("mass_send", id=task_id) if task.fate == "waiting"), None)
        if task is None:
            return False
        today = datetime.now(CHINA)
        month = today.replace(day=1, hour=0, minute=0, second=0, microsecond=0)
        earlier = self._parcels.find("mass_send", account=task.account, address=task.address)
        received = sum(each.fate == "arrived" and each.at >= month for each in earlier)
        if not self._is_contact(task.account, task.origin, task.address):
            task.fate = "unreachable"
        else:
            task.fate = "arrived" if received < calendar.monthrange(today.year, today.month)[1] else "over_quota"
        self._parcels.keep(task)
        return True

    def _endpoint(self, operation: WeComOperation, handle: Handler) -> Callable[..., Awaitable[Response]]:
        async def endpoint(request: Request, access_token: str = "") -> Response:
            body, wecom = json_object(await request.body()), self._wecom
            corp_id = wecom.corp_of(access_token)
            return await wecom.answer(
                request, operation, corp_id, lambda: handle(wecom.check(access_token).corp_id, body)
            )

        return endpoint

    def _create(self, corp_id: str, task: Reply) -> Reply:
        is_group, member = task.get("chat_type") == "group", str(task.get("sender", "")).lower()
        receivers = task.get("chat_id_list" if is_group else "external_userid", [])
        text, attachments = task.get("text", {}).get("content", ""), task.get("attachments", [])
        if len(receivers) != 1 or len(text.encode()) > TEXT_BYTES or len(attachments) > ATTACHMENTS:
            raise Refusal(40058, "invalid request parameter")
        if not self._books.find("members", corp_id=corp_id, member=member):
            raise Refusal(60111, "userid not found")
        if _is_group(receivers[0]) != is_group or not self._is_contact(corp_id, member, receivers[0]):
            raise Refusal(41048, "no customer to send")
        media = [self._wecom.media(corp_id, each["file"]["media_id"]) for each in attachments]
        parcel = Parcel(channel="mass_send", account=corp_id, address=receivers[0], origin=member, text=text)
        parcel.files = [Attachment(name=each["file_name"], content=each["content"]) for each in media]
        parcel.fate = "waiting"
        return {"fail_list": [], "msgid": self._parcels.keep(parcel).id}

    def _list(self, corp_id: str, query: Reply) -> Reply:
        start, end = query.get("start_time", 0), query.get("end_time", 0)
        if query.get("chat_type") not in ("single", "group") or not 0 <= end - start <= 31 * _DAY:
            raise Refusal(40058, "invalid request parameter")
        tasks = [
            {"msgid": task.id, "create_type": 0, "text": {"content": task.text}}
            for task in self._parcels.find("mass_send", account=corp_id)
            if _is_group(task.address) == (query["chat_type"] == "group") and start <= int(task.at.timestamp()) <= end
        ]
        first, limit = int(query.get("cursor") or 0), query.get("limit", 50)
        last = first + (limit if limit <= 100 else 50)
        return {"group_msg_list": tasks[first:last], "next_cursor": str(last) if last < len(tasks) else ""}

    def _result(self, corp_id: str, query: Reply) -> Reply:
        task = self._task(corp_id, query)
        status, is_group = _STATUSES[task.fate], _is_group(task.address)
        result = {"chat_id" if is_group else "external_userid": task.address, "userid": task.origin, "status": status}
        is_listed = str(query.get("userid")).lower() == task.origin and (status or not is_group)
        return {"send_list": [result] if is_listed else []}

    def _remind(self, corp_id: str, query: Reply) -> Reply:
        task = self._task(corp_id, query)
        if sum(moment > time.time() - _DAY for moment in self._reminded[task.id]) >= REMINDERS_A_DAY:
            raise Refusal(45009, "api freq out of limit")
        self._reminded[task.id].append(time.time())
        task.reminders += 1
        self._parcels.keep(task)
        return {}

    def _stop(self, corp_id: str, query: Reply) -> Reply:
        task = self._task(corp_id, query)
        if task.fate == "waiting":
            task.fate = "stopped"
            self._parcels.keep(task)
        return {}

    def _task(self, corp_id: str, query: Reply) -> Parcel:
        for task in self._parcels.find("mass_send", account=corp_id, id=str(query.get("msgid"))):
            return task
        raise Refusal(41047, "invalid group msg id")

    def _is_contact(self, corp_id: str, member: str, contact: str) -> bool:
        return bool(self._books.find("contacts", corp_id=corp_id, member=member, contact=contact))


def _is_group(receiver: str) -> bool:
    return receiver.startswith("wr")
