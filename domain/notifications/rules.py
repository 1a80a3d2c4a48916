from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from domain.core.actor import ANYONE, SYSTEM, Role
from domain.core.lifecycle import NEW, STAY, Lifecycle, Move
from domain.core.values import Labelled


@dataclass(frozen=True)
class Message:
    # Made from business facts (parent, step, ordinal), so that it is the same after a retry.
    reference: str
    title: str
    body: str = ""
    # A page on the public address.
    path: str | None = None
    # Labels and values, the most important first. With these, a picture or a task, WeCom shows a card.
    facts: Sequence[tuple[str, str]] = ()
    # A stored image, of which only a thumbnail leaves the platform.
    picture_id: UUID | None = None
    # The task that this asks for. Its card has buttons, and changes when the task does.
    task_id: UUID | None = None


class Channel(Labelled):
    MQTT = "MQTT", "MQTT"
    WECOM = "WECOM", "企业微信"


class Reading(Labelled):
    UNREAD = "UNREAD", "未读", "waiting"
    READ = "READ", "已读"


class DeliveryState(Labelled):
    PENDING = "PENDING", "待发送", "waiting"
    SENDING = "SENDING", "发送中", "active"
    SENT = "SENT", "已发送", "good"
    FAILED = "FAILED", "发送失败", "bad"
    UNKNOWN = "UNKNOWN", "结果未知", "bad"


NOTIFICATION = Lifecycle(
    "notification",
    "消息",
    [
        Move("create", "通知", NEW, Reading.UNREAD, SYSTEM),
        Move("read", "已读", tuple(Reading), Reading.READ, ANYONE),
    ],
)

_UNDER_WAY = (DeliveryState.PENDING, DeliveryState.SENDING)
GIVEN_UP = (DeliveryState.FAILED, DeliveryState.UNKNOWN)
DELIVERY = Lifecycle(
    "delivery",
    "消息投递",
    [
        Move("create", "排队", NEW, DeliveryState.PENDING, SYSTEM, wakes="queued"),
        Move("begin", "开始发送", _UNDER_WAY, DeliveryState.SENDING, SYSTEM),
        Move("release", "未能发出", _UNDER_WAY, DeliveryState.PENDING, SYSTEM),
        Move("interrupt", "未得到答复", (DeliveryState.SENDING,), STAY, SYSTEM),
        Move("succeed", "已发出", (DeliveryState.SENDING, DeliveryState.UNKNOWN), DeliveryState.SENT, SYSTEM),
        Move("give_up", "放弃发送", (DeliveryState.PENDING,), DeliveryState.FAILED, SYSTEM),
        # A call was made and never answered: the message may have gone.
        Move("give_up", "放弃发送", (DeliveryState.SENDING,), DeliveryState.UNKNOWN, SYSTEM),
        Move("resend", "重发", GIVEN_UP, STAY, SYSTEM | {Role.ADMIN, Role.OPS}),
    ],
    final=(DeliveryState.SENT, *GIVEN_UP),
)


def may_repeat(first_call_at: datetime, now: datetime, duplicates_dropped_for: timedelta) -> bool:
    """Whether a send that may already have gone can be made again. An at-most-once channel drops none: zero."""
    return now - first_call_at < duplicates_dropped_for
