"""The capacity board, the rows behind its figures, and the grids."""

from typing import Annotated, Any
from urllib.parse import urlencode
from uuid import UUID

from fastapi import Query, Response

from api.care.capacity import Chosen, Skills, Where
from api.care.desk import DayAhead
from api.care.staff_pages import naming
from api.dependencies import BLANK_IS_NONE, Paged
from api.pages import Render, page_router
from api.versions import versions_of
from domain.care.capacity import accuracy, alerts, grids, survey
from domain.care.capacity.rules.balance import Balance, Figures
from domain.care.capacity.rules.demand import Source
from domain.care.capacity.rules.lifecycles import AlertState
from domain.care.capacity.tables import Alert
from domain.care.dates import DAY
from domain.core.queries import count, page_from, page_of
from domain.core.values import Day
from domain.dispatch import terms
from domain.dispatch.rules.roster import EDITORS
from domain.dispatch.tables import Region, Skill
from domain.people.tables import Organisation

ROOT = "/console/care/capacity"
router = page_router(ROOT)


def _link(page: str, **query: object) -> str:
    return f"{ROOT}/{page}?{urlencode({name: value for name, value in query.items() if value is not None})}"


def _mark(minutes: int, href: str, tone: str | None = None) -> dict[str, Any]:
    return {"value": minutes / 60, "href": href, "tone": tone}


def _area_in(render: Render) -> str | None:
    return render.request.query_params.get("area") or None


@router.get("")
async def board(render: Render, where: Where) -> Response:
    tx, ground, area = render.tx, where.ground, _area_in(render)
    balances = await survey.balances(tx, ground, await survey.days_ahead(tx))
    days = {balance.day: balance.within(where.areas) for balance in balances}
    total, cells = Figures([line for each in days.values() for line in each.lines]), [d.cells() for d in days.values()]
    return await render(
        "care/capacity/board.html",
        options=[(str(each.id), each.name) for each in ground.seen_by(tx)],
        days=days,
        total=total,
        sources=list(Source),
        link=lambda day: _link("day", day=day, area=area),
        trend=[
            {
                "name": name,
                "tone": tone,
                "marks": [_mark(getattr(each, figure), _link("day", day=day, area=area)) for day, each in days.items()],
            }
            for figure, name, tone in (
                ("demand", "需求", "active"),
                ("supply", "运力", "good"),
                ("short", "缺口", "bad"),
            )
        ],
        rows=[
            (
                place.name,
                ground.skills_named(skills),
                [
                    (on_day.get((place, skills)), _link("day", day=day, area=place.id, skills=skills))
                    for day, on_day in zip(days, cells, strict=True)
                ],
            )
            for place, skills in total.cells()
        ],
        roster=[
            {"label": name, "marks": [_certified(where, balance, code, area) for balance in balances]}
            for code, name in (await terms.options(tx, Skill)).items()
        ],
        errors=await accuracy.accuracy(tx, ground, where.areas),
        open_alerts=await count(tx, alerts.listed(tx).where(Alert.in_state(AlertState.OPEN))),
        least=(await tx.site()).capacity.alert_minutes,
    )


def _certified(where: Chosen, balance: Balance, skill: str, area: str | None) -> dict[str, Any]:
    minutes = sum(duty.free_minutes for duty in where.ground.on_duty(balance, where.areas, skill))
    return _mark(minutes, _link("carers", day=balance.day, area=area, skill=skill))


@router.get("/day")
async def day_page(render: Render, where: Where, day: DayAhead, paging: Paged, skills: Skills = None) -> Response:
    balance = await where.balance(render.tx, day)
    figures = balance.within(where.areas, skills)
    able = frozenset[UUID]().union(*(line.takers for line in figures.lines))
    lines = sorted(figures.lines, key=lambda line: not round(line.short))
    return await render(
        "care/capacity/day.html",
        day=day,
        about=_about(render, where, None if skills is None else where.ground.skills_named(skills)),
        figures=figures,
        sources=list(Source),
        page=page_from(lines, paging),
        duties=[duty for duty in balance.duties if duty.person.id in able],
        everything=Figures(balance.lines),
        roster=_link("carers", day=day, area=_area_in(render)),
        named=where.ground.skills_named,
    )


@router.get("/carers")
async def carers_page(
    render: Render, where: Where, day: DayAhead, skill: Annotated[str | None, BLANK_IS_NONE] = None
) -> Response:
    ground = where.ground
    return await render(
        "care/capacity/carers.html",
        day=day,
        about=_about(render, where, skill and ground.skills_named(skill)),
        duties=ground.on_duty(await where.balance(render.tx, day), where.areas, skill),
        named=ground.skills_named,
    )


@router.get("/past")
async def past_page(
    render: Render, where: Where, paging: Paged, day: Annotated[Day | None, BLANK_IS_NONE] = None
) -> Response:
    tx, ground = render.tx, where.ground
    day = day or await tx.today() - DAY
    past = await accuracy.past_of(tx, ground, where.areas, day, day)
    served = past.served.get(day, [])
    return await render(
        "care/capacity/past.html",
        day=day,
        forecasts=past.forecasts,
        page=page_from(served, paging),
        actual=sum(minutes for _, minutes in served),
        areas={area.id: area.name for area in ground.areas},
        named=ground.skills_named,
    )


@router.get("/alerts")
async def alerts_page(
    render: Render, paging: Paged, only: Annotated[UUID | None, BLANK_IS_NONE, Query(alias="id")] = None
) -> Response:
    query = alerts.listed(render.tx)
    page = await page_of(render.tx, query.filter_by(id=only) if only else query, paging)
    days = await survey.days_ahead(render.tx)
    return await render(
        "care/capacity/alerts.html",
        page=page,
        summary=alerts.summary,
        link=lambda gap: _link("day", day=gap.day, area=gap.area_id, skills=gap.skills) if gap.day in days else None,
    )


@router.get("/grids")
async def grids_page(render: Render) -> Response:
    tx = render.tx
    listed, named = await grids.listed(tx), naming(await terms.names(tx, Region), "无")
    return await render(
        "care/capacity/grids.html",
        grids=listed,
        named=named,
        regions=await terms.options(tx, Region, [code for grid in listed for code in grid.region_codes]),
        organisations={str(each.id): each.name for each in await tx.all(tx.select(Organisation))},
        versions=await versions_of(tx, listed, {"name": "名称", "region_codes": ("区域", named)}),
        may_edit=tx.actor.has(*EDITORS),
    )


def _about(render: Render, where: Chosen, skills: str | None) -> str:
    return " · ".join(filter(None, (where.areas[0].name if _area_in(render) else "全部网格", skills)))
