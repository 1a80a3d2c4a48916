from collections.abc import Awaitable, Callable
from typing import TypeVar

from anyio.from_thread import start_blocking_portal

T = TypeVar("T")


def run_to_end(work: Callable[[], Awaitable[T]]) -> T:
    """Run async work on a loop of its own, so the caller may be inside another. Ctrl-C cancels it."""
    with start_blocking_portal() as portal:
        return portal.call(work)
