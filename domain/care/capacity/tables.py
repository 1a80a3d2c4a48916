from datetime import date
from uuid import UUID

from sqlalchemy import Index, Text
from sqlmodel import Field, SQLModel

from domain.care.capacity.rules.lifecycles import ALERT, GRID, AlertState, Gap
from domain.care.patients.rules import WATCHERS
from domain.core.columns import array, code, json, unique
from domain.core.lifecycle import Standing
from domain.core.records import Case, Record
from domain.core.workflows import Owner


class Grid(Record, table=True):
    """Regions that an organisation staffs as one."""

    __tablename__ = "hss_service_grids"
    __table_args__ = (unique("uq_hss_service_grids_name", "org_id", "name", message="这个机构已有同名的网格"),)
    lifecycle = GRID
    readers = WATCHERS

    state: Standing = Field(default=None, sa_type=code(Standing))
    name: str
    region_codes: list[str] = Field(sa_type=array(Text))


class Forecast(SQLModel, table=True):
    """What one night expected of one day, in minutes. It is never rewritten, so its error can be measured."""

    __tablename__ = "hss_grid_capacity_daily"
    __table_args__ = (Index(None, "tenant_id", "day"),)

    tenant_id: UUID = Field(primary_key=True, foreign_key="tenants.id")
    made_on: date = Field(primary_key=True)
    day: date = Field(primary_key=True)
    area_id: UUID = Field(primary_key=True)
    skills: str = Field(primary_key=True)
    org_id: UUID
    ordered: int
    planned: int
    extra: int
    supply: int
    short: int

    @property
    def demand(self) -> int:
        return self.ordered + self.planned + self.extra


class Alert(Case, table=True):
    """The shortfalls of one organisation that were news on one night."""

    __tablename__ = "hss_capacity_alerts"
    __table_args__ = (Index(None, "tenant_id", "last_day"),)
    lifecycle = ALERT
    readers = WATCHERS

    state: AlertState = Field(default=None, sa_type=code(AlertState))
    number: str
    gaps: list[Gap] = Field(sa_type=json(list[Gap]))
    last_day: date
    note: str | None = None

    @property
    def owner(self) -> Owner:
        return Owner(f"capacity-alert/{self.id}", self.id)
