"""Every workflow and activity that the worker runs."""

import inspect
from collections.abc import Callable
from typing import Any

from activities.care import ACTIVITIES as CARE_ACTIVITIES
from activities.notifications import CardActivities, DeliveryActivities
from activities.operations import OperationsActivities
from activities.payments import ACTIVITIES as PAYMENT_ACTIVITIES
from activities.procurement import ACTIVITIES as PROCUREMENT_ACTIVITIES
from activities.repair import ACTIVITIES as REPAIR_ACTIVITIES
from activities.schedules import ScheduleActivities
from activities.services import Activities, Services
from activities.statements import ACTIVITIES as STATEMENT_ACTIVITIES
from activities.tasks import TaskActivities
from activities.uploads import UploadActivities
from workflows import care, intake, payments, platforms, procurement, repair, replies, statements
from workflows.notifications import CardUpdate, Delivery
from workflows.operations import AuditArchiving, Rerun
from workflows.schedules import Housekeeping, ScheduleSync
from workflows.statement_payments import StatementPayment
from workflows.statement_sends import StatementSend

WORKFLOWS: list[type] = [
    *(Delivery, CardUpdate, Housekeeping, ScheduleSync, Rerun, AuditArchiving),
    *payments.WORKFLOWS,
    *care.WORKFLOWS,
    *repair.WORKFLOWS,
    *intake.WORKFLOWS,
    *procurement.WORKFLOWS,
    *platforms.WORKFLOWS,
    *statements.WORKFLOWS,
    *replies.WORKFLOWS,
    StatementSend,
    StatementPayment,
]

ACTIVITIES: list[type[Activities]] = [
    *(DeliveryActivities, CardActivities, ScheduleActivities, TaskActivities, UploadActivities),
    OperationsActivities,
    *PAYMENT_ACTIVITIES,
    *CARE_ACTIVITIES,
    *REPAIR_ACTIVITIES,
    *PROCUREMENT_ACTIVITIES,
    *STATEMENT_ACTIVITIES,
]


def activities(services: Services) -> list[Callable[..., Any]]:
    """A subject's public methods are its activities. The worker refuses to start if one lacks `@activity.defn`."""
    return [
        getattr(subject(services), name)
        for subject in ACTIVITIES
        for name, member in vars(subject).items()
        if inspect.isfunction(member) and not name.startswith("_")
    ]
