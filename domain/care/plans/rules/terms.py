"""What a plan says: its weekly slots as the planner writes them, and as they are priced for signing."""

from datetime import time
from typing import Annotated
from uuid import UUID

from pydantic import AfterValidator, Field

from domain.care.assessments.grades import Risk
from domain.care.catalogue.rules import Fen
from domain.care.visits.rules.windows import Leeway
from domain.core.values import Day, Grounds, Input, Labelled, Name, Note, Shape

MOST_SLOTS = 21
WEEKDAYS = dict(enumerate("一二三四五六日", 1))


def _local(clock: time) -> time:
    if clock.tzinfo:
        raise ValueError("请填写当地时间，例如 09:00")
    return clock


Clock = Annotated[time, AfterValidator(_local)]


class Window(Shape):
    weekdays: list[Annotated[int, Field(ge=1, le=7)]] = Field(min_length=1, max_length=7, description="1 is Monday.")
    starts_at: Clock = Field(description="Local time.")
    ends_at: Clock = Field(description="If it is before the start, the visit ends on the next day.")
    carers: int = Field(default=1, ge=1, le=2)
    leeway_minutes: Leeway = 0

    @property
    def caption(self) -> str:
        days = sorted(set(self.weekdays))
        when = "每天" if len(days) == len(WEEKDAYS) else "每周" + "、".join(WEEKDAYS[day] for day in days)
        hours = f"{self.starts_at:%H:%M}–{'次日 ' if self.ends_at < self.starts_at else ''}{self.ends_at:%H:%M}"
        return f"{when} {hours}" + (f"（前后可浮动 {self.leeway_minutes} 分钟）" if self.leeway_minutes else "")


class Slot(Window, Input):
    item_ids: list[UUID] = Field(min_length=1, max_length=30, description="The service items of each such visit.")


class Terms(Input):
    starts_on: Day
    ends_on: Day = Field(description="The last day of service.")
    slots: list[Slot] = Field(min_length=1, max_length=MOST_SLOTS)
    notes: Note | None = Field(default=None, description="For the family and the carers.")
    change_reason: Note | None = Field(default=None, description="Required when it replaces a running version.")


class NewPlan(Terms):
    application_id: UUID | None = Field(default=None, description="An application whose assessment has passed.")
    replaces_id: UUID | None = Field(default=None, description="Instead: any earlier version of the plan.")


class Adoption(Terms):
    """A plan that was signed before the agency moved in."""

    patient_id: UUID
    prices_fen: dict[UUID, Fen] = Field(default={}, description="The agreed prices, by item, if not the catalogue's.")
    risk: Risk | None = None
    signer_name: Name | None = None


class PricedItem(Shape):
    service_item_id: UUID
    code: str
    name: str
    unit_price_fen: int
    standard_minutes: int | None
    evidence_required: bool
    skills: list[str]


class PricedSlot(Window):
    items: list[PricedItem]

    @property
    def price_fen(self) -> int:
        return sum(item.unit_price_fen for item in self.items)


class Estimate(Shape):
    """Of the whole term, if every visit is completed."""

    visits: int
    total_fen: int
    insurance_fen: int
    self_pay_fen: int


class Quote(Shape):
    """What the family is shown, and what signing freezes."""

    slots: list[PricedSlot]
    estimate: Estimate


class SignMethod(Labelled):
    ONLINE = "ONLINE", "家属在线签署"
    PAPER = "PAPER", "纸质签字"
    PHONE = "PHONE", "电话确认"
    BROUGHT = "BROUGHT", "迁入前已签署"


class Signature(Input):
    revision: int = Field(ge=1, description="From `for-sign`. It proves which submission the signer read.")


class RecordedSignature(Signature):
    method: SignMethod = Field(description="`PAPER` or `PHONE`.")
    signer_name: Name
    file_id: UUID | None = Field(default=None, description="A photo of the signed page. `PAPER` needs it.")
    note: Note | None = Field(default=None, description="The number called, and when. `PHONE` needs it.")


class Absence(Grounds):
    starts_on: Day = Field(description="It may be in the past.")
    ends_on: Day | None = Field(default=None, description="The last day away, if it is known.")


class Notice(Grounds):
    last_day: Day | None = Field(default=None, description="The last day of service. By default, it ends at once.")


class Return(Input):
    pause_id: UUID | None = Field(default=None, description="By default, the first that has not ended by then.")
    resumes_on: Day | None = Field(default=None, description="The first day of service. By default, today.")


class Generation(Input):
    dry_run: bool = False
    through: Day | None = Field(default=None, description="By default, the end of the look-ahead.")
