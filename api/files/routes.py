from datetime import datetime
from typing import Annotated
from urllib.parse import quote
from uuid import UUID

from fastapi import APIRouter, Form, Response, UploadFile

from activities import files
from api.dependencies import Call, Calling, Read, Write
from api.envelope import Envelope, ok
from api.files.links import Links, holder_of_link
from domain.core.values import Shape
from domain.files import actions
from domain.files.rules import PDF, POLICIES, Purpose
from domain.files.tables import StoredFile

router = APIRouter(tags=["files"])


class FileFacts(Shape):
    id: UUID
    purpose: Purpose
    content_type: str
    size: int
    sha256: str
    pages: int | None
    purged: bool


class FileLinks(FileFacts):
    name: str
    url: str
    picture_urls: list[str]
    expires_at: datetime


class Access(Shape):
    actor_id: UUID
    actor_name: str
    page: int | None
    at: datetime
    ip: str | None
    device: str | None


async def receive(call: Call, purpose: Purpose, upload: UploadFile) -> StoredFile:
    """Store an upload's bytes, before the action that records it."""
    call.actor.require(*POLICIES[purpose].uploaders)
    return await files.put(
        call.services.store, call.actor.tenant_id, purpose, upload.filename or "", await upload.read()
    )


@router.post("/api/files")
async def upload_file(file: UploadFile, purpose: Annotated[Purpose, Form()], write: Write) -> Envelope[FileFacts]:
    """Each purpose has its own limits on size and type. The type is judged by content, not by name."""
    return await write(FileFacts, actions.register, await receive(write, purpose, file))


@router.get("/api/files/{file_id}")
@router.get("/api/hss/files/{file_id}/signed-url")
async def link_to_file(file_id: UUID, tx: Read, call: Calling) -> Envelope[FileLinks]:
    """Expiring links to the original, and to each page as an upright JPEG."""
    file = await tx.get(StoredFile, file_id)
    links, base = Links(call.services, tx.actor), call.services.settings.base_url
    return ok(
        FileLinks(
            **FileFacts.model_validate(file).model_dump(),
            name=file.name,
            url=base + links.original(file.id),
            picture_urls=[base + links.picture(file.id, page + 1) for page in range(min(file.pages or 0, 200))],
            expires_at=links.expires_at,
        )
    )


@router.get("/api/files/{file_id}/accesses")
async def list_file_accesses(file_id: UUID, tx: Read) -> Envelope[list[Access]]:
    """The latest thousand openings of the file's links."""
    accesses = await actions.accesses(tx, [await tx.get(StoredFile, file_id)], latest=1000)
    return ok([Access.model_validate(access) for access in accesses])


@router.get("/links/files/{token}", response_class=Response)
async def open_file_link(token: str, call: Calling) -> Response:
    services = call.services
    claims = services.signer.read("file", token)
    page = int(claims["page"]) or None
    actor = await holder_of_link(services, UUID(claims["sub"]))
    async with services.database.begin(actor, call.origin) as tx:
        file = await actions.record_access(tx, UUID(claims["file"]), page)
    if page:
        jpeg = await files.picture(services.store, file, page)
        return Response(jpeg, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=300"})
    return download(file, await files.original(services.store, file))


def download(file: StoredFile, content: bytes) -> Response:
    return as_file(file.name, file.content_type, content)


def as_file(name: str, content_type: str, content: bytes) -> Response:
    disposition = f"{'inline' if content_type == PDF else 'attachment'}; filename*=UTF-8''{quote(name)}"
    return Response(content, media_type=content_type, headers={"Content-Disposition": disposition})
