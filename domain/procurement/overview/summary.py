"""How the contracts of a period went: how many needed nobody, where the time went, and why people were asked."""

from collections import defaultdict
from datetime import date
from uuid import UUID

from sqlalchemy import and_, distinct, exists, func, or_
from sqlmodel import col, select
from sqlmodel.sql.expression import SelectOfScalar

from domain.core.queries import count
from domain.core.tables import AuditEntry
from domain.core.transaction import Tx
from domain.core.values import Shape
from domain.people.rules import Kind
from domain.people.tables import User
from domain.procurement.intake.tables import Arrival
from domain.procurement.overview.rules import percentile
from domain.procurement.overview.search import taken_in
from domain.procurement.overview.trace import stays_of
from domain.procurement.rules import forms
from domain.procurement.rules.nodes import BotError, JobState, Node
from domain.procurement.rules.review import reasons
from domain.procurement.tables import Attempt, Job
from domain.tasks.rules import TaskState
from domain.tasks.tables import Task

# Times and reasons are taken from this many of the period's latest jobs.
SAMPLE = 1000
_COMMONEST = 10


class NodeTime(Shape):
    node: Node
    jobs: int
    median_seconds: float
    # Nine contracts in ten took no longer.
    p90_seconds: float
    share_with_people: float


class Reason(Shape):
    label: str
    jobs: int
    example: str | None = None


class Summary(Shape):
    since: date
    until: date
    received: int
    by_status: dict[JobState, int]
    # Completed, with nothing done by a person but submitting the contract for approval and following that up.
    untouched: int
    untouched_share: float | None
    nodes: list[NodeTime]
    review_reasons: list[Reason]
    bot_errors: list[Reason]


async def summary(tx: Tx, since: date, until: date) -> Summary:
    tx.actor.require(*Job.readers)
    jobs = select(Job.id).where(Job.visible_to(tx.actor), *await taken_in(tx, since, until))
    tally = select(Job.state, func.count()).where(col(Job.id).in_(jobs)).group_by(col(Job.state))
    by_status = dict((await tx.session.exec(tally)).all())
    completed = jobs.filter_by(state=JobState.COMPLETED)
    untouched = await count(tx, _untouched(completed))
    latest = await _latest(tx, jobs)
    return Summary(
        since=since,
        until=until,
        received=sum(by_status.values()),
        by_status=by_status,
        untouched=untouched,
        untouched_share=untouched / done if (done := by_status.get(JobState.COMPLETED)) else None,
        nodes=await _node_times(tx, await _latest(tx, completed)),
        review_reasons=await _review_reasons(tx, latest),
        bot_errors=await _bot_errors(tx, latest),
    )


async def _latest(tx: Tx, jobs: SelectOfScalar[UUID]) -> list[UUID]:
    return list(await tx.all(jobs.order_by(col(Job.created_at).desc()).limit(SAMPLE)))


def _untouched(jobs: SelectOfScalar[UUID]) -> SelectOfScalar[UUID]:
    follows_approval = and_(
        col(AuditEntry.from_state) == JobState.AWAITING_APPROVAL, col(AuditEntry.action).in_(("retry", "keep_waiting"))
    )
    by_staff = and_(col(AuditEntry.actor_id) == User.id, col(User.kind) == Kind.STAFF)
    touches = (
        and_(col(Arrival.job_id) == Job.id, col(Task.case_id) == Arrival.id, col(Task.state) == TaskState.DONE),
        and_(col(AuditEntry.record_id) == Job.id, by_staff, col(AuditEntry.action) != "create", ~follows_approval),
    )
    return jobs.where(col(Job.parent_id).is_(None), ~or_(*(exists().where(touch) for touch in touches)))


async def _node_times(tx: Tx, job_ids: list[UUID]) -> list[NodeTime]:
    spent = (await stays_of(tx, job_ids)).values()
    times = []
    for node in list(Node)[1:]:
        if its := [stays[node] for stays in spent if node in stays]:
            seconds = [stay.seconds for stay in its]
            times.append(
                NodeTime(
                    node=node,
                    jobs=len(its),
                    median_seconds=percentile(seconds, 0.5),
                    p90_seconds=percentile(seconds, 0.9),
                    share_with_people=sum(stay.seconds_with_people for stay in its) / (sum(seconds) or 1),
                )
            )
    return times


async def _review_reasons(tx: Tx, job_ids: list[UUID]) -> list[Reason]:
    """A job counts once for each field that it was asked about, and for each snag of its files."""
    jobs: dict[str, set[UUID | None]] = defaultdict(set)
    examples: dict[str, str] = {}
    reviews = tx.system.select(Task).where(col(Task.case_id).in_(job_ids), col(Task.kind) == forms.REVIEW)
    for task in await tx.all(reviews.order_by(col(Task.created_at))):
        for label, example in (reasons(task.form.fields) or {"整份文件": task.reason}).items():
            jobs[label].add(task.case_id)
            examples[label] = example
    asked = exists().where(col(Task.case_id) == Arrival.id)
    for arrival in await tx.all(tx.system.select(Arrival).where(col(Arrival.job_id).in_(job_ids), asked)):
        if arrival.snag:
            jobs[arrival.snag.label].add(arrival.job_id)
            examples[arrival.snag.label] = arrival.came_as
    return _commonest([Reason(label=label, jobs=len(its), example=examples[label]) for label, its in jobs.items()])


async def _bot_errors(tx: Tx, job_ids: list[UUID]) -> list[Reason]:
    query = select(Attempt.error, func.count(distinct(col(Attempt.job_id))))
    query = query.where(col(Attempt.job_id).in_(job_ids), col(Attempt.error).is_not(None)).group_by(col(Attempt.error))
    rows = await tx.session.exec(query)
    return _commonest([Reason(label=BotError(str(error)).label, jobs=jobs) for error, jobs in rows])


def _commonest(reasons: list[Reason]) -> list[Reason]:
    return sorted(reasons, key=lambda reason: (-reason.jobs, reason.label))[:_COMMONEST]
