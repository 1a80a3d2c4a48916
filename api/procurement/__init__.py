"""Procurement contracts: jobs, mapping, the bots' protocol and their pages."""

from api.procurement import bots, control, intake, mapping, mapping_pages, pages, phone, platforms, rebate, routes

ROUTERS = [
    *(*intake.ROUTERS, *routes.ROUTERS, *control.ROUTERS, *pages.ROUTERS, *phone.ROUTERS),
    *(*bots.ROUTERS, *platforms.ROUTERS),
    *(*mapping.ROUTERS, *mapping_pages.ROUTERS, *rebate.ROUTERS),
]
TASK_KINDS = phone.TASK_KINDS | intake.TASK_KINDS | platforms.TASK_KINDS
