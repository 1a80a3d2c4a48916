"""The kinds of row that figures are made of. Each is limited to the period and to what the actor may see.

All have `id`, `number`, `at`, `status`, `kind`, `area`, `patient_id`, `patient_name`, `carer_ids` and `carer_names`.
"""

from collections.abc import Callable, Set
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from sqlalchemy import (
    ARRAY,
    DateTime,
    Select,
    Subquery,
    Text,
    Uuid,
    and_,
    case,
    cast,
    exists,
    func,
    null,
    or_,
    select,
    true,
)
from sqlalchemy.dialects.postgresql import JSONB, array, distinct_on
from sqlmodel import col

from config.site import SiteSettings
from domain.care.dates import midnight
from domain.care.exceptions.rules import Trouble
from domain.care.exceptions.tables import VisitException
from domain.care.insights.rules import Dimension, Period
from domain.care.patients.rules import WATCHERS
from domain.care.patients.tables import Patient
from domain.care.supervision.rules.inputs import Method, Topic
from domain.care.supervision.tables import Complaint, SpotCheck, Violation
from domain.care.visits.rules.flags import Flag
from domain.care.visits.rules.lifecycles import CALLED_OFF, OrderState
from domain.care.visits.tables import Acceptance, Rating, WorkOrder
from domain.core.actor import Actor, Role
from domain.core.records import Record
from domain.core.values import Labelled
from domain.dispatch.tables import StaffProfile
from domain.people.tables import Organisation

# After a longer break, a visit is a new start rather than a change of carer.
LONGEST_BREAK = timedelta(days=90)

_IN_TIME = frozenset({Dimension.DAY, Dimension.WEEK, Dimension.MONTH, Dimension.WEEKDAY})
_ANY_WAY = frozenset(Dimension)


@dataclass(frozen=True)
class Lens:
    """Who is looking, at which days, and at which organisation with those below it."""

    actor: Actor
    site: SiteSettings
    now: datetime
    period: Period
    org_id: UUID | None

    def local(self, moment: Any) -> Any:
        return func.timezone(self.site.calendar.timezone, moment)

    def during(self, moment: Any, lead: timedelta = timedelta()) -> Any:
        since, until = self.period.since - lead, self.period.until + timedelta(1)
        zone = self.site.calendar.zone
        return and_(moment >= midnight(since, zone), moment < midnight(until, zone))

    def within(self, org_id: Any) -> Any:
        below = select(col(Organisation.id)).where(col(Organisation.path).contains([self.org_id]))
        return org_id.in_(below) if self.org_id else true()

    def sees(self, table: type[Record], moment: Any) -> Any:
        return and_(table.visible_to(self.actor), self.during(moment), self.within(table.org_id))


@dataclass(frozen=True)
class Source:
    name: str
    # The word that counts its rows.
    counter: str
    rows: Callable[[Lens], Select[Any]]
    dimensions: Set[Dimension] = _ANY_WAY
    readers: Set[Role] = WATCHERS
    kinds: type[Labelled] | None = None


def _row(**given: Any) -> Select[Any]:
    types: dict[str, Any] = dict.fromkeys(("number", "status", "kind", "area", "patient_name"), Text)
    types |= {"at": DateTime(timezone=True), "patient_id": Uuid, "carer_ids": ARRAY(Uuid), "carer_names": ARRAY(Text)}
    columns = {name: cast(null(), kind) for name, kind in types.items()} | given
    return select(*(column.label(name) for name, column in columns.items()))


def _client() -> dict[str, Any]:
    return {"patient_id": Patient.id, "patient_name": Patient.name, "area": Patient.region_code}


def _order(*, as_booked: bool = False) -> dict[str, Any]:
    """A finished visit is not the work of a carer who was booked for it and never checked in."""

    def if_there(carer_id: Any, value: Any) -> Any:
        others_came = and_(WorkOrder.in_state(OrderState.COMPLETED), func.cardinality(WorkOrder.arrived) > 0)
        absent = and_(others_came, func.array_position(WorkOrder.arrived, carer_id).is_(None))
        return value if as_booked else case((~absent, value))

    crew = ((WorkOrder.staff_id, WorkOrder.staff_name), (WorkOrder.second_staff_id, WorkOrder.second_staff_name))
    return _client() | {
        "id": WorkOrder.id,
        "number": WorkOrder.number,
        "at": WorkOrder.starts_at,
        "status": WorkOrder.state,
        "carer_ids": array([if_there(carer_id, carer_id) for carer_id, _ in crew]),
        "carer_names": array([if_there(carer_id, name) for carer_id, name in crew]),
    }


