"""The one shape of every JSON answer."""

import time
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar
from uuid import UUID

import structlog
from pydantic import Field

from domain.core.queries import Page
from domain.core.values import Shape

T = TypeVar("T")
V = TypeVar("V")


class Envelope(Shape, Generic[T]):
    code: int = 200
    message: str = "成功"
    data: T
    request_id: str = Field(default_factory=lambda: structlog.contextvars.get_contextvars()["request_id"])
    timestamp: int = Field(default_factory=lambda: time.time_ns() // 1_000_000, description="Epoch milliseconds.")


class Detail(Shape):
    field: str
    message: str


class Failure(Envelope[None]):
    """The first three digits of `code` are the HTTP status."""

    details: list[Detail] = []


class Listing(Shape, Generic[T]):
    items: Sequence[T]
    page: int
    size: int
    total: int


class Receipt(Shape):
    """What most actions answer."""

    id: UUID
    status: str
    version: int


def ok(data: T) -> Envelope[T]:
    return Envelope(data=data)


def listing(page: Page[T], view: Callable[[T], V]) -> Envelope[Listing[V]]:
    return ok(Listing(items=[view(item) for item in page.items], page=page.page, size=page.size, total=page.total))
