"""What a line tells the inbox about one kind of task."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from domain.core.records import Case
from domain.core.transaction import Tx
from domain.tasks.tables import Task


class Kind(NamedTuple):
    case: type[Case]
    # Applies `task.action` and `task.answer`, or refuses, which leaves the task open. Holding the task is the
    # permission, so it runs with the platform's rights.
    apply: Callable[[Tx, Task, str | None], Awaitable[object]]
    # The case's console page, with `{}` for its id.
    page: str