def _with_client(query: Select[Any]) -> Select[Any]:
    return query.join_from(WorkOrder, Patient, col(Patient.id) == WorkOrder.patient_id)


def _minutes(since: Any, until: Any) -> Any:
    return func.extract("epoch", until - since) / 60


def by_carer(rows: Subquery) -> Subquery:
    """Each row once for each of its carers, who is in `carer_id` and `carer_name`."""
    carers = func.unnest(rows.c.carer_ids).label("carer_id"), func.unnest(rows.c.carer_names).label("carer_name")
    spread = select(rows, *carers).subquery()
    return select(spread).where(spread.c.carer_id.is_not(None)).subquery()


def _visits(lens: Lens) -> Select[Any]:
    ended = col(WorkOrder.state).in_((OrderState.COMPLETED, OrderState.CLOSED))
    late = _minutes(WorkOrder.starts_at, WorkOrder.checked_in_at)
    query = _row(
        **_order(),
        imported=WorkOrder.imported,
        due=or_(ended, col(WorkOrder.ends_at) <= lens.now),
        minutes_late=late,
        on_time=late <= lens.site.care.late_minutes,
        doubted=cast(WorkOrder.flags, JSONB).has_any(array([flag.value for flag in Flag if flag.holds_billing])),
        troubled=exists().where(col(VisitException.order_id) == WorkOrder.id),
        acceptance=Acceptance.state,
        rating=Rating.rating,
    )
    return (
        _with_client(query)
        .outerjoin(Acceptance, col(Acceptance.order_id) == WorkOrder.id)
        .outerjoin(Rating, col(Rating.order_id) == WorkOrder.id)
        .where(lens.sees(WorkOrder, WorkOrder.starts_at), col(WorkOrder.state) != OrderState.CANCELLED)
    )


def _exceptions(lens: Lens) -> Select[Any]:
    own = {"id": VisitException.id, "at": VisitException.reported_at, "status": VisitException.state}
    query = _row(
        **_order() | own, kind=VisitException.exception_type, order_id=WorkOrder.id, urgent=VisitException.emergency
    )
    return (
        _with_client(query)
        .join(VisitException, col(VisitException.order_id) == WorkOrder.id)
        .where(lens.sees(VisitException, VisitException.reported_at))
    )


def _matters(lens: Lens, table: Any, **more: Any) -> Select[Any]:
    query = _row(id=table.id, number=table.number, at=table.created_at, status=table.state, **more)
    return query.select_from(table).where(lens.sees(table, table.created_at))


def _about_clients(lens: Lens, table: Any, **more: Any) -> Select[Any]:
    crew = {name: column for name, column in _order().items() if name.startswith("carer_")}
    return (
        _matters(lens, table, **_client(), **crew, **more)
        .join(Patient, Patient.id == table.patient_id)
        .outerjoin(WorkOrder, WorkOrder.id == table.order_id)
    )


def _violations(lens: Lens) -> Select[Any]:
    carer = {"carer_ids": array([Violation.staff_id]), "carer_names": array([Violation.staff_name])}
    return _matters(lens, Violation, kind=Violation.topic, **carer)


def _given(lens: Lens) -> Any:
    """An imported visit may name a carer who has no account, and whom nothing tells from a namesake."""
    known = col(WorkOrder.staff_id).is_not(None)
    return and_(WorkOrder.visible_to(lens.actor), WorkOrder.in_state(OrderState.COMPLETED), known)


def _sequence(lens: Lens) -> Select[Any]:
    """Finished visits, each beside the client's one before, which may lie before the period."""
    order = _order()

    def previous(column: Any) -> Any:
        in_turn = (col(WorkOrder.starts_at), col(WorkOrder.id))
        return func.lag(column).over(partition_by=col(WorkOrder.patient_id), order_by=in_turn)

    query = _row(
        **order,
        org_id=WorkOrder.org_id,
        follows=previous(order["at"]) + LONGEST_BREAK >= order["at"],
        familiar=previous(order["carer_ids"]).bool_op("&&")(order["carer_ids"]),
    )
    reach = lens.during(WorkOrder.starts_at, LONGEST_BREAK + timedelta(1))
    rows = _with_client(query).where(_given(lens), reach).subquery()
    return select(rows).where(lens.during(rows.c.at), lens.within(rows.c.org_id))


