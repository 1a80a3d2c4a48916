"""Repair orders: routes, pages and kinds of task."""

from fastapi import APIRouter

from api.repair import (
    customer_door,
    customer_pages,
    customer_places,
    desk,
    desk_pages,
    earnings,
    findings,
    order_page,
    orders,
    pay,
    quotes,
    setup,
    setup_pages,
    sos,
    sos_pages,
    sos_sockets,
    subsidies,
    tracks,
    worker_pages,
)
from api.tasks.kind import Kind
from domain.repair.orders import alerts, moves
from domain.repair.orders.tables import ORDER_PAGE, RepairOrder

ROUTERS: list[APIRouter] = [
    order_page.router,
    setup_pages.router,
    desk_pages.router,
    desk.router,
    setup.router,
    customer_door.router,
    customer_pages.router,
    customer_places.router,
    tracks.router,
    sos.router,
    sos_sockets.router,
    sos_pages.router,
    worker_pages.router,
    orders.router,
    pay.router,
    earnings.router,
    earnings.pages,
    subsidies.router,
    subsidies.pages,
    findings.router,
    findings.pages,
    quotes.router,
]
TASK_KINDS: dict[str, Kind] = {
    **findings.TASK_KINDS,
    **quotes.TASK_KINDS,
    **pay.TASK_KINDS,
    moves.OVERDUE: Kind(RepairOrder, alerts.answer, ORDER_PAGE),
}
