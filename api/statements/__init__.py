"""Customer statements: routes, pages and kinds of task."""

from api.statements import (
    customer_page,
    customers,
    cycles,
    data_pages,
    files,
    imports,
    receivables,
    replies,
    send_pages,
    sends,
    statement_pages,
    statements,
    strategies,
    strategy_pages,
    targets,
    why,
)
from api.tasks.kind import Kind
from domain.statements.cycles.closing import FAILURES_TASK, apply_answer
from domain.statements.tables import Cycle

ROUTERS = [
    receivables.router,
    receivables.pages,
    why.router,
    why.pages,
    files.router,
    files.pages,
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
]
# Last, because their `/{statement_id}` matches any word.
ROUTERS += [cycles.router, statements.router, statement_pages.router]
TASK_KINDS = {
    **sends.TASK_KINDS,
    **replies.TASK_KINDS,
    FAILURES_TASK: Kind(Cycle, apply_answer, "/console/statements/cycles/{}"),
}
