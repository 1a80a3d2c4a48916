"""`SandboxControl.wechatpay`: opens merchants, acts as their payers and payees, and reads their books."""

import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import date, datetime
from typing import TYPE_CHECKING, Any, Literal

import httpx

from sandbox.client import connection, eventually
from sandbox.records import Fault, WeChatPayOperation
from sandbox.wechatpay.callbacks import post
from sandbox.wechatpay.phone import USER_COOKIE
from sandbox.wechatpay.records import Account, Forgery, MerchantBooks, Order, SignedCallback, Terms, Transfer, openid_of

if TYPE_CHECKING:
    from playwright.async_api import Page

__all__ = ["NO_WAITS", "WECHAT_USER_AGENT", "MerchantControl", "WeChatPayControl", "post"]

# Yesterday's bill is ready at midnight.
NO_WAITS = {"refund_gap_seconds": 0, "share_wait_seconds": 0, "bill_ready_hours": 24}
WECHAT_USER_AGENT = "Mozilla/5.0 (Linux; Android 14) AppleWebKit/537.36 Mobile Safari/537.36 MicroMessenger/8.0.50"
_BRIDGE = """
window.WeixinJSBridge = {
  invoke: (method, given, done) => window.askWeChat(method, given).then(done),
  call() {},
  on() {},
};
addEventListener("DOMContentLoaded", () => document.dispatchEvent(new Event("WeixinJSBridgeReady")));
"""


@dataclass(frozen=True)
class WeChatPayControl:
    call: Callable[..., Awaitable[bytes]]
    sandbox_url: str

    async def open_merchant(self, mch_id: str | None = None, **terms: Any) -> "MerchantControl":
        """`terms` are fields of `Terms`."""
        mch_id = mch_id or f"1{secrets.randbelow(10**9):09}"
        opened = await self.call("PUT", f"wechatpay/{mch_id}", Terms(**terms).model_dump())
        return MerchantControl(self, Account.model_validate_json(opened))


