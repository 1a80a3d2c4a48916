from datetime import date
from typing import Annotated
from uuid import UUID

from pydantic import Field, StringConstraints

from domain.care.privacy.rules import RECORDERS, ConsentKind
from domain.core.actor import SYSTEM, Role
from domain.core.lifecycle import NEW, STAY, Lifecycle, Move
from domain.core.values import Day, Input, Labelled, Name, Note
from domain.dispatch.rules.positions import OptionalPosition
from domain.dispatch.rules.roster import Code, Gender
from domain.people.rules import Phone

REGISTRARS = frozenset({Role.RECEPTIONIST, Role.DISPATCHER})
OFFICE = REGISTRARS | {Role.CARE_PLANNER, Role.SUPERVISOR, Role.FINANCE, Role.ADMIN}
# Those who follow the day's work: its dispatching, exceptions and figures.
WATCHERS = frozenset({Role.DISPATCHER, Role.SUPERVISOR, Role.ADMIN})


class PatientState(Labelled):
    ACTIVE = "ACTIVE", "在册", "good"
    DECEASED = "DECEASED", "已故"


class PositionSource(Labelled):
    GIVEN = "GIVEN", "录入或导入"
    GEOCODER = "GEOCODER", "按地址解析"
    ASSESSOR = "ASSESSOR", "评估员上门定位"
    REVIEW = "REVIEW", "监管员按签到位置更正"


_ACTIVE = (PatientState.ACTIVE,)
_DESK = SYSTEM | REGISTRARS

PATIENT = Lifecycle(
    "patient",
    "服务对象",
    [
        Move("create", "登记", NEW, PatientState.ACTIVE, _DESK),
        Move("edit", "修改", _ACTIVE, STAY, _DESK),
        Move("look_up", "按地址解析位置", _ACTIVE, STAY, SYSTEM),
        Move("locate", "确定位置", _ACTIVE, STAY, SYSTEM),
        Move("expire", "缺少位置", _ACTIVE, STAY, SYSTEM),
        Move("extend", "稍后再定位置", _ACTIVE, STAY, SYSTEM),
        Move("bar", "修改不派名单", _ACTIVE, STAY, _DESK | {Role.SUPERVISOR}),
        Move("consent", "授权", _ACTIVE, STAY, SYSTEM | RECORDERS),
        Move("withdraw", "撤回授权", tuple(PatientState), STAY, SYSTEM | RECORDERS),
        Move("record_death", "登记离世", _ACTIVE, PatientState.DECEASED, _DESK | {Role.CARE_PLANNER}),
        Move("restore", "撤销离世登记", (PatientState.DECEASED,), PatientState.ACTIVE, REGISTRARS),
    ],
)

DIED = "服务对象已去世"

Address = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class Particulars(Input):
    name: Name
    # The agency's own file number, by which an import knows a client again.
    code: Name | None = None
    gender: Gender | None = None
    birth_date: Annotated[date, Field(ge=date(1900, 1, 1))] | None = None
    phone: Phone | None = None
    address: Address
    region_code: Code | None = None
    position: OptionalPosition = None
    lives_alone: bool = False
    # Only a carer of this gender may be sent.
    carer_gender: Gender | None = None
    # What a carer should know before going in.
    notes: Note | None = None


class Registration(Particulars):
    org_id: UUID | None = None
    consents: Annotated[list[ConsentKind], Field(max_length=len(ConsentKind))] = []


class DoNotSend(Input):
    staff_ids: Annotated[list[UUID], Field(max_length=100)]


class Death(Input):
    died_on: Day


def age_on(birth_date: date, day: date) -> int:
    return day.year - birth_date.year - ((day.month, day.day) < (birth_date.month, birth_date.day))
