from api.statements import customer_page, pages, replies, routes, strategies
from api.tasks.kind import Kind
from domain.statements.cycles.closing import FAILURES_TASK, apply_answer
from domain.statements.tables import Cycle

ROUTERS = [customer_page.router, replies.router, replies.pages, strategies.router, routes.router, pages.router]
TASK_KINDS = {**replies.TASK_KINDS, FAILURES_TASK: Kind(Cycle, apply_answer, "/console/statements/cycles/{}")}
