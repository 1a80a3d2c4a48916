from temporalio import workflow

from activities.procurement.jobs import ProcurementActivities as Steps
from activities.procurement.reading import ReadingActivities as Reading
from domain.core.workflows import Ref
from domain.procurement.rules.nodes import JobState, Node, Phase
from gateways.temporal import OCR_QUEUE
from workflows.following import Following


@workflow.defn
class ProcurementContract(Following):
    """A scan is read and checked, then bots enter it in the contract system, the rebate centre and M5."""

    @workflow.run
    async def run(self, ref: Ref) -> str:
        while job := await self.follow(ref, Steps.read_job):
            match job.state, job.step:
                case JobState.PENDING, Node.OCR:
                    await self.step(Reading.read_the_scan, OCR_QUEUE)
                case JobState.PENDING, Node.MAPPING:
                    await self.step(Reading.check_the_fields)
                case JobState.PENDING, Node.ARCHIVE:
                    await self.step(Steps.archive_the_job)
                case JobState.PENDING | JobState.VERIFYING, _:
                    await self.step(Steps.offer_node_to_bots)
                case Phase.OFFERED, node:
                    await self.wait(f"a bot to claim {node}", overdue=Steps.tell_ops_no_bot_came)
                case JobState.RUNNING, node:
                    await self.wait(f"the bot to report on {node}", overdue=Steps.end_the_bots_lease)
                case JobState.AWAITING_APPROVAL, _:
                    await self.wait("the contract to be approved", overdue=Steps.follow_up_the_approval)
                case JobState.SUCCESS, _:
                    await self.step(Steps.open_next_node)
                case JobState.FAILED_RETRYABLE, node:
                    await self.wait(f"the time to try {node} again", overdue=Steps.retry_the_node)
                case Phase.UNASKED, _:
                    await self.step(Steps.ask_a_person)
                case Phase.STOPPING, _:
                    await self.wait("the undo window to close", overdue=Steps.stop_the_job)
                case _, node:
                    await self.wait(f"{job.owner_role} to answer a task about {node}")
        return self.progress.state


WORKFLOWS: list[type] = [ProcurementContract]
