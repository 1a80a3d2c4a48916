from temporalio import workflow

from activities.statements.replies import ReplyActivities as Do
from domain.core.workflows import Ref
from domain.statements.rules.replies import ALL_REPLIED, RoundState
from workflows.following import Following


@workflow.defn
class StatementRound(Following):
    """The wait for the customers of one day's statements."""

    @workflow.run
    async def run(self, ref: Ref) -> str:
        while now := await self.follow(ref, Do.read_round):
            match now.state:
                case _ if now.step == ALL_REPLIED:
                    await self.step(Do.complete_round)
                case RoundState.WAITING:
                    await self.wait("customers to confirm", overdue=Do.remind_next_customers)
                case RoundState.REMINDED:
                    await self.wait("reminded customers to confirm", overdue=Do.give_unconfirmed_to_the_clerk)
                case _:
                    await self.wait("the clerk")
        return self.progress.state


@workflow.defn
class StatementReply(Following):
    """Runs while a statement is disputed, so that the clerk's tasks are chased."""

    @workflow.run
    async def run(self, ref: Ref) -> str:
        while await self.follow(ref, Do.read_reply):
            await self.wait("the clerk's answer")
        return self.progress.state


WORKFLOWS: list[type] = [StatementRound, StatementReply]
