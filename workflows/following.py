"""The shared wake helper. A workflow built on it decides from the record alone, so any run can carry on any case."""

from collections.abc import Awaitable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import TypeVar

from temporalio import workflow
from temporalio.common import RawValue
from temporalio.exceptions import ActivityError, ApplicationError, FailureError

from activities.interceptor import OVERTAKEN
from activities.tasks import TaskActivities
from domain.core.workflows import Progress, Ref
from gateways.temporal import BUSINESS_NUMBER, LINE, OWNER_ROLE, STATE
from workflows.steps import FOR_A_WHILE, Persistent, Step, pause_after, run, run_locally

T = TypeVar("T")

LONGEST_HISTORY = 2_000


class Wakeable(Persistent):
    """A signal only wakes. Its name is for ops to read; it may come twice, late or out of order."""

    def __init__(self) -> None:
        super().__init__()
        self.woken = False

    @workflow.signal(dynamic=True)
    def wake(self, name: str, arguments: Sequence[RawValue]) -> None:
        self.woken = True
        # Ops can send a signal by hand, with anything or nothing in it.
        with suppress(Exception):
            self.request_id = workflow.payload_converter().from_payload(arguments[0].payload, Ref).request_id


class Following(Wakeable):
    """`while now := await self.follow(ref, read): match now.state: ...`, with a `step` or a `wait` for each state."""

    ref: Ref
    progress: Progress

    def __init__(self) -> None:
        super().__init__()
        self._setbacks = 0
        # What a short step read after it had acted, until the next step or wait.
        self._after_step: Progress | None = None
        self._published: tuple[str | None, ...] = ()

    async def follow(self, ref: Ref, read: Step[Progress]) -> Progress | None:
        """Clear the wake flag, then read the record. None once nothing is owed and the flag is still clear."""
        self.ref = ref
        info = workflow.info()
        while True:
            known = None if self.woken else self._after_step
            self.woken, self._after_step = False, None
            if info.is_continue_as_new_suggested() or info.get_current_history_length() > LONGEST_HISTORY:
                workflow.continue_as_new(self.traced(ref))
            self.progress = known or await self.ask(read)
            self._publish()
            if self.progress.tasks_due and self.progress.tasks_due <= workflow.now():
                await self.step(TaskActivities.chase_overdue_tasks)
            elif self.progress.only_tasks:
                # The caller would take a step that has nothing to do, again and again.
                await self.wait("its open tasks to be answered")
            elif self.progress.held and not self.progress.finished:
                await self.wait("an operator to release outside writes after a restore")
            elif not self.progress.finished:
                return self.progress
            elif not self.woken:
                return None

    async def ask(self, read: Step[T]) -> T:
        """A short read of the database."""
        return await self.insist(read, self.ref, run_locally)

    async def step(self, step: Step[object], queue: str | None = None) -> None:
        """Run an activity. If it is refused or keeps failing, pause: the caller then reads the record again."""
        await self._attempt(step, run(step, self.traced(self.ref), FOR_A_WHILE, queue))

    async def short_step(self, step: Step[Progress]) -> None:
        """One short transaction, run as a local activity: a fraction of the cost, and no heartbeats.

        It answers as the workflow's read would, and stands in for the next read unless a signal has come meanwhile.
        """
        self._after_step = await self._attempt(step, run_locally(step, self.traced(self.ref), FOR_A_WHILE))

    async def wait(self, for_what: str, overdue: Step[object] | None = None) -> None:
        """Sleep until woken, until a task is to be chased, or until the record's stored deadline.

        `overdue` runs only when a fresh read shows that the deadline has passed, and checks that itself too.
        """
        deadline = self.progress.deadline if overdue else None
        if overdue and deadline and deadline <= workflow.now():
            await self.step(overdue)
            return
        self._setbacks = 0
        self.show_failing(None)
        alarms: list[datetime] = [alarm for alarm in (deadline, self.progress.tasks_due) if alarm]
        await self._sleep(min(alarms) - workflow.now() if alarms else None, f"waiting for {for_what}")

    async def _attempt(self, step: Step[object], running: Awaitable[T]) -> T | None:
        self._after_step = None
        try:
            result = await running
        except FailureError as error:
            # A local activity's failure may come with no wrapper.
            cause = error.cause if isinstance(error, ActivityError) else error
            overtaken = isinstance(cause, ApplicationError) and cause.type == OVERTAKEN
            if not overtaken or self._setbacks >= 5:
                await self.report(step, self.ref)
            await self._sleep(pause_after(self._setbacks), "pause before reading again")
            self._setbacks += 1
            return None
        self._setbacks = 0
        self.reported.discard(step.__name__)
        self.show_failing(None)
        return result

    async def _sleep(self, span: timedelta | None, summary: str) -> None:
        self._after_step = None
        if self.woken:
            return
        workflow.set_current_details(summary)
        with suppress(TimeoutError):
            timeout = None if span is None else max(span, timedelta(milliseconds=50))
            await workflow.wait_condition(lambda: self.woken, timeout=timeout, timeout_summary=summary)
        workflow.set_current_details("")

    def _publish(self) -> None:
        now = self.progress
        values = (now.line, f"{now.step}:{now.state}" if now.step else now.state, now.number, now.owner_role)
        if values != self._published:
            self._published = values
            workflow.upsert_search_attributes(
                [
                    key.value_set(str(value)) if value else key.value_unset()
                    for key, value in zip((LINE, STATE, BUSINESS_NUMBER, OWNER_ROLE), values, strict=True)
                ]
            )
