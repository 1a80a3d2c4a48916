"""The bases of all business tables."""

from datetime import datetime
from typing import ClassVar
from uuid import UUID, uuid4

from sqlalchemy import ColumnElement, and_, false, or_, true
from sqlmodel import Field, SQLModel, col

from domain.core.actor import Actor, Role
from domain.core.lifecycle import Lifecycle
from domain.core.values import Labelled
from domain.core.workflows import Owner

SQLModel.metadata.naming_convention = {
    "pk": "pk_%(table_name)s",
    "fk": "fk_%(table_name)s_%(column_0_name)s",
    "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    "uq": "uq_%(table_name)s_%(column_0_N_name)s",
}


class Record(SQLModel):
    """A business row. Each table narrows `state` to its own enum; `Tx.create` fills in the columns below."""

    lifecycle: ClassVar[Lifecycle]
    # Roles that see every row within their data scope. Others see only what `concerns` them.
    readers: ClassVar[frozenset[Role]] = frozenset({Role.ADMIN})
    # Columns whose values stay out of the audit trail.
    unaudited: ClassVar[frozenset[str]] = frozenset()

    id: UUID = Field(default_factory=uuid4, primary_key=True)
    tenant_id: UUID = Field(default=None, foreign_key="tenants.id")
    org_id: UUID = Field(default=None)
    state: Labelled = Field(default=None)
    version: int = 1
    created_at: datetime = Field(default=None)
    created_by: UUID = Field(default=None)
    updated_at: datetime = Field(default=None)
    updated_by: UUID = Field(default=None)
    deleted_at: datetime | None = None

    @property
    def status(self) -> str:
        """The API's name for the state."""
        return self.state

    @property
    def owner(self) -> Owner | None:
        """The workflow that this row's moves wake, and in whose timeline they appear."""
        return None

    @classmethod
    def concerns(cls, actor: Actor) -> ColumnElement[bool]:
        return false()

    @classmethod
    def in_state(cls, state: str | None) -> ColumnElement[bool]:
        """A list's filter, which may be left empty."""
        return col(cls.state) == state if state else true()

    @classmethod
    def in_scope(cls, actor: Actor) -> ColumnElement[bool]:
        return true() if actor.org_ids is None else col(cls.org_id).in_(actor.org_ids)

    @classmethod
    def visible_to(cls, actor: Actor) -> ColumnElement[bool]:
        present = and_(col(cls.tenant_id) == actor.tenant_id, col(cls.deleted_at).is_(None))
        if actor.has(Role.SYSTEM):
            return present
        if actor.has(*cls.readers) and not actor.own_rows_only:
            return and_(present, or_(cls.in_scope(actor), cls.concerns(actor)))
        return and_(present, cls.concerns(actor))


class Case(Record):
    """A record with a workflow of its own."""

    @property
    def owner(self) -> Owner:
        raise NotImplementedError

    @classmethod
    def owes_work(cls) -> ColumnElement[bool]:
        """The rows whose workflow should be running."""
        return col(cls.state).not_in(cls.lifecycle.final)
