from temporalio import workflow

from activities.statements.cycles import StatementActivities as Do
from domain.core.workflows import Ref
from domain.statements.rules.states import HELD, CycleState
from workflows.following import Following
from workflows.steps import Persistent


@workflow.defn
class StatementTick(Persistent):
    """Started by a strategy's Schedule. The outbox then starts the cycles, whose ids this returns."""

    @workflow.run
    async def run(self, ref: Ref) -> list[str]:
        return await self.insist(Do.open_due_cycles, ref)


@workflow.defn
class StatementCycle(Following):
    """One period's statements for every bound customer. Each step is one batch, so the history stays small."""

    @workflow.run
    async def run(self, ref: Ref) -> str:
        while now := await self.follow(ref, Do.read_cycle):
            match now.state:
                case CycleState.FREEZING if now.step == HELD:
                    await self.wait("the earlier period to be frozen")
                case CycleState.FREEZING:
                    await self.step(Do.freeze_next_statements)
                case CycleState.RENDERING:
                    await self.step(Do.render_next_files)
                case CycleState.SENDING:
                    await self.step(Do.queue_next_messages)
                case CycleState.DELIVERING if now.step == HELD:
                    await self.wait("the outcome of each message")
                case CycleState.WITH_CLERK if now.step == HELD:
                    await self.wait("the clerk")
                case _:
                    await self.step(Do.complete_or_ask_the_clerk)
        return self.progress.state


WORKFLOWS: list[type] = [StatementTick, StatementCycle]
