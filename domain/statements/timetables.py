from collections.abc import Sequence

from domain.core.transaction import Tx
from domain.core.workflows import Timetable


async def timetables(tx: Tx) -> Sequence[Timetable]:
    return []
