from datetime import datetime
from uuid import UUID

from sqlalchemy import BigInteger, ColumnElement, and_, or_
from sqlmodel import Field, SQLModel, col

from domain.core.actor import Actor
from domain.core.columns import code
from domain.core.records import Record
from domain.files.rules import POLICIES, STORED_FILE, FileState, Purpose


class StoredFile(Record, table=True):
    __tablename__ = "files"
    lifecycle = STORED_FILE

    state: FileState = Field(default=None, sa_type=code(FileState))
    purpose: Purpose = Field(sa_type=code(Purpose))
    name: str
    content_type: str
    size: int
    sha256: str
    object_key: str = Field(index=True)
    # How many pages can be shown as pictures. None if it is not known, or the file has none.
    pages: int | None = None

    @property
    def purged(self) -> bool:
        return self.state is FileState.PURGED

    def preview_key(self, page: int) -> str:
        return f"{self.object_key}.page-{page}.jpg"

    @classmethod
    def concerns(cls, actor: Actor) -> ColumnElement[bool]:
        own = col(cls.created_by) == actor.id
        if actor.own_rows_only:
            return own
        purposes = [purpose for purpose, policy in POLICIES.items() if actor.has(*policy.readers)]
        return or_(own, and_(col(cls.purpose).in_(purposes), cls.in_scope(actor)))


class FileAccess(SQLModel, table=True):
    """One opening of a link to a file."""

    __tablename__ = "file_accesses"

    id: int = Field(default=None, primary_key=True, sa_type=BigInteger)
    tenant_id: UUID
    file_id: UUID = Field(foreign_key="files.id", index=True)
    # The one to whom the link was given.
    actor_id: UUID
    actor_name: str
    # None is the original.
    page: int | None
    at: datetime
    ip: str | None
    device: str | None
