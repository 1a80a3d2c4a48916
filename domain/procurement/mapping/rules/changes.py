"""The difference between a table and what it is to become."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from domain.core.errors import Invalid
from domain.core.values import Labelled
from domain.procurement.mapping.rules.rows import Row, Table


class Effect(Labelled):
    ADDED = "ADDED", "新增", "good"
    CHANGED = "CHANGED", "修改", "waiting"
    REMOVED = "REMOVED", "删除", "bad"


class Change(NamedTuple):
    table: Table
    key: str
    before: dict[str, Any] | None
    after: dict[str, Any] | None


def effect_of(before: object, after: object) -> Effect:
    return Effect.ADDED if before is None else Effect.REMOVED if after is None else Effect.CHANGED


def changes_to(
    table: Table, held: Mapping[str, dict[str, Any]], rows: Sequence[Row], *, replacing: bool
) -> list[Change]:
    wanted: dict[str, dict[str, Any] | None] = {}
    for row in rows:
        if wanted.setdefault(row.key, row.cells) != row.cells:
            raise Invalid(f"{table.label}表里，“{next(iter(row.cells.values()))}”不能同时有两种对应")
    if replacing:
        wanted |= dict.fromkeys(key for key in held if key not in wanted)
    return [Change(table, key, held.get(key), cells) for key, cells in wanted.items() if cells != held.get(key)]


def summary_of(changes: Sequence[Change]) -> str:
    counts = Counter((change.table, effect_of(change.before, change.after)) for change in changes)
    told = {table: [f"{each.label} {n} 行" for each in Effect if (n := counts[table, each])] for table in Table}
    return "；".join(f"{table.label}：{'，'.join(effects)}" for table, effects in told.items() if effects)
