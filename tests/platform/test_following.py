"""What a short step answers stands in for a read, but never hides a change that a signal announced."""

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
    async def close(self, ref: Ref) -> Progress:
        self.calls.append("close")
        return standing("RETURNED")


@workflow.defn
class Loan(Following):
    @workflow.run
    async def run(self, ref: Ref, signalled: bool) -> str:
        while now := await self.follow(ref, Loans.read_loan):
            await self.short_step(Loans.lend if now.state == "NEW" else Loans.close)
            # Sent from outside, a signal could not be made to arrive at just this moment.
            if signalled:
                self.wake("returned", [])
        return self.progress.state


@pytest.mark.parametrize(("signalled", "after"), [(False, "close"), (True, "read RETURNED")])
async def test_a_short_steps_answer_is_used_unless_a_signal_has_come(around, signalled, after):
    queue, loans, runner = str(uuid4()), Loans(), UnsandboxedWorkflowRunner()
    parts = {"workflows": [Loan], "activities": [loans.read_loan, loans.lend, loans.close]}
    async with Worker(around.temporal, task_queue=queue, workflow_runner=runner, **parts):
        arguments = [Ref(tenant_id=uuid4(), record_id=uuid4()), signalled]
        ended = await around.temporal.execute_workflow(Loan.run, args=arguments, id=queue, task_queue=queue)

    assert (ended, loans.calls) == ("RETURNED", ["read NEW", "lend", after])
