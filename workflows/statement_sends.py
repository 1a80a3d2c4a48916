from temporalio import workflow

from activities.statements.sends import SendActivities as Do
from domain.core.workflows import Ref
from domain.statements.rules.sends import BatchState, BatchStep
from workflows.following import Following


@workflow.defn
class StatementSend(Following):
    """One batch of sends. It ends without waiting for staff or receipts, whose news starts it again."""

    @workflow.run
    async def run(self, ref: Ref) -> str:
        while now := await self.follow(ref, Do.read_send_batch):
            match now.step:
                case BatchStep.QUEUE:
                    await self.step(Do.make_files_and_queue_messages)
                case BatchStep.NOTE:
                    await self.step(Do.note_the_outcomes)
                case BatchStep.SETTLE:
                    await self.step(Do.end_the_batch_or_ask_the_clerk)
                case _:
                    await self.wait("the clerk" if now.state == BatchState.WITH_CLERK else "each message's outcome")
        return self.progress.state
