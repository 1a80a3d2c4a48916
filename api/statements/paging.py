"""Pages of a list that is worked out in memory."""

from collections.abc import Sequence
from typing import TypeVar

from domain.core.queries import Page, Paging

T = TypeVar("T")


def page_from(items: Sequence[T], paging: Paging) -> Page[T]:
    start = (paging.page - 1) * paging.size
    return Page(items[start : start + paging.size], paging.page, paging.size, len(items))
