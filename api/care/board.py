"""The dispatch board and its map."""

from datetime import date, timedelta
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Query, Response

from api.dependencies import BLANK_IS_NONE, Read, Words, Write
from api.envelope import Envelope, Receipt, ok
from api.gate import content_policy
from api.pages import Render, page_router
from domain.care.board import moving
from domain.care.board.queries import board_of
from domain.care.board.routes import routes_of
from domain.care.eta.queries import expected
from domain.care.patients.rules import WATCHERS
from domain.care.privacy.masking import sees_contact
from domain.care.visits.rules.lifecycles import ORDER, OrderState
from domain.core.values import Day
from domain.dispatch.rules import maps

router = APIRouter(prefix="/api/hss/admin/work-orders", tags=["home care: dispatch"])
pages = page_router("/console/care/board")

_Fraction = Annotated[float | None, Query(ge=0, le=1)]


async def _day(tx: Read, day: Annotated[Day | None, BLANK_IS_NONE, Query()] = None) -> date:
    tx.actor.require(*WATCHERS)
    return day or await tx.today()


_Shown = Annotated[date, Depends(_day)]


@router.get("/{order_id}/prospects")
async def weigh_every_move(order_id: UUID, tx: Read) -> Envelope[moving.Prospects]:
    """For each carer and each start on offer, the hard rules that assigning the order so would break."""
    return ok(await moving.prospects(tx, order_id))


@router.post("/{order_id}/place")
async def place_order(order_id: UUID, body: moving.Placing, write: Write) -> Envelope[Receipt]:
    """Assigns or reassigns, unless the order has changed since `version`."""
    return await write(Receipt, moving.place, order_id, body)


@pages.get("")
async def timeline(render: Render, day: _Shown, words: Words = "") -> Response:
    tx = render.tx
    board = await board_of(tx, day, words)
    estimates = await expected(tx, [visit.order for visit in board.visits])
    return await render(
        "care/board/timeline.html",
        **_days_around(day),
        board=board,
        late={order_id: estimate for order_id, estimate in estimates.items() if estimate.worrying},
        may_move="assign" in ORDER.offers(OrderState.CREATED, tx.actor.roles),
    )


@pages.get("/map")
async def route_map(
    render: Render,
    day: _Shown,
    carer: Annotated[UUID | None, BLANK_IS_NONE, Query()] = None,
    zoom: Annotated[int | None, Query(ge=maps.FARTHEST, le=maps.NEAREST)] = None,
    x: _Fraction = None,
    y: _Fraction = None,
) -> Response:
    tx = render.tx
    board, settings = await board_of(tx, day), (await tx.site()).maps
    routes = await routes_of(tx, board, carer) if sees_contact(tx.actor) else []
    points, view = [point for route in routes for point in route.points], None
    if points:
        view = maps.View.around(points, min(settings.max_zoom, maps.STREETS))
        if zoom is not None and x is not None and y is not None:
            view = maps.View(maps.Point(x, y), min(zoom, settings.max_zoom))
    response = await render(
        "care/board/map.html",
        **_days_around(day),
        board=board,
        allowed=sees_contact(tx.actor),
        routes=routes,
        view=view,
        size=(maps.WIDTH, maps.HEIGHT),
        zooms=range(maps.FARTHEST, settings.max_zoom + 1),
        tiles=list(view.tiles(settings.tile_url)) if view and settings.tile_url else [],
        attribution=settings.attribution,
    )
    response.headers.update(content_policy(settings.tile_origin))
    return response


def _days_around(day: date) -> dict[str, date]:
    return {"day": day, "day_before": day - timedelta(1), "day_after": day + timedelta(1)}
