"""The write path. Every change, by a person, a bot or a workflow, goes through `Tx.create` or `Tx.act`."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Any, TypeVar, TypeVarTuple
from uuid import UUID

from pydantic_core import to_jsonable_python
from sqlalchemy import Insert, bindparam, event, func
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import ORMExecuteState
from sqlalchemy.orm.attributes import instance_state
from sqlmodel import Session, col, select
from sqlmodel.ext.asyncio.session import AsyncSession
from sqlmodel.sql.expression import Select, SelectOfScalar

from config.site import SiteSettings
from domain.core.actor import GUESTS, SYSTEM, Actor, Origin
from domain.core.errors import Forbidden, NotFound
from domain.core.lifecycle import Move
from domain.core.records import Record
from domain.core.restores import Restore
from domain.core.tables import AuditEntry, Counter, OutboxRow, Tenant
from domain.core.workflows import Owner

R = TypeVar("R", bound=Record)
T = TypeVar("T")
Ts = TypeVarTuple("Ts")

OUTBOX_CHANNEL = "outbox"
_BOOKKEEPING = frozenset(Record.model_fields) - {"org_id", "deleted_at"}
# In a session's `info`: the rows that it has locked and read, until it next writes anything.
_FRESH = "fresh rows"

# Building a statement costs more than running it, so those that every action needs are built once.
_TENANT = select(Tenant).where(col(Tenant.id) == bindparam("id"))
_RECORD_MOVES = insert(AuditEntry).inline()
_COUNT_ON = (
    insert(Counter)
    .on_conflict_do_update(constraint="pk_counters", set_={"last": col(Counter.last) + insert(Counter).excluded.last})
    .returning(col(Counter.last))
)
_OWE_SIGNALS = insert(OutboxRow).returning(func.pg_notify(OUTBOX_CHANNEL, ""))


@dataclass
class _Shared:
    """What all views of one transaction have in common."""

    tenant: Tenant | None = None
    entries: list[dict[str, Any]] = field(default_factory=list)
    signals: dict[Owner, str] = field(default_factory=dict)
    inserts: list[Insert] = field(default_factory=list)


@dataclass(frozen=True)
class Tx:
    """One transaction, as one actor. No outside call is made while it is open."""

    session: AsyncSession
    actor: Actor
    origin: Origin
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    _shared: _Shared = field(default_factory=_Shared)

    @property
    def system(self) -> "Tx":
        """The same transaction with the platform's rights, for the effects of an action that was already allowed.

        The audit trail still names the actor.
        """
        return replace(self, actor=replace(self.actor, roles=SYSTEM, org_ids=None, own_rows_only=False))

    async def tenant(self) -> Tenant:
        if self._shared.tenant is None:
            self._shared.tenant = (await self.session.exec(_TENANT, params={"id": self.actor.tenant_id})).one()
        return self._shared.tenant

    async def site(self) -> SiteSettings:
        return (await self.tenant()).settings

    async def restore(self) -> Restore | None:
        """Read alone, since a tenant's settings are costly to read."""
        return await self.first(select(col(Tenant.restore)).where(col(Tenant.id) == self.actor.tenant_id))

    async def is_held(self) -> bool:
        """After a restore, nothing is written outside until an operator releases it."""
        restore = await self.restore()
        return restore is not None and restore.holds

    async def today(self) -> date:
        return self.now.astimezone((await self.site()).calendar.zone).date()

    async def moment(self, given: datetime) -> datetime:
        """A time that a client gave. With no zone, it is the site's local time."""
        return given if given.tzinfo else given.replace(tzinfo=(await self.site()).calendar.zone)

    def select(self, table: type[R]) -> SelectOfScalar[R]:
        """The start of every query: only the rows that the actor may see."""
        return _visible(table, self._viewer)

    async def all(self, query: SelectOfScalar[T]) -> Sequence[T]:
        return (await self.session.exec(query)).all()

    async def run(self, kept: SelectOfScalar[T], **values: object) -> Sequence[T]:
        """The tenant's rows from a statement that began as `queries.kept`."""
        return (await self.session.exec(kept, params={**values, "tenant_id": self.actor.tenant_id})).all()

    async def run_joined(self, kept: Select[*Ts], **values: object) -> Sequence[tuple[*Ts]]:
        """Like `run`, for a statement of several tables that has `queries.kept_rows` as a condition."""
        return (await self.session.exec(kept, params={**values, "tenant_id": self.actor.tenant_id})).all()

    async def first(self, query: SelectOfScalar[T]) -> T | None:
        return (await self.session.exec(query.limit(1))).first()

    async def get(self, table: type[R], record_id: UUID) -> R:
        return await self._one(table, _by_id(table, self._viewer, locking=False), record_id)

    async def lock(self, table: type[R], record_id: UUID) -> R:
        """Read a row afresh and hold it until the commit. With several rows: the parent first, then by id."""
        # A guard often locks the row just before `act` does. Nobody else can have changed it since.
        key = (table, record_id, self._viewer)
        row: R | None = self.session.info.get(_FRESH, {}).get(key)
        if row is None or instance_state(row).modified:
            row = await self._one(table, _by_id(table, self._viewer, locking=True), record_id)
            self.session.info.setdefault(_FRESH, {})[key] = row
        return row

    async def lock_name(self, name: str) -> None:
        """For what has no row to lock yet. Whoever asks for the same name waits until this transaction ends."""
        await self.session.exec(select(func.pg_advisory_xact_lock(func.hashtextextended(name, 0))))

    async def create(self, row: R, action: str = "create", note: str | None = None) -> R:
        await self.create_all([row], action, note)
        return row

    async def create_all(self, rows: Sequence[Record], action: str = "create", note: str | None = None) -> None:
        for row in rows:
            move = row.lifecycle.decide(None, action, self.actor.roles)
            row.tenant_id = self.actor.tenant_id
            row.org_id = row.org_id or self.actor.org_id
            # A guest has no data scope: several organisations may serve them, and lines check their rights.
            if not (self.actor.covers(row.org_id) or self.actor.has(*GUESTS)):
                raise Forbidden("这个机构不在您的数据范围内")
            row.state = move.target or row.state
            row.created_at = row.updated_at = self.now
            row.created_by = row.updated_by = self.actor.id
            self.session.add(row)
            self._finish_entry(self._begin_entry(row, move, None, note), row, move, before={})
        await self.session.flush()

    @asynccontextmanager
    async def act(self, table: type[R], record_id: UUID, action: str, note: str | None = None) -> AsyncIterator[R]:
        """Lock a row, ask its lifecycle and move it. The body holds the action's guards and effects."""
        row = await self.lock(table, record_id)
        source = row.state
        move = table.lifecycle.decide(source, action, self.actor.roles)
        before = _values(row)
        entry = self._begin_entry(row, move, source, note)
        row.state = move.target or source
        row.version += 1
        row.updated_at, row.updated_by = self.now, self.actor.id
        yield row
        self._finish_entry(entry, row, move, before)
        await self.session.flush()

    def wake(self, owner: Owner, signal: str) -> None:
        """Owe a workflow a signal, which starts it if it is not running."""
        self._shared.signals.setdefault(owner, signal)

    def at_commit(self, statement: Insert) -> None:
        """For a log's line, which no action reads."""
        self._shared.inserts.append(statement)

    async def numbers(self, prefix: str, count: int = 1) -> list[str]:
        """Business numbers such as `CG20260105-0001`. Others who want this prefix wait until the commit."""
        day = await self.today()
        taken = {"tenant_id": self.actor.tenant_id, "prefix": prefix, "day": day, "last": count}
        last: int = (await (await self.session.connection()).execute(_COUNT_ON, taken)).scalar_one()
        if (tenant := await self.tenant()).restore:
            last += tenant.restore.numbers_skipped(day, tenant.settings.calendar.zone)
        return [f"{prefix}{day:%Y%m%d}-{serial:04d}" for serial in range(last - count + 1, last + 1)]

    async def commit(self) -> None:
        """Called once, by whoever opened the transaction."""
        for statement in self._shared.inserts:
            await self.session.exec(statement)
        if self._shared.entries:
            await (await self.session.connection()).execute(_RECORD_MOVES, self._shared.entries)
        if self._shared.signals:
            shared = {"tenant_id": self.actor.tenant_id, "request_id": self.origin.request_id, "created_at": self.now}
            owed = [
                {"workflow_id": owner.workflow_id, "record_id": owner.record_id, "signal": signal, **shared}
                for owner, signal in self._shared.signals.items()
            ]
            await (await self.session.connection()).execute(_OWE_SIGNALS, owed)
        await self.session.commit()

    async def announce(self, channel: str) -> None:
        """Nudge the processes that listen on a channel, once this commits."""
        await self.session.exec(select(func.pg_notify(channel, "")))

    @property
    def _viewer(self) -> Actor:
        """Whoever has the platform's rights sees the same rows, and so shares the same statements."""
        return Actor.system(self.actor.tenant_id) if self.actor.roles == SYSTEM else self.actor

    async def _one(self, table: type[R], query: SelectOfScalar[R], record_id: UUID) -> R:
        row = (await self.session.exec(query, params={"record_id": record_id})).one_or_none()
        if row is None:
            raise NotFound(f"{table.lifecycle.label}不存在，或不在您的数据范围内")
        return row

    def _begin_entry(self, row: Record, move: Move, source: str | None, note: str | None) -> dict[str, Any]:
        """Queued before the action's effects run, so that a timeline shows a cause ahead of what follows from it."""
        target = move.target or row.state
        entry: dict[str, Any] = {
            "tenant_id": row.tenant_id,
            "org_id": row.org_id,
            "case_id": row.owner.record_id if row.owner and not move.routine else None,
            "subject": row.lifecycle.subject,
            "subject_label": row.lifecycle.label,
            "record_id": row.id,
            "action": move.action,
            "label": move.label,
            "from_state": source,
            "to_state": target,
            "tone": target.tone,
            "note": note,
            "before": {},
            "after": {},
            "at": self.now,
            "actor_id": self.actor.id,
            "actor_name": self.actor.name,
            "ip": self.origin.ip,
            "device": self.origin.device,
            "request_id": self.origin.request_id,
        }
        self._shared.entries.append(entry)
        return entry

    def _finish_entry(self, entry: dict[str, Any], row: Record, move: Move, before: dict[str, Any]) -> None:
        after = _values(row)
        changed = [name for name in after if after[name] != before.get(name)]
        entry["before"] = {name: _shown(row, name, before) for name in changed if name in before}
        entry["after"] = {name: _shown(row, name, after) for name in changed}
        if move.wakes and row.owner:
            self.wake(row.owner, move.wakes)


