"""WeCom's API for a self-built application: tokens, uploads, messages and sign-in."""

import hashlib
import json
import re
import secrets
import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from starlette.datastructures import UploadFile

from sandbox.books import Books
from sandbox.faults import Faults
from sandbox.records import App, WeComOperation
from sandbox.wecom import cards
from sandbox.wecom.callbacks import Callbacks
from sandbox.wecom.replies import Refusal, Reply
from sandbox.wecom.sign_in import SignIn

TOKEN_SECONDS = 7200
MEDIA_SECONDS = 3 * 24 * 3600
TEXT_BYTES = 2048
FILE_BYTES = range(6, 20 * 1024 * 1024 + 1)
SENDS_PER_MEMBER = {60: 30, 3600: 1000}  # seconds: messages
DUPLICATE_SECONDS = range(1, 4 * 3600 + 1)


@dataclass
class Token:
    corp_id: str
    agent_id: int
    expires_at: float
    revoked: bool = False


class WeComStandIn:
    def __init__(self, books: Books, faults: Faults) -> None:
        self._books = books
        self._faults = faults
        self._tokens: dict[str, Token] = {}
        self._cards = cards.Cards(books)
        self._sign_in = SignIn(books)
        self.callbacks = Callbacks(books, self._cards)
        self.router = APIRouter(prefix="/wecom")
        self.router.get("/cgi-bin/gettoken")(self._gettoken)
        self.router.post("/cgi-bin/media/upload")(self._upload)
        self.router.post("/cgi-bin/message/send")(self._send)
        self.router.post("/cgi-bin/message/update_template_card")(self._update)
        self.router.get("/cgi-bin/auth/getuserinfo")(self._getuserinfo)
        self.router.get("/connect/oauth2/authorize")(self._sign_in.authorize)

    def register(self, app: App) -> None:
        self._books.put("apps", corp_id=app.corp_id, agent_id=app.agent_id, secret=app.secret)
        for member in app.members:
            self._books.put("members", corp_id=app.corp_id, agent_id=app.agent_id, member=member.lower())

    def end_tokens(self, corp_id: str, revoked: bool) -> None:
        for token in self._tokens.values():
            if token.corp_id == corp_id:
                token.expires_at, token.revoked = 0, revoked

    async def _gettoken(self, request: Request, corpid: str = "", corpsecret: str = "") -> Response:
        return await self.answer(request, "gettoken", corpid, lambda: self._issue_token(corpid, corpsecret))

    async def _upload(self, request: Request, access_token: str = "", type: str = "") -> Response:
        file = await uploaded_file(request)
        corp_id = self.corp_of(access_token)
        return await self.answer(
            request, "upload", corp_id, lambda: self.store(self.check(access_token).corp_id, type, file)
        )

    async def _send(self, request: Request, access_token: str = "") -> Response:
        body = await request.body()
        message = json_object(body)
        return await self.answer(
            request,
            "send",
            self.corp_of(access_token),
            lambda: self._deliver(self.check(access_token), body, message),
            member=str(message.get("touser")),
            kind=str(message.get("msgtype")),
        )

    async def _update(self, request: Request, access_token: str = "") -> Response:
        body = await request.body()

        def update() -> Reply:
            token, change = self.check(access_token), json_object(body)
            _check_envelope(token, body, change)
            code, members = str(change.get("response_code")), change.get("userids", [])
            self._cards.update(token.corp_id, code, members, change.get("template_card", {}))
            return {}

        return await self.answer(request, "update", self.corp_of(access_token), update)

    async def _getuserinfo(self, request: Request, access_token: str = "", code: str = "") -> Response:
        corp_id = self.corp_of(access_token)
        return await self.answer(
            request, "getuserinfo", corp_id, lambda: self._sign_in.redeem(self.check(access_token).corp_id, code)
        )

    async def answer(
        self, request: Request, operation: WeComOperation, corp_id: str, act: Callable[[], Reply], **call: str
    ) -> Response:
        def reply() -> Response:
            try:
                return JSONResponse({"errcode": 0, "errmsg": "ok", **act()})
            except Refusal as refusal:
                return JSONResponse(refusal.reply)

        self._books.put("requests", corp_id=corp_id, operation=operation)
        return await self._faults.around(request, "wecom", operation, reply, corp_id=corp_id, **call)

    def corp_of(self, access_token: str) -> str:
        return self._tokens[access_token].corp_id if access_token in self._tokens else ""

    def _issue_token(self, corp_id: str, secret: str) -> Reply:
        if not corp_id:
            raise Refusal(41002, "corpid missing")
        if not secret:
            raise Refusal(41004, "corpsecret missing")
        if not self._books.find("apps", corp_id=corp_id):
            raise Refusal(40013, "invalid corpid")
        apps = self._books.find("apps", corp_id=corp_id, secret=secret)
        if not apps:
            raise Refusal(40001, "invalid credential")
        value = secrets.token_urlsafe(48)
        self._tokens[value] = Token(corp_id, apps[0]["agent_id"], time.time() + TOKEN_SECONDS)
        return {"access_token": value, "expires_in": TOKEN_SECONDS}

    def check(self, access_token: str) -> Token:
        if not access_token:
            raise Refusal(41001, "access_token missing")
        token = self._tokens.get(access_token)
        if token is None or token.revoked:
            raise Refusal(40014, "invalid access_token")
        if token.expires_at <= time.time():
            raise Refusal(42001, "access_token expired")
        return token

    def store(self, owner: str, kind: str, file: tuple[str, bytes] | None) -> Reply:
        if kind != "file":
            raise Refusal(40004, "invalid media type")
        if file is None:
            raise Refusal(44001, "empty media data")
        name, content = file
        if len(content) not in FILE_BYTES:
            raise Refusal(40006, "invalid file size")
        media_id, now = secrets.token_urlsafe(32), time.time()
        self._books.put("media", media_id=media_id, corp_id=owner, file_name=name, content=content, uploaded_at=now)
        return {"type": kind, "media_id": media_id, "created_at": str(int(now))}

    def media(self, owner: str, media_id: str) -> sqlite3.Row:
        found = self._books.find("media", media_id=media_id, corp_id=owner)
        if not found:
            raise Refusal(40007, "invalid media_id")
        if found[0]["uploaded_at"] + MEDIA_SECONDS <= time.time():
            raise Refusal(40145, "media_id expired")
        return found[0]

    def _deliver(self, token: Token, body: bytes, message: Reply) -> Reply:
        _check_envelope(token, body, message)
        payload = self._payload(token, message)
        members, invalid = self._recipients(token, str(message.get("touser", "")))
        digest = hashlib.sha256(token.corp_id.encode() + body).hexdigest()
        if self._is_duplicate(message, digest):
            # WeCom does not document this reply, so it is the least helpful one that a client could meet.
            return {"invaliduser": invalid}
        card = message["template_card"] if payload["kind"] == "template_card" else {}
        self._cards.admit(token.corp_id, card)
        msgid, app = secrets.token_urlsafe(24), {"corp_id": token.corp_id, "agent_id": token.agent_id}
        for member in members:
            if self._has_quota(token, member):
                self._books.put(
                    "messages", msgid=msgid, member=member, digest=digest, sent_at=time.time(), **app, **payload
                )
                if card:
                    self._cards.keep(token.corp_id, msgid, member, card)
        code = {"response_code": self._cards.new_code(token.corp_id, msgid)} if cards.is_interactive(card) else {}
        return {"invaliduser": invalid, "msgid": msgid, **code}

    def _payload(self, token: Token, message: Reply) -> dict[str, str]:
        match message:
            case {"msgtype": "text", "text": {"content": str(text)}} if text:
                cut = text.encode()[:TEXT_BYTES].decode(errors="replace")
                return {"kind": "text", "text": cut, "media_id": ""}
            case {"msgtype": "text"}:
                raise Refusal(44004, "empty content")
            case {"msgtype": "template_card", "template_card": dict(card)}:
                cards.check(card)
                return {"kind": "template_card", "text": cards.words_of(card), "media_id": ""}
            case {"msgtype": "file", "file": {"media_id": str(media_id)}}:
                self.media(token.corp_id, media_id)
                return {"kind": "file", "text": "", "media_id": media_id}
            case {"msgtype": "file"}:
                raise Refusal(41006, "media_id missing")
        raise Refusal(40008, "invalid message type")

    def _recipients(self, token: Token, touser: str) -> tuple[list[str], str]:
        known = {row["member"] for row in self._books.find("members", corp_id=token.corp_id, agent_id=token.agent_id)}
        named = known if touser == "@all" else set(touser.lower().split("|"))
        if len(named) > 1000 and touser != "@all":
            raise Refusal(40032, "invalid userid list size")
        invalid = "|".join(sorted(named - known))
        if not named & known:
            raise Refusal(81013, "user & party & tag all invalid", invaliduser=invalid)
        return sorted(named & known), invalid

    def _is_duplicate(self, message: Reply, digest: str) -> bool:
        if message.get("enable_duplicate_check") != 1:
            return False
        seconds = message.get("duplicate_check_interval", 1800)
        if seconds not in DUPLICATE_SECONDS:
            raise Refusal(40058, "invalid duplicate_check_interval")
        return any(row["sent_at"] > time.time() - seconds for row in self._books.find("messages", digest=digest))

    def _has_quota(self, token: Token, member: str) -> bool:
        """Past the quota WeCom discards the message and does not say so."""
        recent = "select count(*) from messages where corp_id = ? and agent_id = ? and member = ? and sent_at > ?"
        return all(
            self._books.sql(recent, token.corp_id, token.agent_id, member, time.time() - seconds)[0][0] < limit
            for seconds, limit in SENDS_PER_MEMBER.items()
        )


def _check_envelope(token: Token, body: bytes, message: Reply) -> None:
    if not message:
        raise Refusal(47001, "data format error")
    if b"\\u" in re.sub(rb"\\\\", b"", body):
        raise Refusal(40033, "invalid charset")
    if message.get("agentid") != token.agent_id:
        raise Refusal(40056, "invalid agentid")


def json_object(body: bytes) -> Reply:
    with suppress(ValueError):
        if isinstance(parsed := json.loads(body), dict):
            return parsed
    return {}


async def uploaded_file(request: Request) -> tuple[str, bytes] | None:
    async with request.form() as form:
        part = form.get("media")
        return (part.filename, await part.read()) if isinstance(part, UploadFile) and part.filename else None
