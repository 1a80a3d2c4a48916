from uuid import UUID

from sqlalchemy import ColumnElement
from sqlmodel import Field, col, select
from sqlmodel.sql.expression import SelectOfScalar

from domain.care.patients.rules import OFFICE, PATIENT, RELATIVE
from domain.core.actor import Actor
from domain.core.columns import code, json, unique
from domain.core.lifecycle import Standing
from domain.core.records import Record
from domain.dispatch.rules.positions import Position


class Patient(Record, table=True):
    """A client of the agency. Carers and relatives reach one only through a work order."""

    __tablename__ = "hss_patient_profiles"
    lifecycle = PATIENT
    readers = OFFICE
    unaudited = frozenset({"phone", "address", "position", "notes"})

    state: Standing = Field(default=None, sa_type=code(Standing))
    name: str
    phone: str | None = None
    address: str
    position: Position = Field(sa_type=json(Position))
    notes: str | None = None

    @classmethod
    def concerns(cls, actor: Actor) -> ColumnElement[bool]:
        return col(cls.created_by) == actor.id


class Relative(Record, table=True):
    """Lets a guest see, and answer for, one client's visits."""

    __tablename__ = "hss_relatives"
    __table_args__ = (
        unique(
            "uq_hss_relatives_phone",
            "patient_id",
            "phone",
            message="已邀请过这个手机号的家属",
            where="state = 'ACTIVE'",
        ),
    )
    lifecycle = RELATIVE
    readers = OFFICE
    unaudited = frozenset({"phone"})

    state: Standing = Field(default=None, sa_type=code(Standing))
    patient_id: UUID = Field(foreign_key="hss_patient_profiles.id")
    user_id: UUID = Field(foreign_key="users.id", index=True)
    name: str
    relation: str
    phone: str

    @classmethod
    def concerns(cls, actor: Actor) -> ColumnElement[bool]:
        return col(cls.created_by) == actor.id

    @classmethod
    def patients_of(cls, actor: Actor) -> SelectOfScalar[UUID]:
        return select(cls.patient_id).where(col(cls.user_id) == actor.id, col(cls.state) == Standing.ACTIVE)
