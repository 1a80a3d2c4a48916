"""What each WeCom member received, shown as a chat whose cards can be tapped."""

import time
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Form, HTTPException, Response
from fastapi.responses import RedirectResponse

from sandbox.books import Books
from sandbox.pages import download, page
from sandbox.wecom.callbacks import Callbacks
from sandbox.wecom.sign_in import MEMBER_COOKIE

Posted = Annotated[str, Form()]


def chat_router(books: Books, callbacks: Callbacks) -> APIRouter:
    router = APIRouter(prefix="/wecom")

    @router.get("/")
    async def chat(corp_id: str = "", member: str = "") -> Response:
        members = books.sql(
            "select corp_id, member, count(msgid) as received from members left join messages"
            " using (corp_id, agent_id, member) group by corp_id, member order by max(sent_at) desc"
        )
        if members and not member:
            corp_id, member = members[0]["corp_id"], members[0]["member"]
        messages = books.messages(corp_id, member)
        shown = page("chat.html", members=members, corp_id=corp_id, member=member.lower(), messages=messages)
        shown.set_cookie(MEMBER_COOKIE, member, path="/wecom")
        return shown

    @router.post("/tap")
    async def tap(corp_id: Posted, member: Posted, msgid: Posted, key: Posted) -> Response:
        for message in books.messages(corp_id, member):
            if message.msgid == msgid and message.card:
                await callbacks.send(callbacks.of_tap(message, key, int(time.time())))
                return RedirectResponse(f"/wecom/?{urlencode({'corp_id': corp_id, 'member': member})}", 303)
        raise HTTPException(404)

    @router.get("/files/{media_id}")
    async def file(media_id: str) -> Response:
        for media in books.find("media", media_id=media_id):
            return download(media["file_name"], media["content"])
        raise HTTPException(404)

    return router