def _finished(lens: Lens) -> Subquery:
    return _with_client(_row(**_order())).where(_given(lens), lens.sees(WorkOrder, WorkOrder.starts_at)).subquery()


def _shares(lens: Lens) -> Select[Any]:
    """Finished visits, each saying whether the carer who came most often to that client was there."""
    visits, turns = _finished(lens), by_carer(_finished(lens))
    usual = (
        select(turns.c.patient_id, turns.c.carer_id)
        .group_by(turns.c.patient_id, turns.c.carer_id)
        .ext(distinct_on(turns.c.patient_id))
        .order_by(turns.c.patient_id, func.count().desc(), func.max(turns.c.at).desc(), turns.c.carer_id)
        .subquery()
    )
    by_usual = func.array_position(visits.c.carer_ids, usual.c.carer_id).is_not(None)
    return select(visits, by_usual.label("by_usual")).join_from(
        visits, usual, usual.c.patient_id == visits.c.patient_id
    )


def _clients(lens: Lens) -> Select[Any]:
    turn = by_carer(_finished(lens)).c
    client = {name: turn[name] for name in _client()}
    return _row(
        **client,
        id=turn.patient_id,
        carer_names=func.array_agg(turn.carer_name.distinct()),
        carers=func.count(turn.carer_id.distinct()),
    ).group_by(*client.values())


def _turns(lens: Lens) -> Select[Any]:
    """One for each carer on each visit that stands."""
    query = _row(
        **_order(as_booked=True),
        booked_minutes=_minutes(WorkOrder.starts_at, WorkOrder.ends_at),
        worked_minutes=_minutes(WorkOrder.checked_in_at, WorkOrder.finished_at),
        arrived=WorkOrder.arrived,
        imported=WorkOrder.imported,
    )
    standing = lens.sees(WorkOrder, WorkOrder.starts_at), col(WorkOrder.state).not_in(CALLED_OFF)
    turn = by_carer(_with_client(query).where(*standing).subquery()).c
    kept = {name: turn[name] for name in (*_client(), "id", "number", "at", "status", "booked_minutes")}
    return _row(
        **kept,
        carer_ids=array([turn.carer_id]),
        carer_names=array([turn.carer_name]),
        worked_minutes=func.greatest(turn.worked_minutes, 0),
        came=or_(turn.imported, func.array_position(turn.arrived, turn.carer_id).is_not(None)),
    )


def _carer_days(lens: Lens) -> Select[Any]:
    turns = by_carer(_turns(lens).subquery())
    turn = turns.c
    return (
        _row(
            id=turn.carer_id,
            at=func.min(turn.at),
            carer_ids=array([turn.carer_id]),
            carer_names=array([func.max(turn.carer_name)]),
            visits=func.count(),
            full=func.count() >= func.max(StaffProfile.max_daily_orders),
        )
        .outerjoin_from(turns, StaffProfile, col(StaffProfile.staff_id) == turn.carer_id)
        .group_by(turn.carer_id, func.date(lens.local(turn.at)))
    )


_NO_KIND = _ANY_WAY - {Dimension.KIND}

VISITS = Source("visits", "次", _visits, _NO_KIND)
SEQUENCE = Source("sequence", "次", _sequence, _NO_KIND)
SHARES = Source("shares", "次", _shares, _NO_KIND)
TURNS = Source("turns", "人次", _turns, _NO_KIND)
CLIENTS = Source("clients", "人", _clients, {Dimension.AREA, Dimension.PATIENT})
CARER_DAYS = Source("carer-days", "人天", _carer_days, _IN_TIME | {Dimension.CARER})
EXCEPTIONS = Source("exceptions", "起", _exceptions, _ANY_WAY, VisitException.readers, Trouble)
COMPLAINTS = Source(
    Complaint.slug,
    "件",
    lambda lens: _about_clients(lens, Complaint, kind=Complaint.topic),
    readers=Complaint.readers,
    kinds=Topic,
)
SPOT_CHECKS = Source(
    SpotCheck.slug,
    "次",
    lambda lens: _about_clients(lens, SpotCheck, kind=SpotCheck.method),
    readers=SpotCheck.readers,
    kinds=Method,
)
VIOLATIONS = Source(
    Violation.slug,
    "件",
    _violations,
    _ANY_WAY - {Dimension.AREA, Dimension.PATIENT},
    Violation.readers,
    Topic,
)
