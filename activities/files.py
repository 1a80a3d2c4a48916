"""Joins the file store to the record of what is in it. Used by routes, the intake watcher and activities."""

import hashlib
from uuid import UUID

from anyio import BrokenWorkerProcess, fail_after, to_process

from domain.core.errors import Invalid
from domain.files import pictures
from domain.files.rules import PICTURED, Purpose, content_type_of, plain_name
from domain.files.tables import StoredFile
from gateways.errors import Rejected
from gateways.store import Store

_RENDER_SECONDS = 120


async def put(
    store: Store, tenant_id: UUID, purpose: Purpose, name: str, content: bytes, *, trusted: bool = False
) -> StoredFile:
    """Check and store the bytes, and give the row that an action then creates.

    The key is the content's hash, so doing this twice stores one object. A picture is opened to prove that it is
    whole, unless we made it ourselves (`trusted`).
    """
    content_type = content_type_of(purpose, content)
    sha256 = hashlib.sha256(content).hexdigest()
    file = StoredFile(
        purpose=purpose,
        name=plain_name(name),
        content_type=content_type,
        size=len(content),
        sha256=sha256,
        object_key=f"{tenant_id}/{sha256}",
    )
    if content_type in PICTURED and not trusted:
        file.pages = (await _render(store, file, content, page=1)).pages
    await store.put(file.object_key, content, content_type)
    return file


async def original(store: Store, file: StoredFile) -> bytes:
    content = await store.get(file.object_key)
    if content is None or hashlib.sha256(content).hexdigest() != file.sha256:
        raise Rejected("FILE_DAMAGED", "文件在存储中已丢失或被改动")
    return content


async def picture(store: Store, file: StoredFile, page: int) -> bytes:
    """One page as an upright JPEG, rendered when it is first wanted."""
    if jpeg := await store.get(file.preview_key(page)):
        return jpeg
    return (await _render(store, file, await original(store, file), page)).jpeg


async def _render(store: Store, file: StoredFile, content: bytes, page: int) -> pictures.Preview:
    try:
        with fail_after(_RENDER_SECONDS):
            preview = await to_process.run_sync(pictures.preview, content, file.content_type, page, cancellable=True)
    except (TimeoutError, BrokenWorkerProcess):
        raise Invalid.field("file", "文件无法打开，可能已损坏或过于复杂") from None
    await store.put(file.preview_key(page), preview.jpeg, "image/jpeg")
    return preview
