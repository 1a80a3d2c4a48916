"""A payment's lifecycle, and what the gateway or finance may say of one."""

import hashlib
import unicodedata
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated, Literal
from uuid import UUID

from pydantic import AfterValidator, Field

from domain.core.actor import SYSTEM, Role
from domain.core.errors import NotFound
from domain.core.lifecycle import NEW, STAY, Lifecycle, Move
from domain.core.values import Input, Labelled, Moment, Name, Note
from domain.payments.rules.charges import LARGEST_AMOUNT


class Method(Labelled):
    JSAPI = "JSAPI", "微信内支付"
    NATIVE = "NATIVE", "微信扫码"
    CASH = "CASH", "现金"
    BANK = "BANK", "银行转账"


BY_WECHAT = (Method.JSAPI, Method.NATIVE)


class PaymentState(Labelled):
    WAITING = "WAITING", "待支付", "waiting"
    CLOSING = "CLOSING", "关闭中", "active"
    PAID = "PAID", "已收款", "good"
    CLOSED = "CLOSED", "未支付，已关闭"
    # WeChat Pay says that it is paid, but with another amount or to another merchant. Nothing is booked.
    MISMATCHED = "MISMATCHED", "与微信不符", "bad"
    REVERSED = "REVERSED", "已冲正"


UNDECIDED = (PaymentState.WAITING, PaymentState.CLOSING)
UNPAID = (*UNDECIDED, PaymentState.CLOSED, PaymentState.MISMATCHED)
# What the workflow reads in place of PAID, until the excess has been asked back.
OVERPAID = "OVERPAID"
# For one charge. Each order is a workflow, and anyone with the link can open one.
ORDERS_AN_HOUR = 20
# For this long, a call that timed out may still be on its way.
LONGEST_IN_FLIGHT = timedelta(minutes=1)
# Why finance gets a payout or a refund that an operator kept back after a restore.
WITHHELD = "系统从备份恢复过，这笔钱可能已经付过。请先核对微信商户平台和银行流水"
_PAID = (PaymentState.PAID,)
_FINANCE = frozenset({Role.FINANCE})
PAYMENT = Lifecycle(
    "payment",
    "收款",
    [
        Move("create", "发起支付", NEW, PaymentState.WAITING, SYSTEM, wakes="opened"),
        Move("record", "登记收款", NEW, PaymentState.PAID, _FINANCE | SYSTEM),
        Move("place", "已向微信下单", (PaymentState.WAITING,), STAY, SYSTEM),
        Move("look", "查询结果", UNDECIDED, STAY, SYSTEM, routine=True),
        Move("hurry", "要求立即查询", (PaymentState.WAITING,), STAY, _FINANCE | SYSTEM, wakes="hurried", routine=True),
        Move("withdraw", "不再收取", (PaymentState.WAITING,), PaymentState.CLOSING, SYSTEM, wakes="withdrawn"),
        Move("close", "已关闭", UNDECIDED, PaymentState.CLOSED, SYSTEM, wakes="closed"),
        # Money that came is booked, whatever we had concluded.
        Move("pay", "已支付", UNPAID, PaymentState.PAID, SYSTEM, wakes="paid"),
        Move("doubt", "微信的通知与订单不符", tuple(PaymentState), STAY, SYSTEM, wakes="doubted"),
        Move("check", "财务已核对", tuple(PaymentState), STAY, SYSTEM),
        Move("give_up", "未入账，交给财务", UNDECIDED, PaymentState.MISMATCHED, SYSTEM),
        Move("return_excess", "申请退还多收款", _PAID, STAY, SYSTEM),
        Move("refund", "已退款", _PAID, STAY, SYSTEM),
        Move("ask_reversal", "申请冲正", _PAID, STAY, _FINANCE, wakes="reversal_asked"),
        Move("keep", "不予冲正", _PAID, STAY, SYSTEM),
        Move("reverse", "冲正", _PAID, PaymentState.REVERSED, SYSTEM),
    ],
    final=(PaymentState.PAID, PaymentState.CLOSED, PaymentState.MISMATCHED, PaymentState.REVERSED),
)


class UnknownNumber(NotFound):
    """WeChat Pay speaks of an order, a refund or a transfer that we do not have. Nothing has been written."""


@dataclass(frozen=True)
class Paid:
    """WeChat Pay's word that an order is paid, whether a callback, a query or a reconciliation brought it."""

    out_trade_no: str
    mchid: str
    transaction_id: str
    # The order's total, before coupons.
    amount: int
    paid_at: datetime


def _as_printed(serial: str) -> str:
    """Spaces, letter case and full-width digits do not make another serial."""
    return "".join(unicodedata.normalize("NFKC", serial).split()).upper()


Serial = Annotated[Name, AfterValidator(_as_printed)]


class NewReceipt(Input):
    method: Literal["CASH", "BANK"]
    amount: int = Field(gt=0, le=LARGEST_AMOUNT, strict=True, description="In fen.")
    serial: Annotated[str | None, Field(max_length=64), AfterValidator(lambda it: _as_printed(it or "") or None)] = None
    transfer_total: int | None = Field(
        default=None, gt=0, le=LARGEST_AMOUNT, strict=True, description="In fen, for a transfer that pays several."
    )
    voucher_id: UUID
    received_at: Moment | None = None
    overpaid: bool = Field(default=False, description="Confirms an amount above what is outstanding.")
    note: Note | None = None


def next_look(now: datetime, opened_at: datetime, expires_at: datetime, least_seconds: float) -> datetime:
    """Most orders are paid at once or never, so the pauses grow with an order's age."""
    return min(now + max(timedelta(seconds=least_seconds), (now - opened_at) / 3), expires_at)


def trade_number(tenant_id: UUID, reference: str, ordinal: int, amount: int) -> str:
    """The same after a restore, so that WeChat Pay refuses to take a payment that we have forgotten a second time."""
    return "P" + hashlib.sha256(f"{tenant_id}/{reference}/{ordinal}/{amount}".encode()).hexdigest()[:31].upper()
