from temporalio import workflow

from activities.statements.offers import OfferActivities as Do
from domain.core.workflows import Ref
from domain.statements.rules.paying import BEHIND
from workflows.following import Following


@workflow.defn
class StatementPayment(Following):
    """One offer to pay a statement. Its charge starts it again whenever money moves, as with a refund months later."""

    @workflow.run
    async def run(self, ref: Ref) -> str:
        while now := await self.follow(ref, Do.read_offer):
            if now.step == BEHIND:
                await self.step(Do.update_ledger_and_offer)
            else:
                await self.wait("the customer to pay", overdue=Do.update_ledger_and_offer)
        return self.progress.state
