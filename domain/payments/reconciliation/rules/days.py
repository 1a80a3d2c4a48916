"""A reconciliation's lifecycle, and WeChat Pay's calendar of bills."""

from datetime import date, datetime, time, timedelta

from domain.core.actor import SYSTEM, Role
from domain.core.errors import Invalid
from domain.core.lifecycle import NEW, STAY, Lifecycle, Move
from domain.core.values import Labelled
from domain.payments.reconciliation.rules.bills import Bill
from domain.payments.reconciliation.rules.cells import BEIJING

A_DAY = timedelta(days=1)
READY_AFTER = timedelta(hours=10)
# WeChat Pay keeps a bill for three months.
KEPT = timedelta(days=89)
# So near midnight, the two sides may date a trade differently.
EDGE = timedelta(minutes=5)


class DayState(Labelled):
    FETCHING = "FETCHING", "获取账单中", "active"
    COMPARING = "COMPARING", "比对中", "active"
    ASKING = "ASKING", "向微信查询中", "active"
    BLOCKED = "BLOCKED", "缺少可用账单", "bad"
    DIFFERENT = "DIFFERENT", "有差异", "bad"
    AGREED = "AGREED", "一致", "good"
    EXPLAINED = "EXPLAINED", "已由财务查明", "good"


_S = DayState
WITH_FINANCE = (_S.BLOCKED, _S.DIFFERENT)
DONE = (_S.AGREED, _S.EXPLAINED)
_RESTING = (_S.FETCHING, *WITH_FINANCE, *DONE)
_CONCLUDING = (_S.COMPARING, *WITH_FINANCE)
_FINANCE = frozenset({Role.FINANCE}) | SYSTEM
RECONCILIATION = Lifecycle(
    "reconciliation",
    "每日对账",
    [
        Move("create", "开始对账", NEW, _S.FETCHING, _FINANCE, wakes="opened"),
        Move("rerun", "重新获取账单", _RESTING, _S.FETCHING, _FINANCE, wakes="rerun"),
        Move("upload", "上传账单", _RESTING, _S.COMPARING, _FINANCE, wakes="uploaded"),
        Move("recheck", "重新比对", _RESTING, _S.COMPARING, _FINANCE, wakes="rerun"),
        Move("postpone", "稍后再获取", (_S.FETCHING,), STAY, SYSTEM, routine=True),
        Move("receive", "取得账单", (_S.FETCHING,), _S.COMPARING, SYSTEM),
        Move("compare", "比对", (_S.COMPARING,), STAY, SYSTEM),
        Move("ask", "向微信查询", (_S.COMPARING,), _S.ASKING, SYSTEM),
        Move("answer", "查询完毕", (_S.ASKING,), _S.COMPARING, SYSTEM),
        Move("block", "交给财务", (_S.FETCHING, _S.COMPARING, _S.DIFFERENT), _S.BLOCKED, SYSTEM),
        Move("differ", "发现差异", (_S.COMPARING,), _S.DIFFERENT, SYSTEM),
        Move("agree", "对账一致", (_S.COMPARING,), _S.AGREED, SYSTEM),
        Move("explain", "说明差异", WITH_FINANCE, STAY, _FINANCE, wakes="explained"),
        Move("close", "均已查明", _CONCLUDING, _S.EXPLAINED, SYSTEM),
    ],
    final=DONE,
)


def start_of(day: date) -> datetime:
    return datetime.combine(day, time(), BEIJING)


def day_of(moment: datetime) -> date:
    return moment.astimezone(BEIJING).date()


def latest_ready(now: datetime) -> date:
    return day_of(now - READY_AFTER) - A_DAY


def is_kept(day: date, now: datetime) -> bool:
    return day >= day_of(now) - KEPT


def ensure_over(day: date, now: datetime) -> None:
    if day.year < 2000:
        raise Invalid.field("day", "请检查年份")
    if day >= day_of(now):
        raise Invalid.field("day", "一天的账单在次日 10:00 后才有，请选择今天以前的日期")


def unfit(bill: Bill, day: date, mchid: str) -> str | None:
    """Why a bill cannot stand for this day of this merchant, if it cannot."""
    if bill.faults:
        return "账单与自己的汇总不符。" + "；".join(fault.chinese for fault in bill.faults)
    if others := bill.merchants - {mchid, ""}:
        return f"这是商户号 {min(others)[:32]} 的账单，不是 {mchid} 的"
    start, end = start_of(day) - EDGE, start_of(day + A_DAY) + EDGE
    if stray := next((trade for trade in bill.trades if not start <= trade.at < end), None):
        return f"第 {stray.row} 行是 {day_of(stray.at)} 的交易，不是 {day} 的。每份账单只能有一天的交易"
    return None
