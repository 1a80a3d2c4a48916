"""Procurement contracts: jobs, mapping, the bots' protocol and their pages."""

from api.procurement import (
    bots,
    control,
    intake,
    mapping,
    mapping_pages,
    pages,
    phone,
    platforms,
    rebate,
    routes,
    yingdao,
)

ROUTERS = [
    # Before the jobs' pages, whose `/{job_id}` matches any word.
    intake.router,
    intake.pages,
    routes.router,
    control.router,
    pages.router,
    phone.router,
    bots.router,
    platforms.router,
    platforms.pages,
    yingdao.router,
    mapping.router,
    mapping_pages.router,
    rebate.router,
    rebate.pages,
]
TASK_KINDS = phone.TASK_KINDS | intake.TASK_KINDS | platforms.TASK_KINDS
