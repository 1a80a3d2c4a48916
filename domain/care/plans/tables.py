from datetime import date, datetime
from uuid import UUID

from sqlalchemy import ColumnElement, Index, and_, false, text
from sqlmodel import Field, SQLModel, col

from domain.care.applications.tables import care_case
from domain.care.assessments.grades import Risk
from domain.care.family.tables import Relative
from domain.care.plans.rules.lifecycles import COURSE, PAUSE, PLAN, READERS, UNSIGNED, CourseState, PlanState
from domain.care.plans.rules.terms import Quote, SignMethod, Slot, Terms
from domain.core.actor import Actor, Role
from domain.core.columns import code, json, unique
from domain.core.lifecycle import Standing
from domain.core.records import Case, Record
from domain.core.workflows import Owner


class Course(Case, table=True):
    """A client's run of plans, one version after another.

    It has its application's id, and so shares that workflow and timeline. One that an agency brought with it has no
    application.
    """

    __tablename__ = "hss_care_courses"
    lifecycle = COURSE
    readers = READERS
    unaudited = frozenset({"risk"})

    state: CourseState = Field(default=None, sa_type=code(CourseState))
    number: str
    patient_id: UUID = Field(foreign_key="hss_patient_profiles.id", index=True)
    # With no application, whose latest report would say.
    risk: Risk | None = Field(default=None, sa_type=code(Risk))
    # When the planner is asked to write, finish or renew a plan.
    deadline: datetime | None = None
    # Whether to close, rather than ask for a renewal, when the last plan ends.
    winding_up: bool = False
    # Whether the planner has been told that its application no longer stands.
    questioned: bool = False

    @property
    def owner(self) -> Owner:
        return care_case(self.id)

    @classmethod
    def concerns(cls, actor: Actor) -> ColumnElement[bool]:
        return col(cls.created_by) == actor.id if actor.has(*READERS) else false()


class Plan(Record, table=True):
    """One version. Once signed, its terms never change."""

    __tablename__ = "hss_service_plans"
    __table_args__ = (
        unique("uq_hss_service_plans_version", "course_id", "version_number", message="这个版本已经存在", where=None),
        unique(
            "uq_hss_service_plans_unsigned",
            "course_id",
            message="已有一份尚未签署的方案",
            where=f"state IN {tuple(state.value for state in UNSIGNED)}",
        ),
    )
    lifecycle = PLAN
    readers = READERS
    unaudited = frozenset({"notes", "change_reason", "objection", "end_reason", "signature_note"})

    state: PlanState = Field(default=None, sa_type=code(PlanState))
    course_id: UUID = Field(foreign_key="hss_care_courses.id")
    patient_id: UUID = Field(foreign_key="hss_patient_profiles.id", index=True)
    number: str
    version_number: int
    # Counts the submissions for signing.
    revision: int = 0
    starts_on: date
    ends_on: date
    slots: list[Slot] = Field(sa_type=json(list[Slot]))
    notes: str | None = None
    change_reason: str | None = None
    # None while it is a draft.
    quote: Quote | None = Field(default=None, sa_type=json(Quote))
    # Why the family would not sign.
    objection: str | None = None
    # For the reminder to sign, then for the planner's follow-up; with an objection, for its referral.
    deadline: datetime | None = None
    reminded: bool = False

    signed_at: datetime | None = None
    signed_by: UUID | None = None
    signer_name: str | None = None
    sign_method: SignMethod | None = Field(default=None, sa_type=code(SignMethod))
    signature_file_id: UUID | None = Field(default=None, foreign_key="files.id")
    signature_note: str | None = None
    # The days that it really serves: a late signature moves the first, a new version or a termination the last.
    first_day: date | None = None
    last_day: date | None = None
    end_reason: str | None = None
    # The state that it takes after its last day.
    ends_as: PlanState = Field(default=PlanState.EXPIRED, sa_type=code(PlanState))

    @property
    def owner(self) -> Owner:
        return care_case(self.course_id)

    @property
    def terms(self) -> Terms:
        return Terms(**{name: getattr(self, name) for name in Terms.model_fields})

    @property
    def serves_from(self) -> date:
        return self.first_day or self.starts_on

    @property
    def serves_until(self) -> date:
        return self.last_day or self.ends_on

    @classmethod
    def concerns(cls, actor: Actor) -> ColumnElement[bool]:
        if actor.has(Role.FAMILY):
            return and_(col(cls.patient_id).in_(Relative.patients_of(actor)), col(cls.quote).is_not(None))
        return col(cls.created_by) == actor.id


class Appointment(SQLModel, table=True):
    """One line of a signed plan's schedule. It becomes a work order when the look-ahead reaches it."""

    __tablename__ = "hss_service_schedules"
    __table_args__ = (Index(None, "plan_id", "starts_at", postgresql_where=text("order_id IS NULL")),)

    plan_id: UUID = Field(primary_key=True, foreign_key="hss_service_plans.id")
    day: date = Field(primary_key=True)
    # Counts the plan's slots from 1.
    slot: int = Field(primary_key=True)
    tenant_id: UUID = Field(foreign_key="tenants.id")
    starts_at: datetime
    ends_at: datetime
    # Kept when a dispatcher cancels the order, so that it is not made again. A pause clears it.
    order_id: UUID | None = Field(default=None, foreign_key="hss_work_orders.id")


class Pause(Record, table=True):
    """Days on which a client is away. It holds for all their plans, in every version."""

    __tablename__ = "hss_service_pauses"
    lifecycle = PAUSE
    readers = READERS
    unaudited = frozenset({"reason"})

    state: Standing = Field(default=None, sa_type=code(Standing))
    patient_id: UUID = Field(foreign_key="hss_patient_profiles.id", index=True)
    starts_on: date
    ends_on: date | None = None
    reason: str
    # With no known end: when the planner is asked about it.
    deadline: datetime | None = None
