"""Reads that every subject shares: pages of a list, and timelines."""

from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic.alias_generators import to_snake
from sqlalchemy import ARRAY, ColumnElement, and_, any_, bindparam, func, literal, or_, true
from sqlmodel import col, select
from sqlmodel.sql.expression import SelectOfScalar

from domain.core.errors import Invalid
from domain.core.records import Case, Record
from domain.core.tables import AuditEntry
from domain.core.transaction import Tx

R = TypeVar("R", bound=Record)
T = TypeVar("T")


@dataclass(frozen=True)
class Paging:
    page: int = 1
    size: int = 20
    sort: str | None = None


@dataclass(frozen=True)
class Page(Generic[T]):
    items: Sequence[T]
    page: int
    size: int
    total: int


async def page_of(
    tx: Tx,
    query: SelectOfScalar[T],
    paging: Paging,
    *sortable: str,
    default: str = "createdAt,desc",
) -> Page[T]:
    """One page of a table's rows. `sortable` names the columns, besides the default one, that a client may sort by."""
    table = query.column_descriptions[0]["entity"]
    name, _, direction = (paging.sort or default).partition(",")
    allowed = (default.partition(",")[0], *sortable)
    if name not in allowed or direction not in ("", "asc", "desc"):
        raise Invalid.field("sort", f"排序应形如 {default}，可用字段：{'、'.join(allowed)}")
    order = [getattr(table, to_snake(name)), table.id]
    total = await count(tx, query)
    query = query.order_by(*(column.desc() if direction == "desc" else column for column in order))
    items = await tx.all(query.offset((paging.page - 1) * paging.size).limit(paging.size))
    return Page(items, paging.page, paging.size, total)


def page_from(items: Sequence[T], paging: Paging) -> Page[T]:
    """One page of a list that is worked out in memory."""
    start = (paging.page - 1) * paging.size
    return Page(items[start : start + paging.size], paging.page, paging.size, len(items))


async def count(tx: Tx, query: SelectOfScalar[Any]) -> int:
    return (await tx.session.exec(select(func.count()).select_from(query.subquery()))).one()


async def in_batches(tx: Tx, query: SelectOfScalar[T], size: int = 500) -> AsyncIterator[Sequence[T]]:
    """Every row, through a cursor, so that memory holds one batch."""
    async for batch in (await tx.session.stream_scalars(query.execution_options(yield_per=size))).partitions():
        yield batch


def mentions(words: str, *columns: Any) -> ColumnElement[bool]:
    """A search box's condition. `%` and `_` in the words match only themselves."""
    words = words.strip()
    return or_(*(column.icontains(words, autoescape=True) for column in columns)) if words else true()


def among(column: Any, values: Collection[Any]) -> ColumnElement[bool]:
    """Like `in_`, with one array, because a query takes at most 32,767 parameters."""
    return col(column) == any_(literal(list(values), ARRAY(column.type)))


def among_given(column: Any, name: str) -> ColumnElement[bool]:
    """Like `among`, for a statement that is kept. Each run gives a list under this name."""
    return col(column) == any_(bindparam(name, type_=ARRAY(column.type)))


def one_of(column: Any, values: Iterable[Any]) -> ColumnElement[bool]:
    """Like `in_`, for a statement that is kept: `in_` has its text rewritten each time that it runs."""
    return col(column).in_([literal(value, column.type) for value in values])


def kept(table: type[R], *columns: str) -> SelectOfScalar[R]:
    """For a statement that is built once, because building costs more than running. It has the platform's rights.

    `Tx.run` takes it, with a value for each of these columns.
    """
    return select(table).where(kept_rows(table, *columns))


def kept_rows(table: type[Record], *columns: str) -> ColumnElement[bool]:
    """The condition of `kept`, for a statement that reads several tables."""
    given = (getattr(table, name) == bindparam(name) for name in ("tenant_id", *columns))
    return and_(col(table.deleted_at).is_(None), *given)


async def timeline(tx: Tx, case: Case) -> Sequence[AuditEntry]:
    """Every move in a case that the caller has already been allowed to read, oldest first."""
    return await tx.all(select(AuditEntry).where(col(AuditEntry.case_id) == case.id).order_by(col(AuditEntry.id)))