@dataclass(frozen=True)
class MerchantControl:
    """A `number` is the merchant's own: `out_trade_no`, `out_refund_no`, `out_bill_no` or `out_order_no`."""

    control: WeChatPayControl
    account: Account

    async def set(self, **terms: Any) -> None:
        """Change fields of `Terms`. What is under way ends by the new ones."""
        await self._call("PATCH", "", terms)

    def fault(self, operation: WeChatPayOperation, **effects: Any) -> Fault:
        """For `SandboxControl.fault`. A `reference` narrows it to one number."""
        return Fault(system="wechatpay", operation=operation, corp_id=self.account.mch_id, **effects)

    async def books(self) -> MerchantBooks:
        return MerchantBooks.model_validate_json(await self._call("GET", "/books"))

    async def request_count(self, operation: WeChatPayOperation) -> int:
        """Every request that arrived, refused or not."""
        return int(await self._call("GET", "/request-count", operation=operation))

    def openid(self, user: str = "payer") -> str:
        return openid_of(self.account.app_id, user)

    async def sign_in(self, authorize_url: str, user: str = "payer") -> str:
        """Return the address that WeChat sends this user back to, with its `code` and `state`."""
        async with connection(cookies={USER_COOKIE: user}) as http:
            response = await http.get(authorize_url)
        return response.headers["location"] if response.is_redirect else response.raise_for_status().text

    async def open_in_wechat(self, page: "Page", user: str = "payer", *, agrees: bool = True) -> None:
        """Make a page this user's WeChat, with a `WeixinJSBridge`. Its context needs `WECHAT_USER_AGENT`."""

        async def ask(method: str, given: dict[str, str]) -> dict[str, str]:
            name = "get_brand_wcpay_request" if method == "getBrandWCPayRequest" else method
            if not agrees:
                return {"err_msg": f"{name}:cancel"}
            try:
                await self.invoke(method, given, user)
            except httpx.HTTPStatusError as error:
                return {"err_msg": f"{name}:fail", "err_desc": error.response.text}
            return {"err_msg": f"{name}:ok"}

        await page.context.add_cookies([{"name": USER_COOKIE, "value": user, "url": self.control.sandbox_url}])
        await page.expose_function("askWeChat", ask)
        await page.add_init_script(_BRIDGE)

    async def invoke(self, method: str, given: dict[str, str], user: str = "payer") -> None:
        """`getBrandWCPayRequest` or `requestMerchantTransfer`, without a browser."""
        await self._call("POST", "/bridge", {"user": user, "method": method, "given": given})

    async def unpaid_order(self) -> Order:
        """The newest, once there is one."""

        async def unpaid() -> list[Order]:
            return [order for order in (await self.books()).orders if order.state == "NOTPAY"]

        return (await eventually(unpaid, "an unpaid order"))[-1]

    async def pay(self, number: str | None = None, *, coupon: int = 0, at: datetime | None = None) -> Order:
        """Pay an order; by default `unpaid_order`."""
        paying = {"number": number or (await self.unpaid_order()).number, "coupon": coupon, "at": at and at.isoformat()}
        return Order.model_validate_json(await self._call("POST", "/pay", paying))

    async def scan(self, code_url: str) -> Order:
        """Pay the order behind a QR code."""
        return Order.model_validate_json(await self._call("POST", "/scan", {"code_url": code_url}))

    async def waiting_transfer(self) -> Transfer:
        """The newest that waits for its payee, once there is one."""

        async def waiting() -> list[Transfer]:
            return [each for each in (await self.books()).transfers if each.state == "WAIT_USER_CONFIRM"]

        return (await eventually(waiting, "a transfer to confirm"))[-1]

    async def confirm(self, number: str | None = None) -> None:
        """Confirm a transfer; by default `waiting_transfer`."""
        await self._call("POST", "/confirm", {"number": number or (await self.waiting_transfer()).number})

    async def end_refund(self, number: str, state: Literal["SUCCESS", "CLOSED", "ABNORMAL"]) -> None:
        """End one that is PROCESSING, or resolve one that is ABNORMAL."""
        await self._call("POST", "/end-refund", {"number": number, "state": state})

    async def pay_outside(
        self, number: str, amount: int, description: str = "门店收款", at: datetime | None = None
    ) -> Order:
        """A payment that another of the merchant's systems took."""
        paying = {"number": number, "amount": amount, "description": description, "at": at and at.isoformat()}
        return Order.model_validate_json(await self._call("POST", "/outside-payments", paying))

    async def refund_outside(self, order_no: str, number: str, amount: int) -> None:
        """A refund made on WeChat Pay's own site."""
        await self._call("POST", "/outside-refunds", {"order_no": order_no, "number": number, "amount": amount})

    async def redate(self, number: str, at: datetime) -> None:
        """Move an order, refund, transfer or sharing in time: into yesterday's bill, or past a deadline."""
        await self._call("POST", "/redate", {"number": number, "at": at.isoformat()})

    async def release_callbacks(self, *, newest_first: bool = False) -> None:
        """Send those held so far, one after another."""
        await self._call("POST", "/release", {"newest_first": newest_first})

    async def callback(
        self,
        number: str,
        *,
        forged: Forgery | None = None,
        seconds_ago: int = 0,
        amount: int | None = None,
        **changes: Any,
    ) -> SignedCallback:
        """For `post`. It claims success for what has not ended, and `changes` replace fields, such as `mchid`."""
        asked = {"number": number, "forged": forged, "seconds_ago": seconds_ago, "amount": amount, "changes": changes}
        return SignedCallback.model_validate_json(await self._call("POST", "/callback", asked))

    async def bill(self, day: date) -> bytes:
        """Made from the books, ready or not."""
        return await self._call("GET", f"/bills/{day}")

    async def replace_bill(self, day: date, content: bytes | None, sha1: str | None = None) -> None:
        """Serve this as the day's bill, under its true hash or the one given. None brings the real bill back."""
        await self._call("DELETE" if content is None else "PUT", f"/bills/{day}", content, sha1=sha1)

    async def _call(self, method: str, path: str, body: object = None, **query: str | None) -> bytes:
        return await self.control.call(method, f"wechatpay/{self.account.mch_id}{path}", body, **query)
