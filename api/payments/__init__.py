from fastapi import APIRouter

from api.payments import (
    callbacks,
    cashier,
    charges,
    corrections,
    journal,
    merchants,
    payee_page,
    payees,
    payments,
    payouts,
    reconciliation_pages,
    reconciliations,
    refunds,
)
from api.tasks.kind import Kind

ROUTERS: list[APIRouter] = [
    reconciliations.router,
    reconciliation_pages.router,
    payments.router,
    payments.pages,
    charges.router,
    charges.pages,
    cashier.router,
    callbacks.router,
    refunds.router,
    refunds.pages,
    journal.router,
    journal.pages,
    corrections.router,
    corrections.pages,
    merchants.router,
    payouts.router,
    payouts.pages,
    payees.router,
    payees.pages,
    payee_page.router,
]
TASK_KINDS: dict[str, Kind] = {
    **payments.TASK_KINDS,
    **refunds.TASK_KINDS,
    **reconciliations.TASK_KINDS,
    **corrections.TASK_KINDS,
    **payouts.TASK_KINDS,
    **payees.TASK_KINDS,
}
