from temporalio import workflow

from activities.schedules import ScheduleActivities
from domain.core.workflows import Ref
from workflows.following import Wakeable, run


@workflow.defn
class ScheduleSync(Wakeable):
    """Woken by an edit or by `resume`: makes a tenant's Schedules match PostgreSQL."""

    @workflow.run
    async def run(self, ref: Ref) -> None:
        self.woken = True
        while self.woken:
            self.woken = False
            await run(ScheduleActivities.match_schedules_to_settings, self.traced(ref))


@workflow.defn
class Housekeeping:
    """Runs nightly for each tenant."""

    @workflow.run
    async def run(self, ref: Ref) -> int:
        return await run(ScheduleActivities.forget_expired_idempotency_keys, ref)
