"""OAuth inside WeCom. A browser is the member whose chat page it opened last."""

import re
import secrets
import time
from typing import Annotated

import httpx
from fastapi import Cookie, HTTPException, Response
from fastapi.responses import RedirectResponse

from sandbox.books import Books
from sandbox.wecom.replies import Refusal, Reply

MEMBER_COOKIE = "wecom_member"
CODE_SECONDS = 300


class SignIn:
    def __init__(self, books: Books) -> None:
        self._books = books
        self._codes: dict[tuple[str, str], tuple[str, float]] = {}

    async def authorize(
        self,
        appid: str,
        redirect_uri: str,
        response_type: str,
        scope: str,
        state: str = "",
        member: Annotated[str, Cookie(alias=MEMBER_COOKIE)] = "",
    ) -> Response:
        if (response_type, scope) != ("code", "snsapi_base") or not re.fullmatch(r"[A-Za-z0-9]{0,128}", state):
            raise HTTPException(400, "invalid response_type, scope or state")
        # The trusted domain is taken to be that of the application's callback address.
        back = httpx.URL(redirect_uri)
        if back.netloc not in {httpx.URL(row["url"]).netloc for row in self._books.find("callbacks", corp_id=appid)}:
            raise HTTPException(400, "redirect_uri is not on the trusted domain")
        code = secrets.token_urlsafe(24)
        self._codes[appid, code] = (member, time.time() + CODE_SECONDS)
        return RedirectResponse(str(back.copy_merge_params({"code": code, "state": state})), 302)

    def redeem(self, corp_id: str, code: str) -> Reply:
        member, expires_at = self._codes.pop((corp_id, code), ("", 0))
        if expires_at <= time.time():
            raise Refusal(40029, "invalid code")
        is_member = self._books.find("members", corp_id=corp_id, member=member.lower())
        return {"userid": member} if is_member else {"openid": secrets.token_urlsafe(20)}
