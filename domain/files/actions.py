from collections.abc import Sequence
from uuid import UUID

from sqlmodel import col, select

from domain.core.actor import Role
from domain.core.errors import Invalid
from domain.core.transaction import Tx
from domain.files.rules import Purpose
from domain.files.tables import FileAccess, StoredFile


async def register(tx: Tx, file: StoredFile) -> StoredFile:
    """Record a file whose bytes are already in the store."""
    return await tx.create(file)


async def own_upload(tx: Tx, file_id: UUID, purpose: Purpose, field: str) -> StoredFile:
    """A file that a request names as its evidence. Nobody can attach, and so come to see, another's upload."""
    mine = (col(StoredFile.id) == file_id, col(StoredFile.created_by) == tx.actor.id)
    file = await tx.first(tx.select(StoredFile).where(*mine, col(StoredFile.purpose) == purpose))
    if file is None:
        raise Invalid.field(field, f"请先上传{purpose.label}")
    return file


async def record_access(tx: Tx, file_id: UUID, page: int | None) -> StoredFile:
    """The right to this file was checked when its link was made."""
    file = await tx.system.get(StoredFile, file_id)
    tx.session.add(
        FileAccess(
            tenant_id=file.tenant_id,
            file_id=file.id,
            actor_id=tx.actor.id,
            actor_name=tx.actor.name,
            page=page,
            at=tx.now,
            ip=tx.origin.ip,
            device=tx.origin.device,
        )
    )
    return file


async def accesses(tx: Tx, file_id: UUID) -> Sequence[FileAccess]:
    tx.actor.require(Role.ADMIN)
    file = await tx.get(StoredFile, file_id)
    query = select(FileAccess).where(col(FileAccess.file_id) == file.id)
    return await tx.all(query.order_by(col(FileAccess.id).desc()).limit(1000))
