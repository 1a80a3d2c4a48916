from temporalio import workflow

from activities.procurement.intake import IntakeActivities
from activities.repair.sos import SosActivities
from activities.repair.tracks import TrackActivities
from activities.schedules import ScheduleActivities
from activities.uploads import UploadActivities
from domain.core.workflows import Ref
from workflows.following import Wakeable
from workflows.steps import Persistent


@workflow.defn
class ScheduleSync(Wakeable):
    """Woken by an edit or by `resume`: makes a tenant's Schedules match PostgreSQL."""

    @workflow.run
    async def run(self, ref: Ref) -> None:
        self.woken = True
        while self.woken:
            self.woken = False
            await self.insist(ScheduleActivities.match_schedules_to_settings, ref)


@workflow.defn
class Housekeeping(Persistent):
    """Runs nightly for each tenant."""

    @workflow.run
    async def run(self, ref: Ref) -> int:
        purged = 0
        for purge in (
            IntakeActivities.purge_expired_files,
            UploadActivities.purge_expired_uploads,
            TrackActivities.purge_expired_tracks,
            SosActivities.purge_old_sos_evidence,
        ):
            while batch := await self.insist(purge, ref):
                purged += batch
                if workflow.info().is_continue_as_new_suggested():
                    workflow.continue_as_new(ref)
        return purged + await self.insist(ScheduleActivities.forget_expired_idempotency_keys, ref)
