"""Procurement contracts: jobs, mapping, the bots' protocol and their pages."""

from api.procurement import bots, control, mapping, pages, phone, platforms, rebate, routes

ROUTERS = [
    *(*routes.ROUTERS, *control.ROUTERS, *pages.ROUTERS, *phone.ROUTERS),
    *(*bots.ROUTERS, *platforms.ROUTERS),
    *(*mapping.ROUTERS, *rebate.ROUTERS),
]
TASK_KINDS = phone.TASK_KINDS | routes.TASK_KINDS | mapping.TASK_KINDS | platforms.TASK_KINDS
