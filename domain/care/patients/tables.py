from datetime import date, datetime
from uuid import UUID

from sqlalchemy import ColumnElement, Uuid, and_
from sqlmodel import Field, col

from domain.care.patients.rules import DIED, OFFICE, PATIENT, PatientState, PositionSource
from domain.core import columns
from domain.core.actor import Actor
from domain.core.columns import array, json, unique
from domain.core.errors import RuleBroken
from domain.core.records import Case
from domain.core.workflows import Owner
from domain.dispatch.rules.positions import Position
from domain.dispatch.rules.roster import Gender


class Patient(Case, table=True):
    """A client of the agency. Carers, assessors and relatives reach one only through what they are part of.

    Its workflow runs only while the address has no position.
    """

    __tablename__ = "hss_patient_profiles"
    __table_args__ = (unique("uq_hss_patient_profiles_code", "tenant_id", "code", message="这个档案号已被使用"),)
    lifecycle = PATIENT
    readers = OFFICE
    unaudited = frozenset({"phone", "address", "position", "notes", "birth_date"})

    state: PatientState = Field(default=None, sa_type=columns.code(PatientState))
    name: str
    code: str | None = None
    gender: Gender | None = Field(default=None, sa_type=columns.code(Gender))
    birth_date: date | None = None
    died_on: date | None = None
    phone: str | None = None
    address: str
    region_code: str | None = None
    lives_alone: bool = False
    notes: str | None = None
    carer_gender: Gender | None = Field(default=None, sa_type=columns.code(Gender))
    # Carers who must not be sent.
    barred_staff_ids: list[UUID] = Field(default_factory=list, sa_type=array(Uuid))

    position: Position | None = Field(default=None, sa_type=json(Position))
    position_source: PositionSource | None = Field(default=None, sa_type=columns.code(PositionSource))
    # Whether the geocoder has had its turn at this address.
    looked_up: bool = False
    # A client with no position has either this or, once it has passed, a dispatcher's task.
    deadline: datetime | None = None

    @property
    def owner(self) -> Owner:
        return Owner(f"care-address/{self.id}", self.id)

    @property
    def deceased(self) -> bool:
        return self.state is PatientState.DECEASED

    def require_alive(self) -> None:
        if self.deceased:
            raise RuleBroken(DIED)

    @classmethod
    def concerns(cls, actor: Actor) -> ColumnElement[bool]:
        return col(cls.created_by) == actor.id

    @classmethod
    def owes_work(cls) -> ColumnElement[bool]:
        return and_(cls.in_state(PatientState.ACTIVE), col(cls.position).is_(None))
