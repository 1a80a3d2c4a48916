"""Home care: routes, pages and kinds of task."""

from functools import partial

from api.care import (
    board,
    capacity,
    capacity_pages,
    carer_pages,
    day_plans,
    delivery,
    desk,
    desk_pages,
    eta,
    exceptions,
    family,
    imports,
    insights,
    intake,
    order_pages,
    orders,
    performance,
    plans,
    replanning,
    settlement,
    staff,
    staff_pages,
    supervision,
    terms,
)
from api.tasks.kind import Kind
from domain.care.capacity import alerts as shortfalls
from domain.care.capacity.tables import Alert
from domain.care.exceptions import handling
from domain.care.planning import applying, telling
from domain.care.planning.tables import DayPlan
from domain.care.privacy.rules import DataKind
from domain.care.privacy.tasks import show
from domain.care.visits import acceptance, alerts, conflicts, moves, review, tickets
from domain.care.visits.tables import WorkOrder

ROUTERS = [
    carer_pages.router,
    *family.ROUTERS,
    *plans.ROUTERS,
    *settlement.ROUTERS,
    *intake.ROUTERS,
    *supervision.ROUTERS,
    *performance.ROUTERS,
    delivery.router,
    orders.router,
    exceptions.router,
    order_pages.router,
    desk.router,
    desk_pages.router,
    staff.router,
    staff_pages.router,
    terms.router,
    day_plans.router,
    day_plans.pages,
    capacity.router,
    capacity_pages.router,
    imports.router,
    imports.pages,
    *insights.ROUTERS,
    replanning.router,
    replanning.pages,
    eta.router,
    eta.pages,
    board.router,
    board.pages,
]

_PAGE = "/console/care/orders/{}"
_WITH_PHONES = partial(show, WorkOrder, DataKind.PERSONAL)
TASK_KINDS = {
    **family.TASK_KINDS,
    **intake.TASK_KINDS,
    **plans.TASK_KINDS,
    **settlement.TASK_KINDS,
    **supervision.TASK_KINDS,
    **performance.TASK_KINDS,
    telling.CONFIRMATION: Kind(DayPlan, applying.answer, "/console/care/day-plans/{}"),
    shortfalls.SHORTFALL: Kind(Alert, shortfalls.answer, capacity_pages.ROOT + "/alerts?id={}"),
    alerts.OVERDUE: Kind(WorkOrder, alerts.answer, _PAGE),
    acceptance.UNANSWERED: Kind(WorkOrder, acceptance.answer_follow_up, _PAGE, show=_WITH_PHONES),
    moves.REJECTION: Kind(WorkOrder, tickets.rule, _PAGE, show=_WITH_PHONES),
    moves.REVIEW: Kind(WorkOrder, review.answer, _PAGE, lock=review.lock, show=_WITH_PHONES),
    moves.LATE_UPLOAD: Kind(WorkOrder, conflicts.answer, _PAGE),
    moves.EXCEPTION: Kind(WorkOrder, handling.answer, _PAGE, show=_WITH_PHONES),
}
