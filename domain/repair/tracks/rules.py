"""What a phone reports, and which of it may be kept."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from pydantic import AwareDatetime, Field

from domain.core.lifecycle import NEW, Lifecycle, Move
from domain.core.values import Input, Labelled
from domain.dispatch.rules.fitness import Span
from domain.dispatch.rules.positions import CoordinateSystem, Latitude, Longitude, Position
from domain.repair.orders.rules.lifecycles import CUSTOMER, HANDED_OVER, TRACKED, WORKER, RepairState

MOST_FIXES = 120
# How far from the server's a phone's clock may be.
CLOCK_SLACK = timedelta(minutes=1)


class Sharing(Labelled):
    GRANTED = "GRANTED", "已同意", "good"
    WITHDRAWN = "WITHDRAWN", "已撤回"


LOCATION_CONSENT = Lifecycle(
    "location_consent",
    "位置授权",
    [
        Move("create", "同意提供位置", NEW, Sharing.GRANTED, WORKER | CUSTOMER),
        Move("withdraw", "撤回位置授权", (Sharing.GRANTED,), Sharing.WITHDRAWN, WORKER | CUSTOMER),
    ],
    final=[Sharing.WITHDRAWN],
)


class Fix(Input):
    """Where a phone was at one moment."""

    latitude: Latitude
    longitude: Longitude
    coordinate_system: CoordinateSystem = Field(
        default=CoordinateSystem.WGS84, description="GPS gives WGS84. A position from a Chinese map must say GCJ02."
    )
    accuracy: float | None = Field(default=None, ge=0, description="Metres.")
    captured_at: AwareDatetime
    cell: Position | None = Field(default=None, description="By the cell towers. Only a native app can tell.")

    @property
    def position(self) -> Position:
        return Position(latitude=self.latitude, longitude=self.longitude, coordinate_system=self.coordinate_system)


class Report(Input):
    positions: list[Fix] = Field(max_length=MOST_FIXES)


class Course(NamedTuple):
    """How far an order has come."""

    state: RepairState
    created_at: datetime
    assigned_at: datetime | None
    departed_at: datetime | None
    handed_over_at: datetime | None


def customer_spans(course: Course, now: datetime, lead: timedelta) -> list[Span]:
    """From just before the booking until the dispatch."""
    if course.state is RepairState.CREATED:
        return [Span(course.created_at - lead, now)]
    if course.state is RepairState.ASSIGNED and course.assigned_at:
        return [Span(course.created_at - lead, course.assigned_at)]
    return []


def worker_spans(course: Course, now: datetime, lead: timedelta) -> list[Span]:
    """The minutes before the dispatch, and from setting out until the hand-over. A weak signal delivers them late."""
    if course.assigned_at is None or course.state not in (RepairState.ASSIGNED, *TRACKED, *HANDED_OVER):
        return []
    spans = [Span(course.assigned_at - lead, course.assigned_at)]
    end = course.handed_over_at if course.state in HANDED_OVER else now
    if course.departed_at and end:
        spans.append(Span(course.departed_at, end))
    return spans


def within(fixes: Iterable[Fix], spans: Sequence[Span]) -> list[Fix]:
    """Oldest first, and one for each moment."""
    inside = {
        fix.captured_at: fix
        for fix in fixes
        if any(start - CLOCK_SLACK <= fix.captured_at <= end + CLOCK_SLACK for start, end in spans)
    }
    return [inside[moment] for moment in sorted(inside)]
