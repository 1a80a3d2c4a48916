"""Procurement contracts: jobs, the bots' protocol and the console's pages."""

from api.procurement import bots, pages, routes
from api.tasks.kind import Kind
from domain.procurement import answers
from domain.procurement.rules.forms import FAILURE, NO_BOT, REVIEW
from domain.procurement.tables import Job

ROUTERS = [routes.router, bots.router, pages.router]
TASK_KINDS = dict.fromkeys((REVIEW, FAILURE, NO_BOT), Kind(Job, answers.apply, "/console/jobs/{}"))
