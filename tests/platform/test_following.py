"""What a short step answers stands in for a read, but never hides a later change."""

from uuid import uuid4

import pytest
from temporalio import activity, workflow
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from domain.core.workflows import Progress, Ref
from workflows.following import Following


def standing(state):
    return Progress(line="test", number="1", state=state, finished=state == "RETURNED")


class Loans:
    def __init__(self):
        self.state, self.calls = "NEW", []

    @activity.defn
    async def read_loan(self, ref: Ref) -> Progress:
        self.calls.append(f"read {self.state}")
        return standing(self.state)

    @activity.defn
    async def lend(self, ref: Ref) -> Progress:
        self.calls.append("lend")
        # It comes back just after the step has read it.
        self.state = "RETURNED"
        return standing("OUT")

    @activity.defn
    async def note(self, ref: Ref) -> None:
        pass

    @activity.defn
    async def close(self, ref: Ref) -> Progress:
        self.calls.append("close")
        return standing("RETURNED")


@workflow.defn
class Loan(Following):
    @workflow.run
    async def run(self, ref: Ref, then: str) -> str:
        while now := await self.follow(ref, Loans.read_loan):
            await self.short_step(Loans.lend if now.state == "NEW" else Loans.close)
            match then:
                case "signal":
                    # Sent from outside, it could not be made to arrive at just this moment.
                    self.wake("returned", [])
                case "step":
                    await self.step(Loans.note)
                case "wait":
                    self.progress.tasks_due = workflow.now()
                    await self.wait("a moment")
        return self.progress.state


@pytest.mark.parametrize(
    ("then", "after"), [("nothing", "close"), *((then, "read RETURNED") for then in ("signal", "step", "wait"))]
)
async def test_a_short_steps_answer_is_used_only_if_nothing_has_happened_since(around, then, after):
    queue, loans, runner = str(uuid4()), Loans(), UnsandboxedWorkflowRunner()
    parts = {"workflows": [Loan], "activities": [loans.read_loan, loans.lend, loans.note, loans.close]}
    async with Worker(around.temporal, task_queue=queue, workflow_runner=runner, **parts):
        arguments = [Ref(tenant_id=uuid4(), record_id=uuid4()), then]
        ended = await around.temporal.execute_workflow(Loan.run, args=arguments, id=queue, task_queue=queue)

    assert (ended, loans.calls) == ("RETURNED", ["read NEW", "lend", after])
