from temporalio import workflow

from activities.care.visits import VisitActivities
from domain.care.visits.progress import Step
from domain.care.visits.rules.lifecycles import AcceptanceState, OrderState
from domain.core.workflows import Ref
from workflows.following import Following


@workflow.defn
class CareVisit(Following):
    """One visit: dispatched, accepted, reached, served, and accepted by the family, each against its deadline."""

    @workflow.run
    async def run(self, ref: Ref) -> str:
        while now := await self.follow(ref, VisitActivities.read_visit):
            match now.state, now.step:
                case _, Step.CONFLICT:
                    await self.step(VisitActivities.ask_dispatcher_about_late_uploads)
                case _, Step.REVIEW:
                    await self.step(VisitActivities.ask_supervisor_to_review)
                case _, Step.TICKET:
                    await self.step(VisitActivities.open_problem_ticket)
                case _, Step.REMINDER:
                    await self.wait("the visit to draw near", overdue=VisitActivities.remind_of_the_visit)
                case OrderState.CREATED, _:
                    await self.wait("the dispatcher to assign a carer", overdue=VisitActivities.alert_dispatcher)
                case OrderState.ASSIGNED, _:
                    await self.wait("the carer to accept", overdue=VisitActivities.alert_dispatcher)
                case OrderState.ACCEPTED, _:
                    await self.wait("the carer to arrive", overdue=VisitActivities.alert_dispatcher)
                case OrderState.CHECKED_IN | OrderState.IN_SERVICE, _:
                    await self.wait("the carer to finish", overdue=VisitActivities.alert_dispatcher)
                case OrderState.EXCEPTION, _:
                    await self.wait("the exception to be handled")
                case OrderState.COMPLETED, _:
                    await self.short_step(VisitActivities.ask_family_to_accept)
                case AcceptanceState.PENDING, None:
                    await self.wait("the family to accept", overdue=VisitActivities.remind_family)
                case AcceptanceState.PENDING, Step.REMINDED:
                    await self.wait("the reminded family", overdue=VisitActivities.stop_waiting_for_family)
                case _:
                    await self.wait("its open tasks to be answered")
        return self.progress.state
