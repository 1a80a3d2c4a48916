from temporalio import workflow

from activities.procurement.platforms import PlatformActivities as Steps
from domain.core.workflows import Ref
from domain.procurement.platforms.rules import RunState
from workflows.following import Following


@workflow.defn
class AccountPause(Following):
    """An account with a wrong password stays paused, and ops are chased, until they resume it."""

    @workflow.run
    async def run(self, ref: Ref) -> str:
        while await self.follow(ref, Steps.read_pause):
            await self.wait("ops to mend the password")
        return self.progress.state


@workflow.defn
class PlatformDispatch(Following):
    """Takes nodes for a platform that we start, while it has a free robot."""

    @workflow.run
    async def run(self, ref: Ref) -> str:
        while await self.follow(ref, Steps.read_platform):
            await self.step(Steps.take_a_node)
        return self.progress.state


@workflow.defn
class PlatformRun(Following):
    """One attempt as a Yingdao job: started at most once, and followed until Yingdao says that it has ended."""

    @workflow.run
    async def run(self, ref: Ref) -> str:
        while run := await self.follow(ref, Steps.read_run):
            if run.state == RunState.STARTING:
                await self.wait("the time to start the job", overdue=Steps.start_the_job)
            else:
                await self.wait("the job to end", overdue=Steps.ask_after_the_job)
        return self.progress.state


WORKFLOWS: list[type] = [AccountPause, PlatformDispatch, PlatformRun]
