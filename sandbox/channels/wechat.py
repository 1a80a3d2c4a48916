"""A WeChat official account's template messages and their receipts. The accounts are the stand-in merchants' own."""

import hashlib
import re
import secrets
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

import httpx
from fastapi import APIRouter, BackgroundTasks, HTTPException, Request, Response
from fastapi.responses import JSONResponse

from sandbox.books import Books
from sandbox.channels.parcels import Parcel, Parcels
from sandbox.client import connection
from sandbox.faults import Faults
from sandbox.records import Receiver, Record
from sandbox.wechatpay.store import Store
from sandbox.wecom.callbacks import as_xml, sealed

DUPLICATES_DROPPED_FOR = timedelta(minutes=10)
_KEYWORD = re.compile(r"\{\{(([a-z_]+)[0-9]+)\.DATA\}\}")
_VALUES = {"thing": r".{1,20}", "time": r"[0-9年月日:~ -]{4,40}"}


class OfficialAccount(Record):
    app_id: str
    # Their texts, by id, with keywords such as `{{thing1.DATA}}`.
    templates: dict[str, str]
    # Its `corp_id` is the AppID.
    receiver: Receiver | None = None


class Follower(Record):
    """Until this is set, everybody follows."""

    openid: str
    manner: Literal["follows", "left", "blocks"]


class WeChatStandIn:
    def __init__(self, books: Books, faults: Faults, merchants: Store) -> None:
        self._books = books
        self._faults = faults
        self._merchants = merchants
        self._parcels = Parcels(books)
        self._tokens: dict[str, str] = {}
        self.router = APIRouter()
        self.router.post("/wechat/cgi-bin/stable_token")(self._token)
        self.router.post("/wechat/cgi-bin/message/template/send")(self._call)
        self.router.post("/_sandbox/channels/official-accounts")(self._register)
        self.router.post("/_sandbox/channels/followers")(self._set_follower)

    async def _register(self, account: OfficialAccount) -> None:
        """As WeChat's console does, save an address only once it has answered a challenge."""
        if receiver := account.receiver:
            query = {"timestamp": str(int(time.time())), "nonce": str(secrets.randbits(30))}
            query["signature"] = hashlib.sha1("".join(sorted([receiver.token, *query.values()])).encode()).hexdigest()
            query["echostr"] = str(secrets.randbits(60))
            async with connection() as http:
                if (await http.get(receiver.url, params=query)).text != query["echostr"]:
                    raise HTTPException(409, "the address did not answer the challenge")
        self._books.put("official_accounts", app_id=account.app_id, body=account.model_dump_json())

    async def _set_follower(self, follower: Follower) -> None:
        self._books.put("followers", **follower.model_dump())

    async def _token(self, body: dict[str, Any]) -> Response:
        merchant = self._merchants.merchant(app_id=body.get("appid") or "?")
        if body.get("grant_type") != "client_credential":
            return _answer(40002)
        if not merchant or body.get("secret") != merchant.app_secret:
            return _answer(40125 if merchant else 40013)
        token = self._tokens.setdefault(merchant.app_id, secrets.token_urlsafe(24))
        return JSONResponse({"access_token": token, "expires_in": 7200})

    async def _call(self, request: Request, body: dict[str, Any], access_token: str = "") -> Response:
        app_id = next((app_id for app_id, token in self._tokens.items() if token == access_token), None)
        if app_id is None:
            return _answer(40001)
        return await self._faults.around(request, "wechat", "send", lambda: self._send(app_id, body), corp_id=app_id)

    def _send(self, app_id: str, body: dict[str, Any]) -> Response:
        rows, openid = self._books.find("official_accounts", app_id=app_id), body.get("touser") or ""
        if not (rows and openid):
            return _answer(40003 if rows else 48001)
        account = OfficialAccount.model_validate_json(rows[0]["body"])
        if not (template := account.templates.get(body.get("template_id", ""))):
            return _answer(40037)
        values = {keyword: datum["value"] for keyword, datum in body.get("data", {}).items()}
        if not all(
            re.fullmatch(_VALUES[kind], values.get(keyword, "")) for keyword, kind in _KEYWORD.findall(template)
        ):
            return _answer(47003)
        manner = next((row["manner"] for row in self._books.find("followers", openid=openid)), "follows")
        if manner == "left":
            return _answer(43004)
        reference, since = body.get("client_msg_id", ""), datetime.now(UTC) - DUPLICATES_DROPPED_FOR
        for earlier in self._parcels.find("wechat", account=app_id, address=openid):
            if reference and earlier.reference == reference and earlier.at > since:
                return _answer(0, msgid=int(earlier.id))
        text = _KEYWORD.sub(lambda keyword: values[keyword[1]], template)
        parcel = Parcel(
            id=str(secrets.randbits(62)),
            channel="wechat",
            account=app_id,
            address=openid,
            origin=body["template_id"],
            text=f"{text}\n{body.get('url', '')}".strip(),
            reference=reference,
            fate="unreachable" if manner == "blocks" else "arrived",
        )
        response = _answer(0, msgid=int(self._parcels.keep(parcel).id))
        if account.receiver:
            response.background = afterwards = BackgroundTasks()
            # WeChat repeats a push whose answer it missed. The stand-in always does.
            for _ in range(2):
                afterwards.add_task(_push_receipt, account.receiver, parcel)
        return response


async def _push_receipt(receiver: Receiver, parcel: Parcel) -> None:
    at, status = int(time.time()), "success" if parcel.fate == "arrived" else "failed:user block"
    heading = {"ToUserName": "gh_sandbox", "FromUserName": parcel.address, "MsgType": "event"}
    event = as_xml(**heading, CreateTime=at, Event="TEMPLATESENDJOBFINISH", MsgID=int(parcel.id), Status=status)
    query, encrypted = sealed(receiver, event, at)
    body = as_xml(ToUserName="gh_sandbox", Encrypt=encrypted)
    with suppress(httpx.HTTPError):
        async with connection() as http:
            await http.post(receiver.url, params=query | {"encrypt_type": "aes"}, content=body)


def _answer(errcode: int, **more: int) -> Response:
    return JSONResponse({"errcode": errcode, "errmsg": "refused" if errcode else "ok", **more})
