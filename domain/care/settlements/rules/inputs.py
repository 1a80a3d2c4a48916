"""What finance sends. No amount is among it."""

from datetime import date
from typing import Annotated
from uuid import UUID

from pydantic import Field, StringConstraints, ValidationInfo, field_validator

from domain.core.values import Day, Input, Note

BriefReason = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
OrderIds = Annotated[list[UUID], Field(min_length=1, max_length=1000)]


class Period(Input):
    period_start: Day
    period_end: Day = Field(description="The last day.")

    @field_validator("period_end")
    @classmethod
    def _follows_the_start(cls, last: date, given: ValidationInfo) -> date:
        days = (last - given.data.get("period_start", last)).days
        if days < 0:
            raise ValueError("不能早于开始日期")
        if days >= 366:
            raise ValueError("结算周期不能超过一年")
        return last


class NewSettlement(Period):
    work_order_ids: OrderIds


class Batch(Period):
    dry_run: bool = False
    patient_id: UUID | None = Field(default=None, description="Settles this client only.")


class Verdict(Input):
    version: int | None = Field(default=None, description="Refuses if the settlement has changed since it was read.")
    comment: Note | None = None


class Seen(Input):
    id: UUID
    version: int


class Approvals(Input):
    settlements: list[Seen] = Field(min_length=1, max_length=100)


class BriefGrounds(Input):
    reason: BriefReason


class Resubmission(Input):
    drop_order_ids: list[UUID] = Field(default=[], max_length=1000, description="Visits to leave out.")


class RefundRequest(BriefGrounds):
    work_order_ids: OrderIds
