"""What each WeCom member received, shown as a chat."""

from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Response

from sandbox.books import Books
from sandbox.pages import page


def chat_router(books: Books) -> APIRouter:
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
        return page("chat.html", members=members, corp_id=corp_id, member=member.lower(), messages=messages)

    @router.get("/files/{media_id}")
    async def download(media_id: str) -> Response:
        for media in books.find("media", media_id=media_id):
            disposition = f"attachment; filename*=UTF-8''{quote(media['file_name'], safe='')}"
            return Response(media["content"], 200, {"Content-Disposition": disposition}, "application/octet-stream")
        raise HTTPException(404)

    return router
