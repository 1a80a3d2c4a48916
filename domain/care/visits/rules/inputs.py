"""What dispatchers, carers and families send."""

from typing import Annotated
from uuid import UUID

from pydantic import Field, StringConstraints

from domain.core.values import Input, Labelled, Moment, Name, Note
from domain.dispatch.rules.positions import CoordinateSystem, Latitude, Longitude, Position

MOST_ITEMS = 30


class Result(Labelled):
    COMPLETED = "COMPLETED", "已完成", "good"
    PARTIAL = "PARTIAL", "部分完成", "waiting"
    NOT_COMPLETED = "NOT_COMPLETED", "未完成", "bad"
    USER_REFUSED = "USER_REFUSED", "对象拒绝", "bad"
    SKIPPED = "SKIPPED", "跳过"


class NewItem(Input):
    name: Name
    unit_price_fen: int = Field(ge=0, le=10_000_000)
    standard_minutes: int | None = Field(default=None, ge=1, le=24 * 60)
    required: bool = True
    evidence_required: bool = False


class NewOrder(Input):
    patient_id: UUID
    starts_at: Moment
    ends_at: Moment
    items: list[NewItem] = Field(min_length=1, max_length=MOST_ITEMS)
    notes: Note | None = None
    staff_id: UUID | None = Field(default=None, description="Assigns the order at once.")


class Assignment(Input):
    staff_id: UUID
    reason: Note | None = None


class Grounds(Input):
    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]


class Fix(Input):
    """How and when a phone found its position."""

    coordinate_system: CoordinateSystem = Field(
        default=CoordinateSystem.WGS84, description="GPS gives WGS84. A position from a Chinese map must say GCJ02."
    )
    accuracy: float | None = Field(default=None, ge=0, description="Metres.")
    captured_at: Moment | None = None

    def at(self, latitude: float, longitude: float) -> Position:
        return Position(latitude=latitude, longitude=longitude, coordinate_system=self.coordinate_system)


class Arrival(Fix):
    latitude: Latitude
    longitude: Longitude
    photo_file_id: UUID
    patient_confirmed: bool = Field(description="False when the client is unable to confirm.")
    patient_signature_id: UUID | None = None


class Execution(Input):
    plan_item_id: UUID = Field(description="The id of one of the order's items.")
    status: Result
    actual_start_time: Moment | None = None
    actual_end_time: Moment | None = None
    evidence_file_ids: list[UUID] = Field(default=[], max_length=9, description="Added to any sent before.")
    notes: Note | None = None


class Completion(Fix):
    execution_records: list[Execution] = Field(default=[], max_length=MOST_ITEMS, description="Any not sent yet.")
    sign_off_latitude: Latitude
    sign_off_longitude: Longitude
    service_summary: Note | None = None


class Approval(Input):
    comment: Note | None = None
