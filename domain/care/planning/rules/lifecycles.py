from domain.care.patients.rules import WATCHERS
from domain.core.actor import SYSTEM, Role
from domain.core.lifecycle import NEW, STAY, Lifecycle, Move
from domain.core.values import Labelled
from domain.people.rules import SET_BY_ADMINS


class Mode(Labelled):
    SHADOW = "SHADOW", "影子对比"
    CONFIRM = "CONFIRM", "人工确认"
    AUTOMATIC = "AUTOMATIC", "自动派出"


class DayPlanState(Labelled):
    PLANNING = "PLANNING", "计算中", "active"
    PROPOSED = "PROPOSED", "待确认", "waiting"
    SCHEDULED = "SCHEDULED", "待自动派出", "active"
    APPLYING = "APPLYING", "派单中", "active"
    APPLIED = "APPLIED", "已派出", "good"
    SHADOWING = "SHADOWING", "对比中", "active"
    COMPARED = "COMPARED", "已对比", "good"
    EMPTY = "EMPTY", "没有可派的工单"
    DISCARDED = "DISCARDED", "未采用"
    LAPSED = "LAPSED", "逾期未确认", "bad"
    SUPERSEDED = "SUPERSEDED", "已被新的排程取代"
    FAILED = "FAILED", "无法排程", "bad"


_State = DayPlanState
PENDING = (_State.PROPOSED, _State.SCHEDULED)
# These plans still mean to use their carers, so other plans leave them that time.
CLAIMING = (*PENDING, _State.APPLYING)
# An organisation has one such plan for a day.
CURRENT = (_State.PLANNING, *CLAIMING)

_DESK = SYSTEM | {Role.DISPATCHER}
_PLANNING, _APPLYING = (_State.PLANNING,), (_State.APPLYING,)

DAY_PLAN = Lifecycle(
    "day_plan",
    "排程",
    [
        Move("create", "发起", NEW, _State.PLANNING, SYSTEM | WATCHERS, wakes="asked"),
        Move("propose", "排好，等待确认", _PLANNING, _State.PROPOSED, SYSTEM, wakes="planned"),
        Move("schedule", "排好，等待自动派出", _PLANNING, _State.SCHEDULED, SYSTEM, wakes="planned"),
        Move("shadow", "排好，留作对比", _PLANNING, _State.SHADOWING, SYSTEM, wakes="planned"),
        Move("close", "没有可派的工单", _PLANNING, _State.EMPTY, SYSTEM, wakes="planned"),
        Move("fail", "无法排程", _PLANNING, _State.FAILED, SYSTEM, wakes="failed"),
        Move("confirm", "确认派单", PENDING, _State.APPLYING, _DESK, wakes="confirmed"),
        Move("discard", "不采用", PENDING, _State.DISCARDED, _DESK, wakes="discarded"),
        Move("supersede", "重新排程", PENDING, _State.SUPERSEDED, SYSTEM, wakes="superseded"),
        Move("launch", "到时自动派出", (_State.SCHEDULED,), _State.APPLYING, SYSTEM),
        Move("lapse", "逾期未确认", (_State.PROPOSED,), _State.LAPSED, SYSTEM),
        Move("apply", "派出一批", _APPLYING, STAY, SYSTEM, routine=True),
        Move("finish", "派单结束", _APPLYING, _State.APPLIED, SYSTEM),
        Move("compare", "与人工派单对比", (_State.SHADOWING,), _State.COMPARED, SYSTEM),
    ],
    final=[state for state in _State if state not in (*CURRENT, _State.SHADOWING)],
)

MODE_RULE = Lifecycle("planning_mode", "排程模式", SET_BY_ADMINS)
