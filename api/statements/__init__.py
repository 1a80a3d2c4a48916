from api.statements import (
    customer_page,
    customers,
    data_pages,
    imports,
    pages,
    replies,
    routes,
    send_pages,
    sends,
    strategies,
    strategy_pages,
    targets,
)
from api.tasks.kind import Kind
from domain.statements.cycles.closing import FAILURES_TASK, apply_answer
from domain.statements.tables import Cycle

ROUTERS = [
    sends.router,
    send_pages.router,
    targets.router,
    customers.router,
    imports.router,
    data_pages.router,
    customer_page.router,
    replies.router,
    replies.pages,
    strategies.router,
    strategy_pages.router,
    routes.router,
    pages.router,
]
TASK_KINDS = {
    **sends.TASK_KINDS,
    **replies.TASK_KINDS,
    FAILURES_TASK: Kind(Cycle, apply_answer, "/console/statements/cycles/{}"),
}
