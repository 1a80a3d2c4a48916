"""A figure and its rows are two readings of one query, `_behind`, so they cannot disagree."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any
from uuid import UUID

from sqlalchemy import Integer, Select, Subquery, Text, case, cast, func, select

from domain.care.insights.figures import Figure
from domain.care.insights.rules import UNKNOWN, Dimension, Measure, Period
from domain.care.insights.sources import Lens, by_carer
from domain.care.patients.rules import WATCHERS
from domain.core.errors import Invalid
from domain.core.queries import Page, Paging
from domain.core.transaction import Tx
from domain.core.values import Labelled
from domain.dispatch import terms
from domain.dispatch.rules.roster import WEEKDAYS
from domain.dispatch.tables import Region
from domain.people.tables import Organisation

MOST_CELLS = 20_000

# A group's key in each dimension.
Cut = Mapping[Dimension, str]


@dataclass(frozen=True)
class Cell:
    figure: Figure
    cut: Cut
    labels: tuple[str, ...] = ()
    # What the rows add up to, and how many they are.
    total: float = 0
    rows: int = 0

    @property
    def value(self) -> float | None:
        return self.figure.measure.of(self.total, self.rows)


@dataclass(frozen=True)
class Row:
    id: UUID
    order_id: UUID | None
    number: str | None
    at: datetime | None
    status: Labelled | None
    kind: Labelled | None
    patient_name: str | None
    carer_names: list[str]
    minutes_late: float | None
    adds: float


async def lens_for(tx: Tx, since: date | None, until: date | None, org_id: UUID | None) -> Lens:
    tx.actor.require(*WATCHERS)
    if org_id:
        await tx.get(Organisation, org_id)
    return Lens(tx.actor, await tx.site(), tx.now, Period.asked(since, until, await tx.today()), org_id)


async def cells(tx: Tx, lens: Lens, figure: Figure, by: Sequence[Dimension], cut: Cut) -> list[Cell]:
    """The groups that have rows, in the order of their keys. With no `by`, the one whole, even if it has none."""
    row = _behind(lens, figure, by, cut).c
    keys = [row[f"key_{dimension}"] for dimension in by]
    names = {Dimension.PATIENT: "patient_name", Dimension.CARER: "carer_name"}
    people = [func.max(row[names[dimension]]).label(names[dimension]) for dimension in by if dimension in names]
    query = select(*keys, *people, func.coalesce(func.sum(row.adds), 0).label("total"), func.count().label("rows"))
    groups = await _read(tx, query.group_by(*keys).order_by(*keys).limit(MOST_CELLS + 1))
    if len(groups) > MOST_CELLS:
        raise Invalid.field("by", f"分组超过 {MOST_CELLS} 个，请缩短期间或选择一个机构")
    areas = await terms.names(tx, Region) if Dimension.AREA in by else {}
    found = []
    for group in groups:
        own = {dimension: group[f"key_{dimension}"] for dimension in by}
        labels = [group[names[each]] if each in names else _label(figure, each, own[each], areas) for each in by]
        found.append(Cell(figure, {**cut, **own}, tuple(labels), float(group["total"]), group["rows"]))
    return found


async def whole(tx: Tx, lens: Lens, figure: Figure, cut: Cut) -> Cell:
    return (await cells(tx, lens, figure, (), cut))[0]


async def rows(
    tx: Tx, lens: Lens, figure: Figure, cut: Cut, paging: Paging, *, counted: bool | None = None
) -> Page[Row]:
    """Newest first, or for a mean the greatest. `counted` keeps only one side of a share."""
    behind = _behind(lens, figure, (), cut)
    row, query = behind.c, select(behind)
    if counted is not None:
        if figure.measure is not Measure.SHARE:
            raise Invalid.field("counted", "只有比率可以按是否计入筛选")
        query = query.where(row.adds == int(counted))
    sorts = {"at,desc": row.at.desc(), "at,asc": row.at.asc(), "adds,desc": row.adds.desc(), "adds,asc": row.adds.asc()}
    sort = paging.sort or ("adds,desc" if figure.measure is Measure.MEAN else "at,desc")
    if sort not in sorts:
        raise Invalid.field("sort", f"排序应为 {'、'.join(sorts)} 之一")
    total = (await _read(tx, select(func.count().label("rows")).select_from(query.subquery())))[0]["rows"]
    query = query.order_by(sorts[sort], row.at.desc(), row.id, row.carer_ids)
    found = await _read(tx, query.offset((paging.page - 1) * paging.size).limit(paging.size))
    return Page([_as_row(each) for each in found], paging.page, paging.size, total)


def _behind(lens: Lens, figure: Figure, by: Sequence[Dimension], cut: Cut) -> Subquery:
    source, asked = figure.source, {*by, *cut}
    lens.actor.require(*source.readers)
    if unfit := sorted(asked - set(source.dimensions)):
        raise Invalid.field(unfit[0] if unfit[0] in cut else "by", f"“{figure.label}”不能按{unfit[0].label}统计")
    found = source.rows(lens).subquery()
    if Dimension.CARER in asked:
        found = by_carer(found)
    adds = figure.adds(found.c)
    if figure.measure in (Measure.COUNT, Measure.SHARE):
        adds = case((adds, 1), else_=0)
    keys = (_key(lens, found.c, dimension).label(f"key_{dimension}") for dimension in by)
    inside = (_key(lens, found.c, dimension) == key for dimension, key in cut.items())
    return select(found, adds.label("adds"), *keys).where(figure.about(found.c), *inside).subquery()


def _key(lens: Lens, row: Any, dimension: Dimension) -> Any:
    match dimension:
        case Dimension.DAY | Dimension.WEEK | Dimension.MONTH:
            return func.to_char(func.date_trunc(dimension.value, lens.local(row.at)), "YYYY-MM-DD")
        case Dimension.WEEKDAY | Dimension.HOUR:
            key = cast(func.extract("hour" if dimension is Dimension.HOUR else "isodow", lens.local(row.at)), Integer)
        case Dimension.CARER | Dimension.PATIENT:
            key = row[f"{dimension}_id"]
        case Dimension.AREA | Dimension.KIND:
            key = row[dimension.value]
    return func.coalesce(cast(key, Text), UNKNOWN)


def _label(figure: Figure, dimension: Dimension, key: str, areas: Mapping[str, str]) -> str:
    match dimension:
        case Dimension.AREA:
            return "未填区域" if key == UNKNOWN else areas.get(key, key)
        case Dimension.KIND if figure.source.kinds:
            return figure.source.kinds(key).label
        case Dimension.WEEKDAY:
            return WEEKDAYS[int(key)]
        case Dimension.HOUR:
            return f"{key}:00–{key}:59"
        case Dimension.WEEK:
            return f"{key} 起的一周"
        case Dimension.MONTH:
            return key.removesuffix("-01")
        case _:
            return key


def _as_row(found: Any) -> Row:
    late = found.get("minutes_late")
    return Row(
        **{name: found[name] for name in ("id", "number", "at", "status", "kind", "patient_name")},
        order_id=found.get("order_id"),
        carer_names=[name for name in found["carer_names"] if name],
        minutes_late=None if late is None or found["imported"] else float(late),
        adds=float(found["adds"]),
    )


async def _read(tx: Tx, query: Select[Any]) -> Sequence[Any]:
    return (await (await tx.session.connection()).execute(query)).mappings().all()
