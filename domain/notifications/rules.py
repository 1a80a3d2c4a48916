from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from domain.core.actor import ANYONE, SYSTEM, Role
from domain.core.lifecycle import NEW, STAY, Lifecycle, Move
from domain.core.values import Labelled, Shape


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


class CardState(Labelled):
    UNSENT = "UNSENT", "未发出", "waiting"
    CURRENT = "CURRENT", "与待办一致", "good"
    STALE = "STALE", "待更新", "waiting"
    # WeCom lets it be updated no more, unless its member taps it.
    RETIRED = "RETIRED", "不再更新"


_LIVE = (CardState.CURRENT, CardState.STALE)
CARD = Lifecycle(
    "task_card",
    "待办卡片",
    [
        Move("create", "排队", NEW, CardState.UNSENT, SYSTEM),
        Move("word", "拟定内容", tuple(CardState), STAY, SYSTEM),
        Move("reach", "可以更新", (CardState.UNSENT, CardState.RETIRED), CardState.CURRENT, SYSTEM),
        Move("reach", "可以更新", _LIVE, STAY, SYSTEM),
        Move("outdate", "待办已变化", (CardState.CURRENT,), CardState.STALE, SYSTEM, wakes="outdated"),
        Move("update", "已更新", (CardState.STALE,), CardState.CURRENT, SYSTEM),
        Move("refuse", "更新被拒绝", (CardState.STALE,), STAY, SYSTEM),
        Move("retire", "无法更新", (CardState.STALE,), CardState.RETIRED, SYSTEM),
    ],
)


class Face(Shape):
    """The part of a card that follows its task, as one member should see it."""

    status: str
    # These two replace the message's own.
    title: str | None = None
    text: str | None = None
    # Labels and keys.
    buttons: list[tuple[str, str]] = []
    shows_picture: bool = False


class ResponseCode(Shape):
    """WeCom's leave to update a card once."""

    value: str
    expires_at: datetime


def may_repeat(first_call_at: datetime, now: datetime, duplicates_dropped_for: timedelta) -> bool:
    """Whether a send that may already have gone can be made again. An at-most-once channel drops none: zero."""
    return now - first_call_at < duplicates_dropped_for
