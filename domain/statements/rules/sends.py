"""The lifecycles of sending, and what the results for a statement's targets add up to."""

from collections.abc import Collection
from enum import StrEnum, auto

from domain.core.actor import SYSTEM
from domain.core.lifecycle import NEW, STAY, Lifecycle, Move, Standing, register
from domain.core.values import Labelled
from domain.notifications.rules import DeliveryState
from domain.statements.rules.states import CLERKS, Sending
from domain.statements.rules.targets import TargetKind

TARGET = register("send_target", "发送对象", CLERKS, Move("unbind", "解绑", tuple(Standing), Standing.DISABLED, CLERKS))


TARGET_WITHDRAWN = "发出前，这个对象被停用或解绑了"


class SendPurpose(Labelled):
    STATEMENT = "STATEMENT", "对账单"
    # It carries no file, and leaves the statement's sent status alone.
    REMINDER = "REMINDER", "确认提醒"


class Outcome(Labelled):
    """What came of a send for one target. Of several, the first in this order speaks for the statement."""

    SENDING = "SENDING", "发送中", "active"
    WAITING = "WAITING", "待发送", "waiting"
    FAILED = "FAILED", "发送失败", "bad"
    UNKNOWN = "UNKNOWN", "结果未知", "bad"
    AWAITING_STAFF = "AWAITING_STAFF", "待员工确认群发", "waiting"
    AWAITING_RECEIPT = "AWAITING_RECEIPT", "等待短信回执", "active"
    SENT = "SENT", "已发给客户", "good"
    SENT_TO_STAFF = "SENT_TO_STAFF", "已发给员工", "good"
    WITHDRAWN = "WITHDRAWN", "未发送"


MOVING = (Outcome.WAITING, Outcome.SENDING)
# These may last for days, so nothing waits for them.
AWAITED = (Outcome.AWAITING_STAFF, Outcome.AWAITING_RECEIPT)
TROUBLED = (Outcome.FAILED, Outcome.UNKNOWN)
ARRIVED = (Outcome.SENT, Outcome.SENT_TO_STAFF)
# A statement that gets no further unless the clerk does something.
NEEDS_CLERK = (Sending.FAILED, Sending.UNKNOWN, Sending.NO_TARGET, Sending.HELD)


class SendState(Labelled):
    WAITING = "WAITING", "待发送", "waiting"
    SENDING = "SENDING", "发送中", "active"
    SUCCEEDED = "SUCCEEDED", "发送成功", "good"
    FAILED = "FAILED", "发送失败", "bad"
    NOT_NEEDED = "NOT_NEEDED", "无需发送"

    @property
    def code(self) -> int:
        return list(SendState).index(self) + 1


SEND = Lifecycle(
    "send_record",
    "发送记录",
    [
        Move("create", "排队", NEW, SendState.WAITING, SYSTEM, routine=True),
        Move("refuse", "无法发送", NEW, SendState.FAILED, SYSTEM, routine=True),
        Move("waive", "无需发送", (*NEW, SendState.WAITING), SendState.NOT_NEEDED, SYSTEM, routine=True),
        # A failed record moves on when its unknown outcome turns out well.
        Move("begin", "发送中", (SendState.WAITING, SendState.FAILED), SendState.SENDING, SYSTEM, routine=True),
        Move("succeed", "发送成功", (SendState.SENDING, SendState.FAILED), SendState.SUCCEEDED, SYSTEM, routine=True),
        Move("fail", "发送失败", (SendState.WAITING, SendState.SENDING), SendState.FAILED, SYSTEM, routine=True),
        Move("vouch", "确认对方已收到", (SendState.SENDING, SendState.FAILED), STAY, CLERKS),
    ],
    final=(SendState.SUCCEEDED, SendState.NOT_NEEDED),
)


class Notice(StrEnum):
    """Who has a record's failure. With neither, nobody has been told yet."""

    # It is in its batch's open task.
    ASKED = auto()
    # The statement's cycle has it, or the clerk closed the task.
    HANDED_OVER = auto()


class BatchState(Labelled):
    SENDING = "SENDING", "发送中", "active"
    WITH_CLERK = "WITH_CLERK", "待对账员处理", "waiting"
    COMPLETED = "COMPLETED", "已结束"


class BatchStep(StrEnum):
    QUEUE = "QUEUE"
    NOTE = "NOTE"
    SETTLE = "SETTLE"


BATCH = Lifecycle(
    "send_batch",
    "发送批次",
    [
        Move("create", "发起", NEW, BatchState.SENDING, SYSTEM, wakes="sends_owed"),
        # Also after its end: a mass-send or an SMS can fail days later.
        Move("ask_clerk", "转交对账员", tuple(BatchState), BatchState.WITH_CLERK, SYSTEM),
        Move("retry", "重试", (BatchState.WITH_CLERK,), BatchState.SENDING, SYSTEM),
        Move("close", "不再重试", (BatchState.WITH_CLERK,), BatchState.COMPLETED, SYSTEM),
        Move("complete", "结束", (BatchState.SENDING, BatchState.WITH_CLERK), BatchState.COMPLETED, SYSTEM),
    ],
    final=(BatchState.COMPLETED,),
)


def waiver(closing: int, *, auto_send: bool, send_without_debt: bool) -> Sending | None:
    """Why a scheduled statement need not be sent, if it need not."""
    if not auto_send:
        return Sending.SWITCHED_OFF
    return Sending.NO_DEBT if closing <= 0 and not send_without_debt else None


def outcome_of(delivery: DeliveryState, kind: TargetKind) -> Outcome:
    if delivery is DeliveryState.PENDING:
        return Outcome.SENDING
    return Outcome.SENT_TO_STAFF if delivery is DeliveryState.SENT and kind.is_internal else Outcome(delivery)


def record_state(outcomes: Collection[Outcome]) -> SendState:
    """A record succeeds only when every target has its message."""
    weightiest = min(outcomes, key=list(Outcome).index)
    if weightiest is Outcome.WAITING:
        return SendState.WAITING
    if weightiest in TROUBLED:
        return SendState.FAILED
    return SendState.SENDING if weightiest in (Outcome.SENDING, *AWAITED) else SendState.SUCCEEDED


def standing(latest: Collection[Outcome], *, checked: bool) -> Sending:
    """A statement's, from the latest result for each of its targets."""
    weightiest = min(latest, key=list(Outcome).index)
    if weightiest is Outcome.WAITING and not checked:
        return Sending.HELD
    return Sending.QUEUED if weightiest in MOVING else Sending(weightiest)
