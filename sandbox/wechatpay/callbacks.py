"""Tells merchants what happened, again and again until they accept it."""

import asyncio
import json
from uuid import uuid4

import httpx

from sandbox.client import connection
from sandbox.wechatpay.calls import LOOPBACK, Reply
from sandbox.wechatpay.keys import Keys, seal
from sandbox.wechatpay.records import Entry, Forgery, Merchant, Notice, SignedCallback, rfc3339
from sandbox.wechatpay.store import Store

ANSWER_SECONDS = 5
RETRY_SECONDS = (15, 15, 30, 180, 600, 1200, 1800, 1800, 1800, 3600, 10_800, 10_800, 10_800, 21_600, 21_600)
_ORIGINAL_TYPES = {"TRANSACTION": "transaction", "REFUND": "refund", "MCHTRANSFER": "mch_payment"}


def notice_of(entry: Entry, event_type: str, resource: Reply) -> Notice:
    url = entry.asked.get("notify_url", "")
    return Notice(
        mch_id=entry.mch_id, number=str(uuid4()), about=entry.number, url=url, event_type=event_type, resource=resource
    )


async def post(callback: SignedCallback, copies: int = 1, seconds: float = 60) -> list[httpx.Response]:
    async with connection(seconds) as http:
        posts = (http.post(callback.url, headers=callback.headers, content=callback.body) for _ in range(copies))
        return await asyncio.gather(*posts)


class Callbacks:
    def __init__(self, store: Store, keys: Keys) -> None:
        self._store = store
        self._keys = keys
        self._sending: set[asyncio.Task[None]] = set()
        self._signed = 0

    def announce(self, merchant: Merchant, notice: Notice) -> None:
        # Nothing leaves this machine.
        if merchant.terms.callbacks == "drop" or httpx.URL(notice.url).host not in LOOPBACK:
            notice.state = "dropped"
        elif merchant.terms.callbacks == "hold":
            notice.state = "held"
        else:
            self._keep_trying(merchant, notice, merchant.terms.callback_delay_seconds)
        self._store.keep(notice)

    async def release(self, merchant: Merchant, *, newest_first: bool) -> None:
        """Each held callback has been answered before the next is sent."""
        for notice in self._store.all(Notice, merchant, state="held")[:: -1 if newest_first else 1]:
            notice.state = "sending"
            if wait := await self._attempt(self._store.keep(notice)):
                self._keep_trying(merchant, notice, wait * merchant.terms.callback_retry_scale)

    def signed(
        self, merchant: Merchant, notice: Notice, forged: Forgery | None = None, seconds_ago: int = 0
    ) -> SignedCallback:
        original_type = _ORIGINAL_TYPES[notice.event_type.partition(".")[0]]
        api_key = uuid4().hex if forged == "wrong_api_key" else merchant.api_v3_key
        resource = seal(api_key, json.dumps(notice.resource, ensure_ascii=False), original_type)
        event = {"id": notice.number, "create_time": rfc3339(notice.at), "event_type": notice.event_type}
        sealed = {"resource_type": "encrypt-resource", "resource": resource | {"original_type": original_type}}
        body = json.dumps(event | {"summary": "通知"} | sealed, ensure_ascii=False).encode()
        self._signed += 1
        headers = self._keys.sign(merchant, body, merchant.public_key_id * (self._signed % 2), forged, seconds_ago)
        return SignedCallback(url=notice.url, headers=headers | {"Content-Type": "application/json"}, body=body)

    def _keep_trying(self, merchant: Merchant, notice: Notice, first_wait: float) -> None:
        async def deliver() -> None:
            await asyncio.sleep(first_wait)
            while wait := await self._attempt(notice):  # noqa: ASYNC110 (the documented retries)
                await asyncio.sleep(wait * merchant.terms.callback_retry_scale)

        task = asyncio.create_task(deliver())
        self._sending.add(task)
        task.add_done_callback(self._sending.discard)

    async def _attempt(self, notice: Notice) -> int | None:
        """Return the wait before the next attempt, if there is to be one."""
        merchant = self._store.merchant_of(notice)
        try:
            answers = await post(self.signed(merchant, notice), merchant.terms.callback_copies, ANSWER_SECONDS)
        except httpx.HTTPError:
            answers = []
        notice.attempts += 1
        if any(answer.status_code in (200, 204) for answer in answers):
            notice.state = "accepted"
        elif notice.attempts > len(RETRY_SECONDS):
            notice.state = "given_up"
        self._store.keep(notice)
        return RETRY_SECONDS[notice.attempts - 1] if notice.state == "sending" else None
