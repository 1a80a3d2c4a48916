"""The line's lifecycles, and its state sets, none of which stands in for another."""

from enum import IntEnum

from domain.core.actor import SYSTEM, Role
from domain.core.lifecycle import NEW, STAY, Lifecycle, Move
from domain.core.values import Labelled

CLERKS = frozenset({Role.CLERK})
READERS = CLERKS | {Role.ADMIN}


class CycleState(Labelled):
    FREEZING = "FREEZING", "结算中", "active"
    RENDERING = "RENDERING", "生成文件中", "active"
    SENDING = "SENDING", "发送中", "active"
    DELIVERING = "DELIVERING", "等待发送结果", "active"
    WITH_CLERK = "WITH_CLERK", "待对账员处理", "waiting"
    COMPLETED = "COMPLETED", "已完成", "good"


# A cycle's `Progress.step` while it can do nothing but wait.
HELD = "HELD"

_AFTER_SENDING = (CycleState.DELIVERING, CycleState.WITH_CLERK)

CYCLE = Lifecycle(
    "statement_cycle",
    "对账批次",
    [
        Move("create", "到期出账", NEW, CycleState.FREEZING, SYSTEM, wakes="period_due"),
        Move("finish_freezing", "结算完毕", (CycleState.FREEZING,), CycleState.RENDERING, SYSTEM),
        Move("finish_rendering", "文件生成完毕", (CycleState.RENDERING,), CycleState.SENDING, SYSTEM),
        Move("finish_sending", "消息排队完毕", (CycleState.SENDING,), CycleState.DELIVERING, SYSTEM),
        Move("ask_clerk", "转交对账员", _AFTER_SENDING, CycleState.WITH_CLERK, SYSTEM),
        Move("retry", "重试", (*_AFTER_SENDING, CycleState.COMPLETED), CycleState.FREEZING, SYSTEM | CLERKS, "retried"),
        # Other customers' messages may still be on their way.
        Move("close", "不再重试", (CycleState.WITH_CLERK,), CycleState.DELIVERING, SYSTEM),
        Move("complete", "完成", _AFTER_SENDING, CycleState.COMPLETED, SYSTEM),
    ],
    final=(CycleState.COMPLETED,),
)


class GenerationState(Labelled):
    WAITING = "WAITING", "待生成", "waiting"
    # Frozen, with its file still to come.
    RUNNING = "RUNNING", "生成中", "active"
    SUCCEEDED = "SUCCEEDED", "已生成", "good"
    FAILED = "FAILED", "生成失败", "bad"

    @property
    def code(self) -> int:
        return list(GenerationState).index(self)


class StatementState(Labelled):
    DRAFT = "DRAFT", "草稿", "waiting"
    CHECKED = "CHECKED", "已核对", "good"
    # Kept, so that what a customer was once sent can still be shown.
    REPLACED = "REPLACED", "已被替换"
    DELETED = "DELETED", "已删除"

    @property
    def code(self) -> int | None:
        return LIVE.index(self) if self in LIVE else None


LIVE = (StatementState.DRAFT, StatementState.CHECKED)
STALE = "之前的对账单已有变动，请先重新生成这一张"

STATEMENT = Lifecycle(
    "statement",
    "对账单",
    [
        Move("create", "到期生成", NEW, StatementState.CHECKED, SYSTEM),
        Move("draft", "手工生成", NEW, StatementState.DRAFT, CLERKS),
        Move("check", "核对", (StatementState.DRAFT,), StatementState.CHECKED, CLERKS),
        Move("uncheck", "取消核对", (StatementState.CHECKED,), StatementState.DRAFT, CLERKS),
        Move("mark_stale", "标为需重新生成", LIVE, STAY, SYSTEM),
        Move("regenerate", "重新生成", (*LIVE, StatementState.DELETED), StatementState.REPLACED, CLERKS),
        Move("delete", "删除", LIVE, StatementState.DELETED, CLERKS),
    ],
    final=(StatementState.REPLACED,),
)


class Sending(Labelled):
    """Where a statement stands, over all its send records. Only `sends.standing` works it out."""

    OWED = "OWED", "未发送", "waiting"
    HELD = "HELD", "待核对后发送", "waiting"
    QUEUED = "QUEUED", "发送中", "active"
    AWAITING_STAFF = "AWAITING_STAFF", "待员工确认群发", "waiting"
    AWAITING_RECEIPT = "AWAITING_RECEIPT", "等待短信回执", "active"
    SENT = "SENT", "已发给客户", "good"
    SENT_TO_STAFF = "SENT_TO_STAFF", "已发给员工", "good"
    FAILED = "FAILED", "发送失败", "bad"
    UNKNOWN = "UNKNOWN", "结果未知", "bad"
    NO_TARGET = "NO_TARGET", "没有可用的发送对象", "bad"
    NO_DEBT = "NO_DEBT", "无欠款，无需发送"
    SWITCHED_OFF = "SWITCHED_OFF", "策略设为不发送"

    @property
    def status(self) -> "SentStatus":
        return {"good": SentStatus.SENT, "bad": SentStatus.FAILED}.get(self.tone, SentStatus.NO)


class SentStatus(IntEnum):
    NO = 0
    SENT = 1
    FAILED = 2
