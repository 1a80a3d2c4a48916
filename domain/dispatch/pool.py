"""Reads what the rules need to know of many people, in a number of queries that does not depend on how many."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from datetime import timedelta
from uuid import UUID

from sqlalchemy import bindparam
from sqlmodel import col

from domain.core.actor import Role
from domain.core.errors import RuleBroken
from domain.core.lifecycle import Standing
from domain.core.queries import among_given, kept
from domain.core.transaction import Tx
from domain.dispatch import terms
from domain.dispatch.rules.fitness import Booking, Person, Site, Span
from domain.dispatch.rules.roster import FIELD_ROLES, Certificate, Terms
from domain.dispatch.tables import Leave, Qualification, Region, Skill, StaffProfile
from domain.people.routing import USERS
from domain.people.tables import User

# Reads one line's jobs that start within a span, by who has them.
Diary = Callable[[Tx, Collection[UUID], Span], Awaitable[Mapping[UUID, Sequence[Booking]]]]

# A job further away than this is on another day, and leaves time for any journey.
_NEARBY = timedelta(hours=25)
_DIARIES: dict[Role, Diary] = {}

_HOLD = USERS.order_by(col(User.id)).with_for_update(key_share=True).execution_options(populate_existing=True)
_PROFILES = kept(StaffProfile).where(among_given(StaffProfile.staff_id, "ids"))
_QUALIFICATIONS = kept(Qualification).where(
    among_given(Qualification.staff_id, "ids"), Qualification.in_state(Standing.ACTIVE)
)
_LEAVE = kept(Leave).where(
    among_given(Leave.staff_id, "ids"),
    Leave.in_state(Standing.ACTIVE),
    col(Leave.starts_at) < bindparam("until"),
    col(Leave.ends_at) > bindparam("since"),
)


class Unfit(RuleBroken):
    code = 42210


def diary_of(role: Role) -> Callable[[Diary], Diary]:
    """Marks where a role's jobs are read. Lines do not import each other, but one person may work for several."""
    return lambda diary: _DIARIES.setdefault(role, diary)


async def site_of(tx: Tx) -> Site:
    settings = await tx.site()
    regions = {region.code: region.path for region in await terms.listed(tx, Region)}
    return Site(settings.calendar.zone, settings.dispatch, await terms.names(tx, Skill), regions)


async def hold(tx: Tx, staff_ids: Collection[UUID]) -> None:
    """Until the commit, nobody else gives these people work or changes what they may do. Read them after this."""
    await tx.run(_HOLD, ids=list(staff_ids))


async def people(tx: Tx, users: Sequence[User], during: Span) -> list[Person]:
    """Each with their jobs around that time, in every line."""
    bookings = await _bookings(tx, users, Span(during.starts_at - _NEARBY, during.ends_at + _NEARBY))
    ids = [user.id for user in users]
    profiles = {profile.staff_id: profile for profile in await tx.run(_PROFILES, ids=ids)}
    certificates, leave = defaultdict(list), defaultdict(list)
    for qualification in await tx.run(_QUALIFICATIONS, ids=ids):
        certificates[qualification.staff_id].append(Certificate.model_validate(qualification))
    for each in await tx.run(_LEAVE, ids=ids, since=during.starts_at, until=during.ends_at):
        leave[each.staff_id].append(Span(each.starts_at, each.ends_at))

    def person(user: User, profile: StaffProfile | None) -> Person:
        standing, agreed = (profile.state, Terms.model_validate(profile)) if profile else (None, None)
        work = bookings.get(user.id, ())
        return Person(user.id, user.name, user.state, standing, agreed, certificates[user.id], leave[user.id], work)

    return [person(user, profiles.get(user.id)) for user in users]


async def _bookings(tx: Tx, users: Sequence[User], around: Span) -> dict[UUID, list[Booking]]:
    bookings: dict[UUID, list[Booking]] = defaultdict(list)
    for role in sorted(FIELD_ROLES):
        if ids := [user.id for user in users if role in user.roles]:
            for staff_id, jobs in (await _DIARIES[role](tx.system, ids, around)).items():
                bookings[staff_id] += jobs
    return bookings
