"""A planner's contracts on the phone."""

from fastapi import APIRouter

from api.tasks.kind import Kind
from domain.procurement import answers
from domain.procurement.rules.forms import FAILURE, NO_BOT, REVIEW
from domain.procurement.tables import Job

ROUTERS: list[APIRouter] = []
TASK_KINDS = dict.fromkeys((REVIEW, FAILURE, NO_BOT), Kind(Job, answers.apply, "/console/jobs/{}"))
