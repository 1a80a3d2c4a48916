"""WeCom's group robots."""

import base64
import hashlib
import time
from contextlib import suppress
from uuid import uuid4

from fastapi import Request, Response

from sandbox.books import Books
from sandbox.channels.parcels import Attachment, Parcel, Parcels
from sandbox.wecom.api import TEXT_BYTES, WeComStandIn, json_object, uploaded_file
from sandbox.wecom.replies import Refusal, Reply

PER_MINUTE = 20
PICTURE_BYTES = 2 * 1024 * 1024


class Robots:
    """A robot's key stands where a corp id would: in faults, request counts and the ownership of media."""

    def __init__(self, books: Books, wecom: WeComStandIn) -> None:
        self._books = books
        self._parcels = Parcels(books)
        self._wecom = wecom
        wecom.router.post("/cgi-bin/webhook/send")(self._send)
        wecom.router.post("/cgi-bin/webhook/upload_media")(self._upload)

    def add(self, group: str) -> str:
        key = str(uuid4())
        self._books.put("robots", key=key, name=group)
        return key

    async def _upload(self, request: Request, key: str = "", type: str = "") -> Response:
        file = await uploaded_file(request)

        def store() -> Reply:
            self._group_of(key)
            return self._wecom.store(key, type, file)

        return await self._wecom.answer(request, "robot_upload", key, store)

    async def _send(self, request: Request, key: str = "") -> Response:
        message = json_object(await request.body())
        kind = str(message.get("msgtype"))
        return await self._wecom.answer(request, "robot_send", key, lambda: self._post(key, message), kind=kind)

    def _post(self, key: str, message: Reply) -> Reply:
        parcel = Parcel(channel="robot", account=key, address=self._group_of(key))
        match message:
            case {"msgtype": "text", "text": {"content": str(text)}} if text:
                if len(text.encode()) > TEXT_BYTES:
                    raise Refusal(40058, "text.content exceed max length")
                parcel.text = text
            case {"msgtype": "file", "file": {"media_id": str(media_id)}}:
                media = self._wecom.media(key, media_id)
                parcel.files = [Attachment(name=media["file_name"], content=media["content"])]
            case {"msgtype": "image", "image": {"base64": str(encoded), "md5": str(md5)}}:
                parcel.files = [_picture(encoded, md5)]
            case _:
                raise Refusal(40008, "invalid message type")
        if self._parcels.count_since(time.time() - 60, key, parcel.address) >= PER_MINUTE:
            raise Refusal(45009, "api freq out of limit")
        self._parcels.keep(parcel)
        return {}

    def _group_of(self, key: str) -> str:
        for robot in self._books.find("robots", key=key):
            return str(robot["name"])
        raise Refusal(93000, "invalid webhook url")


def _picture(encoded: str, md5: str) -> Attachment:
    with suppress(ValueError):
        content = base64.b64decode(encoded, validate=True)
        is_png = content.startswith(b"\x89PNG")
        is_whole = hashlib.md5(content, usedforsecurity=False).hexdigest() == md5
        if is_whole and len(content) <= PICTURE_BYTES and (is_png or content.startswith(b"\xff\xd8")):
            return Attachment(name="图片.png" if is_png else "图片.jpg", content=content)
    raise Refusal(40009, "invalid image")
