"""WeChat Pay's refusals, sorted by what may be done next.

A refusal speaks of one call. It says nothing of an earlier call with the same number whose outcome was unknown.
"""

import re
from contextlib import suppress

import httpx
from pydantic import BaseModel, Field, ValidationError

from gateways.calls import Vendor
from gateways.errors import GatewayError, Rejected, Unavailable

WECHAT_PAY = Vendor("WECHATPAY", "微信支付")


class Missing(Rejected):
    """WeChat Pay has nothing under this number."""


class AlreadyPaid(Rejected):
    """The order cannot be closed or made again. Query it."""


class OrderClosed(Rejected):
    """The order's number is spent."""


class NotAllowed(Rejected):
    """The merchant's keys or permissions are wrong. An administrator can mend that."""


class FundsShort(Unavailable):
    """Repeat with the same number once the merchant has topped up."""


class NotReady(Unavailable):
    """The bill is still being made, or the payment is too fresh to share."""


class BillDamaged(Unavailable):
    """What was downloaded is not what WeChat Pay announced."""


class Unverified(GatewayError):
    """A reply or a callback that cannot be shown to come from WeChat Pay."""


_NOTHING = Missing, "微信支付没有这条记录"
_KNOWN: dict[str, tuple[type[GatewayError], str]] = {
    "ORDER_NOT_EXIST": _NOTHING,
    "RESOURCE_NOT_EXISTS": _NOTHING,
    "NOT_FOUND": _NOTHING,
    "NO_STATEMENT_EXIST": (Missing, "这一天没有交易，所以没有账单"),
    "STATEMENT_CREATING": (NotReady, "微信支付还在生成账单"),
    "NOT_ENOUGH": (FundsShort, "商户账户余额不足，请到微信支付商户平台充值"),
    "ORDERPAID": (AlreadyPaid, "订单已支付"),
    "ORDER_PAID": (AlreadyPaid, "订单已支付"),
    "ORDER_CLOSED": (OrderClosed, "订单已关闭"),
    "OUT_TRADE_NO_USED": (Rejected, "这个商户订单号已被使用"),
    "SIGN_ERROR": (NotAllowed, "微信支付不认可签名，请检查商户号、商户 API 证书和服务器的时钟"),
    "NO_AUTH": (NotAllowed, "商户没有这项权限，请到微信支付商户平台开通"),
    "MCH_NOT_EXISTS": (NotAllowed, "商户号不存在"),
    "APPID_MCHID_NOT_MATCH": (NotAllowed, "AppID 还没有与商户号绑定"),
}
# These too can follow a request that was acted on.
_UNSETTLED = {"SYSTEM_ERROR", "BANK_ERROR", "FREQUENCY_LIMITED", "FREQUENCY_LIMIT_EXCEED", "RATELIMIT_EXCEEDED"}
# A share that comes too early has no code of its own.
_TOO_EARLY = "订单处理中"


class _Refusal(BaseModel):
    code: str = Field(pattern=r"^\w{1,64}$")
    message: str = ""


def refusal(response: httpx.Response, unanswered: type[GatewayError]) -> GatewayError:
    """The error for any answer but 200 and 204."""
    said = None
    with suppress(ValidationError):
        said = _Refusal.model_validate_json(response.content)
    if said is None:
        return WECHAT_PAY.unreadable(unanswered)
    code = f"{WECHAT_PAY.code}_{said.code}"
    if not response.is_client_error or response.status_code == 429 or said.code in _UNSETTLED:
        return unanswered(code, "微信支付系统繁忙")
    if _TOO_EARLY in said.message:
        return NotReady(code, "微信支付还在处理这笔订单")
    if said.code in _KNOWN:
        kind, reason = _KNOWN[said.code]
        return kind(code, reason)
    return Rejected(code, f"微信支付没有受理请求：{_without_values(said.message) or said.code}")


def _without_values(message: str) -> str:
    """One code covers many causes, so finance needs the words. They may quote an openid or an account."""
    words = re.sub(r"[A-Za-z0-9_-]*\d[A-Za-z0-9_-]*", lambda found: found[0] if len(found[0]) < 8 else "…", message)
    return words[:200]
