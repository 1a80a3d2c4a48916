"""Every router, a subject to a line."""

from api import care, health, metrics, operations, pages, payments, procurement, reference, repair, statements, wecom
from api.files import routes as files
from api.files import uploads
from api.notifications import channels, receipts
from api.notifications import pages as notification_pages
from api.notifications import routes as notifications
from api.people import auth, entry_pages, guest_codes, guest_pages, site
from api.people import pages as people_pages
from api.people import routes as people
from api.tasks import pages as task_pages
from api.tasks import routes as tasks

ROUTERS = [
    *(health.router, metrics.router, reference.router, pages.router),
    *(auth.router, people.router, site.router, entry_pages.router, people_pages.router),
    *(guest_codes.router, guest_pages.router),
    *(tasks.router, task_pages.router),
    *(files.router, uploads.router),
    *(notifications.router, notification_pages.router, channels.router, channels.pages, receipts.router),
    *operations.ROUTERS,
    *wecom.ROUTERS,
    *payments.ROUTERS,
    *procurement.ROUTERS,
    *statements.ROUTERS,
    *care.ROUTERS,
    *repair.ROUTERS,
]
