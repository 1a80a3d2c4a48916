"""Uploads that resume: announce the file, put the chunks that are missing, and commit."""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends
from pydantic import Field

from activities.uploads import join, missing_chunks, put_chunk
from api.dependencies import Calling, Write
from api.envelope import Envelope, Receipt, ok
from api.files.links import holder_of_link
from api.files.routes import FileFacts
from domain.core.values import Input, Shape
from domain.files import uploads
from domain.files.chunks import NewUpload, Sha256, chunk_size
from domain.files.uploads import Upload

router = APIRouter(tags=["files"])

_RAW_BODY = {"requestBody": {"required": True, "content": {"application/octet-stream": {}}}}


class Presigned(Shape):
    upload_id: UUID
    upload_url: str = Field(description="`PUT` each chunk here, with `?chunk=` and the chunk's own `sha256=`.")
    chunk_size: int
    missing_chunks: list[int] = Field(description="Counted from 0.")
    expires_at: datetime


class Commitment(Input):
    upload_id: UUID


@router.post("/api/hss/files/presign-upload")
async def presign_upload(body: NewUpload, write: Write) -> Envelope[Presigned]:
    """Announcing the same content again resumes its upload."""
    services = write.services
    receipt = await write(Receipt, uploads.begin, body)
    async with services.database.begin(write.actor, write.origin) as tx:
        upload = await uploads.unexpired(tx, receipt.data.id)
    token = services.signer.sign("upload", upload.expires_at, sub=write.actor.id, upload=upload.id)
    return ok(
        Presigned(
            upload_id=upload.id,
            upload_url=f"{services.settings.base_url}/links/uploads/{token}",
            chunk_size=chunk_size(upload.size),
            missing_chunks=await missing_chunks(services.store, upload),
            expires_at=upload.expires_at,
        )
    )


async def _linked(token: str, call: Calling) -> Upload:
    claims = call.services.signer.read("upload", token)
    actor = await holder_of_link(call.services, UUID(claims["sub"]))
    async with call.services.database.begin(actor, call.origin) as tx:
        return await uploads.unexpired(tx, UUID(claims["upload"]))


@router.put("/links/uploads/{token}", openapi_extra=_RAW_BODY)
async def put_upload_chunk(
    upload: Annotated[Upload, Depends(_linked)], chunk: int, sha256: Sha256, call: Calling
) -> Envelope[None]:
    """In any order. A chunk that is put again replaces the earlier one, but never changes a committed file."""
    await put_chunk(call.services.store, upload, chunk, await call.request.body(), sha256)
    return ok(None)


@router.post("/api/hss/files/commit")
async def commit_upload(body: Commitment, write: Write) -> Envelope[FileFacts]:
    """Checks the whole against its hash and its purpose. The answer's `id` is what an action names as evidence."""
    if repeated := await write.earlier(FileFacts):
        return repeated
    async with write.services.database.begin(write.actor, write.origin) as tx:
        upload = await uploads.unexpired(tx, body.upload_id)
    joined = None if upload.file_id else await join(write.services.store, upload)
    return await write(FileFacts, uploads.commit, upload.id, joined)
