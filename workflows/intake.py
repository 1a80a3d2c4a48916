from temporalio import workflow

from activities.procurement.intake import IntakeActivities as Steps
from domain.core.workflows import Ref
from domain.procurement.intake.rules import ArrivalState
from workflows.following import Following


@workflow.defn
class Arrival(Following):
    """A file that could not be placed as it came: it waits for its contract, and then for a planner."""

    @workflow.run
    async def run(self, ref: Ref) -> str:
        while file := await self.follow(ref, Steps.read_arrival):
            if file.state == ArrivalState.RECEIVED:
                await self.wait("the file's contract", overdue=Steps.ask_a_planner_about_the_file)
            else:
                await self.wait(f"{file.owner_role} to say what the file is")
        return self.progress.state


WORKFLOWS: list[type] = [Arrival]
