from collections.abc import Iterable
from datetime import date
from uuid import UUID

from pydantic import Field

from domain.core.actor import SYSTEM
from domain.core.lifecycle import NEW, Lifecycle, Move, register
from domain.core.values import Input, Labelled, Name, Shape
from domain.dispatch.rules.roster import EDITORS, Codes


class AlertState(Labelled):
    OPEN = "OPEN", "待处理", "bad"
    HANDLED = "HANDLED", "已处理", "good"
    CLEARED = "CLEARED", "缺口已消除", "good"
    LAPSED = "LAPSED", "未处理，日期已到"


GRID = register("service_grid", "服务网格", EDITORS)
ALERT = Lifecycle(
    "capacity_alert",
    "运力预警",
    [
        Move("create", "预警", NEW, AlertState.OPEN, SYSTEM, wakes="raised"),
        Move("handle", "记录处理办法", (AlertState.OPEN,), AlertState.HANDLED, SYSTEM, wakes="handled"),
        Move("clear", "缺口消除", (AlertState.OPEN,), AlertState.CLEARED, SYSTEM, wakes="cleared"),
        Move("lapse", "日期已到", (AlertState.OPEN,), AlertState.LAPSED, SYSTEM, wakes="lapsed"),
    ],
    final=[AlertState.HANDLED, AlertState.CLEARED, AlertState.LAPSED],
)


class GridTerms(Input):
    name: Name
    region_codes: Codes = Field(min_length=1, description="Each includes the regions within it.")


class NewGrid(GridTerms):
    org_id: UUID | None = Field(default=None, description="By default, the caller's own.")


class Gap(Shape):
    day: date
    area_id: UUID
    skills: str
    # The area and the skills, as they were called.
    caption: str
    minutes: int

    @property
    def key(self) -> tuple[date, UUID, str]:
        return self.day, self.area_id, self.skills


def news_in(gaps: Iterable[Gap], told: Iterable[Gap], least: int) -> list[Gap]:
    """A gap is news once, and again only when it has grown by as much as makes one."""
    known = {gap.key: gap.minutes for gap in sorted(told, key=lambda gap: gap.minutes)}
    return [gap for gap in gaps if gap.minutes >= known.get(gap.key, 0) + least]
