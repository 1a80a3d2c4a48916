from datetime import date, datetime
from uuid import UUID

from sqlalchemy import ColumnElement, Index, Text, true
from sqlmodel import Field, col, select

from domain.core.actor import Actor
from domain.core.columns import array, code, json, unique
from domain.core.lifecycle import Standing
from domain.core.records import Record
from domain.dispatch.rules.positions import Position
from domain.dispatch.rules.roster import (
    LEAVE,
    PROFILE,
    QUALIFICATION,
    READERS,
    REGION,
    SKILL,
    Gender,
    Shift,
    StaffState,
)
from domain.people.tables import User


class Term(Record):
    """A line of a dictionary or a catalogue, which anyone in the tenant may read."""

    state: Standing = Field(default=None, sa_type=code(Standing))
    code: str
    name: str

    @classmethod
    def concerns(cls, actor: Actor) -> ColumnElement[bool]:
        return true()


class Region(Term, table=True):
    __tablename__ = "hss_md_regions"
    __table_args__ = (unique("uq_hss_md_regions_code", "tenant_id", "code", message="这个区域编码已被使用"),)
    lifecycle = REGION

    # Codes, from the outermost region down to this one.
    path: list[str] = Field(sa_type=array(Text))


class Skill(Term, table=True):
    """Something that work can require, and that a qualification allows."""

    __tablename__ = "hss_md_skills"
    __table_args__ = (unique("uq_hss_md_skills_code", "tenant_id", "code", message="这个技能编码已被使用"),)
    lifecycle = SKILL


class Personal(Record):
    """About one member of staff. It is seen by them, and wherever their account now is."""

    readers = READERS

    staff_id: UUID = Field(foreign_key="users.id")

    @classmethod
    def concerns(cls, actor: Actor) -> ColumnElement[bool]:
        return col(cls.staff_id) == actor.id

    @classmethod
    def in_scope(cls, actor: Actor) -> ColumnElement[bool]:
        return true() if actor.org_ids is None else col(cls.staff_id).in_(select(User.id).where(User.in_scope(actor)))


class StaffProfile(Personal, table=True):
    __tablename__ = "hss_md_staff"
    __table_args__ = (unique("uq_hss_md_staff_staff", "staff_id", message="这名员工已有档案"),)
    lifecycle = PROFILE
    unaudited = frozenset({"base"})

    state: StaffState = Field(default=None, sa_type=code(StaffState))
    gender: Gender = Field(sa_type=code(Gender))
    # Empty is everywhere.
    region_codes: list[str] = Field(sa_type=array(Text))
    shifts: list[Shift] = Field(sa_type=json(list[Shift]))
    max_daily_orders: int
    base: Position | None = Field(default=None, sa_type=json(Position))


class Qualification(Personal, table=True):
    __tablename__ = "hss_md_staff_qualifications"
    __table_args__ = (Index(None, "staff_id"),)
    lifecycle = QUALIFICATION

    state: Standing = Field(default=None, sa_type=code(Standing))
    name: str
    number: str | None = None
    skills: list[str] = Field(sa_type=array(Text))
    level: int
    valid_from: date
    # The last valid day.
    valid_until: date | None = None


class Leave(Personal, table=True):
    __tablename__ = "hss_md_staff_leaves"
    __table_args__ = (Index(None, "staff_id", "ends_at"),)
    lifecycle = LEAVE
    unaudited = frozenset({"reason"})

    state: Standing = Field(default=None, sa_type=code(Standing))
    starts_at: datetime
    ends_at: datetime
    reason: str | None = None
