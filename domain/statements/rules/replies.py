"""What a customer may do with a statement, and how one who does nothing is chased."""

from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from domain.core.actor import SYSTEM
from domain.core.errors import Invalid
from domain.core.lifecycle import NEW, STAY, Lifecycle, Move
from domain.core.money import grouped
from domain.core.values import Input, Labelled, Name, Shape
from domain.statements.rules.sheet import Line
from domain.statements.rules.states import CLERKS

MOST_LINES = 50
MOST_OPEN_DISPUTES = 5


class LinkState(Labelled):
    ISSUED = "ISSUED", "有效", "good"
    REVOKED = "REVOKED", "已撤销"


LINK = Lifecycle(
    "statement_link",
    "对账链接",
    [
        Move("create", "生成", NEW, LinkState.ISSUED, SYSTEM),
        Move("revoke", "撤销", (LinkState.ISSUED,), LinkState.REVOKED, CLERKS),
    ],
    final=(LinkState.REVOKED,),
)


class ReplyState(Labelled):
    UNOPENED = "UNOPENED", "未查看"
    OPENED = "OPENED", "已查看，未确认", "active"
    DISPUTED = "DISPUTED", "有异议", "bad"
    ANSWERED = "ANSWERED", "异议已答复", "waiting"
    CONFIRMED = "CONFIRMED", "已确认", "good"


# The next move is the customer's.
AWAITED = (ReplyState.UNOPENED, ReplyState.OPENED, ReplyState.ANSWERED)
UNCONFIRMED = (*AWAITED, ReplyState.DISPUTED)

# A customer has no account: holding the link is the permission, so their moves are made with the platform's rights.
REPLY = Lifecycle(
    "statement_reply",
    "客户回执",
    [
        Move("create", "发出链接", NEW, ReplyState.UNOPENED, SYSTEM),
        Move("open", "查看", (ReplyState.UNOPENED,), ReplyState.OPENED, SYSTEM),
        Move("dispute", "提出异议", UNCONFIRMED, ReplyState.DISPUTED, SYSTEM, wakes="disputed"),
        Move("answer", "答复完毕", (ReplyState.DISPUTED,), ReplyState.ANSWERED, SYSTEM),
        Move("confirm", "确认无误", UNCONFIRMED, ReplyState.CONFIRMED, SYSTEM),
        Move("vouch", "登记客户确认", UNCONFIRMED, ReplyState.CONFIRMED, CLERKS),
    ],
    final=(ReplyState.CONFIRMED,),
)


class DisputeState(Labelled):
    OPEN = "OPEN", "等待答复", "waiting"
    UPHELD = "UPHELD", "异议成立", "good"
    EXPLAINED = "EXPLAINED", "核实无误", "active"
    DROPPED = "DROPPED", "已随确认撤回"


DISPUTE = Lifecycle(
    "statement_dispute",
    "异议",
    [
        Move("create", "提出", NEW, DisputeState.OPEN, SYSTEM, routine=True),
        Move("uphold", "答复：异议成立", (DisputeState.OPEN,), DisputeState.UPHELD, SYSTEM),
        Move("explain", "答复：核实无误", (DisputeState.OPEN,), DisputeState.EXPLAINED, SYSTEM),
        Move("drop", "撤回", (DisputeState.OPEN,), DisputeState.DROPPED, SYSTEM),
    ],
    final=(DisputeState.UPHELD, DisputeState.EXPLAINED, DisputeState.DROPPED),
)


class RoundState(Labelled):
    WAITING = "WAITING", "等待客户确认", "active"
    REMINDED = "REMINDED", "已提醒", "active"
    WITH_CLERK = "WITH_CLERK", "待对账员跟进", "waiting"
    CLOSED = "CLOSED", "已结束", "good"


_RUNNING = (RoundState.WAITING, RoundState.REMINDED, RoundState.WITH_CLERK)

# A round's `Progress.step` once it awaits nobody.
ALL_REPLIED = "ALL_REPLIED"

ROUND = Lifecycle(
    "statement_round",
    "催确认",
    [
        Move("create", "开始等待", NEW, RoundState.WAITING, SYSTEM, wakes="statements_sent"),
        Move("remind", "提醒客户", (RoundState.WAITING,), STAY, SYSTEM),
        Move("finish_reminding", "提醒完毕", (RoundState.WAITING,), RoundState.REMINDED, SYSTEM),
        Move("ask_clerk", "转交对账员", (RoundState.REMINDED,), RoundState.WITH_CLERK, SYSTEM),
        Move("remind_again", "再提醒一次", (RoundState.WITH_CLERK,), RoundState.WAITING, SYSTEM),
        Move("close", "不再催", (RoundState.WITH_CLERK,), RoundState.CLOSED, SYSTEM),
        Move("complete", "已无待确认的对账单", _RUNNING, RoundState.CLOSED, SYSTEM),
    ],
    final=(RoundState.CLOSED,),
)

Reason = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300)]


class Confirmation(Input):
    name: Name


class Vouching(Confirmation):
    # How the customer said so.
    note: Reason


class Objection(Input):
    """Both count from 0. With no `goods` it is about the whole document, and with no `entry` about no one line."""

    entry: int | None = Field(default=None, ge=0)
    goods: int | None = Field(default=None, ge=0)
    reason: Reason

    @model_validator(mode="after")
    def _goods_are_of_an_entry(self) -> Self:
        if self.goods is not None and self.entry is None:
            raise ValueError("请指明商品所在的单据")
        return self


class NewDispute(Input):
    name: Name
    phone: Annotated[str, StringConstraints(strip_whitespace=True, max_length=30)] | None = None
    lines: list[Objection] = Field(min_length=1, max_length=MOST_LINES)


class DisputedLine(Shape):
    entry: int | None
    goods: int | None
    # The line in words, as the statement shows it.
    subject: str
    reason: str


def disputed_lines(objections: Sequence[Objection], lines: Sequence[Line]) -> list[DisputedLine]:
    disputed = []
    for index, objection in enumerate(objections):
        try:
            disputed.append(DisputedLine(**objection.model_dump(), subject=_subject(objection, lines)))
        except IndexError:
            raise Invalid.field(f"lines[{index}].reason", "对账单上没有这一行，请刷新后重新选择") from None
    return disputed


def _subject(objection: Objection, lines: Sequence[Line]) -> str:
    if objection.entry is None:
        return "其他问题"
    line = lines[objection.entry]
    if objection.goods is None:
        return f"{line.day} {line.summary} {line.number}，{grouped(line.change)} 元"
    goods = line.goods[objection.goods]
    return f"{line.day} {line.summary} {line.number}，{goods.item or '未写品名的商品'} {grouped(goods.amount)} 元"
