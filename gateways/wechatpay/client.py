"""WeChat Pay's API v3, for a direct merchant. Amounts are in fen.

Every write is safe to repeat with the same number and the same arguments. A query gives None for a number that
WeChat Pay has never seen.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta, timezone
from functools import lru_cache, partial
from typing import IO, Any
from urllib.parse import quote, urlencode

import httpx
from pydantic import BaseModel

from gateways.wechatpay import bills, callbacks
from gateways.wechatpay.keys import Credentials, stamp
from gateways.wechatpay.values import AccountType, Event, Order, Refund, Return, Sharing, Transfer
from gateways.wechatpay.wire import Name, Wire

_CHINA = timezone(timedelta(hours=8))
_ORDERS = "/v3/pay/transactions"
_REFUNDS = "/v3/refund/domestic/refunds"
_SHARING = "/v3/profitsharing"
_TRANSFERS = "/v3/fund-app/mch-transfer/transfer-bills"
_COMMISSION = "1005"
# A transfer of less is refused if it names its payee.
_NAMED_FROM = 30


@dataclass(frozen=True)
class NewOrder:
    out_trade_no: str
    total: int
    description: str
    expires_at: datetime | None = None
    # Freezes the money until it is shared or unfrozen.
    profit_sharing: bool = False


@dataclass(frozen=True)
class Receiver:
    type: AccountType
    account: str = field(repr=False)
    amount: int
    description: str


class _Nothing(BaseModel):
    pass


class _Native(BaseModel):
    code_url: str


class _Prepaid(BaseModel):
    prepay_id: str


class WeChatPay:
    def __init__(self, http: httpx.AsyncClient, base_url: str) -> None:
        # A wire holds fetched certificates. Changed credentials get a new one.
        self._wire = lru_cache(maxsize=256)(partial(Wire, http, base_url))

    def client(self, credentials: Credentials, notify_url: str) -> "Client":
        return Client(self._wire(credentials), notify_url)


class Client:
    def __init__(self, wire: Wire, notify_url: str) -> None:
        self._wire = wire
        self.mchid, self.appid = wire.credentials.mchid, wire.credentials.appid
        self.notify_url = notify_url

    async def native_order(self, order: NewOrder) -> str:
        """The `code_url` to show as a QR code. It lasts two hours; the same call renews it."""
        return (await self._wire.post(_Native, f"{_ORDERS}/native", self._ordering(order))).code_url

    async def jsapi_order(self, order: NewOrder, openid: str) -> str:
        """The `prepay_id`. It lasts two hours; the same call renews it."""
        body = self._ordering(order) | {"payer": {"openid": openid}}
        return (await self._wire.post(_Prepaid, f"{_ORDERS}/jsapi", body)).prepay_id

    def jsapi_parameters(self, prepay_id: str) -> dict[str, str]:
        """What a page gives to `WeixinJSBridge.invoke("getBrandWCPayRequest", …)`."""
        timestamp, nonce = stamp()
        signed = {"appId": self.appid, "timeStamp": timestamp, "nonceStr": nonce, "package": f"prepay_id={prepay_id}"}
        return signed | {"signType": "RSA", "paySign": self._wire.credentials.sign(*signed.values())}

    async def find_order(self, out_trade_no: str) -> Order | None:
        return await self._wire.find(Order, _at(f"{_ORDERS}/out-trade-no", out_trade_no, mchid=self.mchid))

    async def close_order(self, out_trade_no: str) -> None:
        """Refused if the order was paid. After any refusal, query it."""
        await self._wire.post(_Nothing, _at(f"{_ORDERS}/out-trade-no", out_trade_no) + "/close", {"mchid": self.mchid})

    async def refund(
        self, out_trade_no: str, out_refund_no: str, *, refund: int, total: int, reason: str | None = None
    ) -> Refund:
        """`total` is the whole order's. The payer sees `reason`."""
        body = {
            "out_trade_no": out_trade_no,
            "out_refund_no": out_refund_no,
            "reason": _fitted(reason or "", 80) or None,
            "notify_url": self.notify_url,
            "amount": {"refund": refund, "total": total, "currency": "CNY"},
        }
        return await self._wire.post(Refund, _REFUNDS, body)

    async def find_refund(self, out_refund_no: str) -> Refund | None:
        return await self._wire.find(Refund, _at(_REFUNDS, out_refund_no))

    async def add_receiver(
        self, type: AccountType, account: str, name: str | None = None, relation: str = "PARTNER"
    ) -> None:
        """Before the first share. A merchant needs its full registered name."""
        body = {"appid": self.appid, "type": type, "account": account, "relation_type": relation}
        await self._wire.post(_Nothing, f"{_SHARING}/receivers/add", body | {"name": Name(name) if name else None})

    async def share(
        self, transaction_id: str, out_order_no: str, receivers: Sequence[Receiver], *, unfreeze_rest: bool = False
    ) -> Sharing:
        """No callback follows: poll `find_sharing`."""
        body = {
            "appid": self.appid,
            "transaction_id": transaction_id,
            "out_order_no": out_order_no,
            "receivers": [vars(each) | {"description": _fitted(each.description, 80)} for each in receivers],
            "unfreeze_unsplit": unfreeze_rest,
        }
        return await self._wire.post(Sharing, f"{_SHARING}/orders", body)

    async def unfreeze(self, transaction_id: str, out_order_no: str, description: str) -> Sharing:
        """With the number of an earlier share, WeChat Pay reports success and does nothing."""
        body = {"transaction_id": transaction_id, "out_order_no": out_order_no, "description": _fitted(description, 80)}
        return await self._wire.post(Sharing, f"{_SHARING}/orders/unfreeze", body)

    async def find_sharing(self, transaction_id: str, out_order_no: str) -> Sharing | None:
        return await self._wire.find(Sharing, _at(f"{_SHARING}/orders", out_order_no, transaction_id=transaction_id))

    async def return_share(
        self, out_order_no: str, out_return_no: str, *, return_mchid: str, amount: int, description: str
    ) -> Return:
        """Only from a merchant that has agreed to it, never from a person."""
        body = {
            "out_order_no": out_order_no,
            "out_return_no": out_return_no,
            "return_mchid": return_mchid,
            "amount": amount,
            "description": _fitted(description, 80),
        }
        return await self._wire.post(Return, f"{_SHARING}/return-orders", body)

    async def find_return(self, out_order_no: str, out_return_no: str) -> Return | None:
        return await self._wire.find(Return, _at(f"{_SHARING}/return-orders", out_return_no, out_order_no=out_order_no))

    async def transfer(
        self, out_bill_no: str, *, openid: str, amount: int, remark: str, job: str, name: str | None = None
    ) -> Transfer:
        """Pay for work. `job` is the payee's kind of work; `name` is checked by WeChat, and needed from ¥2,000."""
        remark = _fitted(remark, 32, in_bytes=False)
        report = {"岗位类型": _fitted(job, 32, in_bytes=False), "报酬说明": remark}
        body = {
            "appid": self.appid,
            "out_bill_no": out_bill_no,
            "openid": openid,
            "user_name": Name(name) if name and amount >= _NAMED_FROM else None,
            "transfer_amount": amount,
            "transfer_remark": remark,
            "transfer_scene_id": _COMMISSION,
            "transfer_scene_report_infos": [{"info_type": kind, "info_content": text} for kind, text in report.items()],
            "notify_url": self.notify_url,
        }
        return await self._wire.post(Transfer, _TRANSFERS, body)

    async def find_transfer(self, out_bill_no: str) -> Transfer | None:
        return await self._wire.find(Transfer, _at(f"{_TRANSFERS}/out-bill-no", out_bill_no))

    async def cancel_transfer(self, out_bill_no: str) -> Transfer:
        """Possible until the payee confirms. CANCELING is not yet the end."""
        return await self._wire.post(Transfer, _at(f"{_TRANSFERS}/out-bill-no", out_bill_no) + "/cancel", {})

    async def download_bill(self, day: date, into: IO[bytes]) -> str | None:
        """Write the day's bill of all trades, unzipped, and give its checked SHA-1. None if there were no trades.

        Raises `NotReady` until WeChat Pay has made it. After any failure, discard what was written.
        """
        return await bills.download(self._wire, day, into)

    async def read_callback(self, headers: Mapping[str, str], body: bytes, until: float) -> Event:
        """Raises `Unverified` unless WeChat Pay signed it, just now, for this merchant's key."""
        return await callbacks.read(self._wire, httpx.Headers(headers, encoding="utf-8"), body, until)

    def _ordering(self, order: NewOrder) -> dict[str, Any]:
        return {
            "appid": self.appid,
            "mchid": self.mchid,
            "description": _fitted(order.description, 127),
            "out_trade_no": order.out_trade_no,
            "time_expire": order.expires_at and order.expires_at.astimezone(_CHINA).isoformat(timespec="seconds"),
            "notify_url": self.notify_url,
            "amount": {"total": order.total, "currency": "CNY"},
            "settle_info": {"profit_sharing": True} if order.profit_sharing else None,
        }


def _at(collection: str, number: str, **query: str) -> str:
    return f"{collection}/{quote(number, safe='')}{'?' if query else ''}{urlencode(query)}"


def _fitted(text: str, limit: int, *, in_bytes: bool = True) -> str:
    """One line that WeChat Pay takes: it refuses longer text, and characters of four bytes such as emoji."""
    line = " ".join(re.sub("[\U00010000-\U0010ffff]", "□", text).split())
    return line.encode()[:limit].decode(errors="ignore") if in_bytes else line[:limit]