@lru_cache(4096)
def _visible(table: type[R], actor: Actor) -> SelectOfScalar[R]:
    return select(table).where(table.visible_to(actor))


@lru_cache(4096)
def _by_id(table: type[R], actor: Actor, *, locking: bool) -> SelectOfScalar[R]:
    query = _visible(table, actor).where(col(table.id) == bindparam("record_id"))
    if not locking:
        return query
    # FOR NO KEY UPDATE, so that rows which merely refer to this one can still be inserted.
    return query.with_for_update(of=table, key_share=True).execution_options(populate_existing=True)


@event.listens_for(Session, "after_flush")
@event.listens_for(Session, "after_transaction_end")
def _forget_fresh_rows(session: Session, _: object) -> None:
    session.info.pop(_FRESH, None)


@event.listens_for(Session, "do_orm_execute")
def _forget_on_a_write(statement: ORMExecuteState) -> None:
    if not statement.is_select:
        statement.session.info.pop(_FRESH, None)


def _values(row: Record) -> dict[str, Any]:
    return {name: getattr(row, name) for name in type(row).model_fields if name not in _BOOKKEEPING}


def _shown(row: Record, name: str, values: dict[str, Any]) -> Any:
    return "***" if name in row.unaudited else to_jsonable_python(values[name], by_alias=False)
