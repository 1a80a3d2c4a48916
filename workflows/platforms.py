from temporalio import workflow

from activities.platforms import PlatformActivities as Steps
from domain.core.workflows import Ref
from workflows.following import Following


@workflow.defn
class AccountPause(Following):
    """An account with a wrong password stays paused, and ops are chased, until they resume it."""

    @workflow.run
    async def run(self, ref: Ref) -> str:
        while await self.follow(ref, Steps.read_pause):
            await self.wait("ops to mend the password")
        return self.progress.state


WORKFLOWS: list[type] = [AccountPause]
