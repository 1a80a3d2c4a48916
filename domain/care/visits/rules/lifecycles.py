from domain.core.actor import SYSTEM, Role
from domain.core.lifecycle import NEW, STAY, Lifecycle, Move, Standing
from domain.core.values import Labelled


class OrderState(Labelled):
    CREATED = "ORDER_CREATED", "待派单", "waiting"
    ASSIGNED = "ORDER_ASSIGNED", "待接单", "waiting"
    ACCEPTED = "ORDER_ACCEPTED", "待签到", "active"
    CHECKED_IN = "ORDER_CHECKED_IN", "已签到", "active"
    IN_SERVICE = "ORDER_IN_SERVICE", "服务中", "active"
    COMPLETED = "ORDER_COMPLETED", "已完成", "good"
    CANCELLED = "CANCELLED", "已取消"


class AcceptanceState(Labelled):
    PENDING = "ACCEPTANCE_PENDING", "待验收", "waiting"
    ACCEPTED = "ACCEPTED", "已验收", "good"
    REJECTED = "REJECTED", "异议处理中", "bad"
    UPHELD = "UPHELD", "维持原记录"
    WAIVED = "WAIVED", "已免收"


ON_THE_WAY = (OrderState.ASSIGNED, OrderState.ACCEPTED)
ON_SITE = (OrderState.CHECKED_IN, OrderState.IN_SERVICE)
OPEN = (OrderState.CREATED, *ON_THE_WAY, *ON_SITE)

# An answer to a task is applied as the system.
_DESK = SYSTEM | {Role.DISPATCHER}
_FAMILY = SYSTEM | {Role.FAMILY}
_CARER = {Role.CARER}

# A move wakes the workflow if it may bring the deadline forward, or leaves the workflow something to do.
ORDER = Lifecycle(
    "work_order",
    "工单",
    [
        Move("create", "新建", NEW, OrderState.CREATED, _DESK, wakes="order_created"),
        Move("assign", "派单", (OrderState.CREATED,), OrderState.ASSIGNED, _DESK, wakes="assigned"),
        Move("reassign", "改派", ON_THE_WAY, OrderState.ASSIGNED, _DESK, wakes="reassigned"),
        Move("cancel", "取消", (OrderState.CREATED, *ON_THE_WAY), OrderState.CANCELLED, _DESK, wakes="cancelled"),
        Move("accept", "接单", (OrderState.ASSIGNED,), OrderState.ACCEPTED, _CARER, wakes="carer_accepted"),
        Move("refuse", "拒单", ON_THE_WAY, OrderState.CREATED, _CARER, wakes="carer_refused"),
        Move("check_in", "签到", (OrderState.ACCEPTED,), OrderState.CHECKED_IN, _CARER, wakes="checked_in"),
        Move("start", "开始服务", (OrderState.CHECKED_IN,), OrderState.IN_SERVICE, _CARER),
        Move("record", "记录项目", (OrderState.IN_SERVICE,), STAY, _CARER),
        Move("finish", "完成服务", (OrderState.IN_SERVICE,), OrderState.COMPLETED, _CARER, wakes="finished"),
        Move("expire", "超时", OPEN, STAY, SYSTEM),
        Move("extend", "继续等待", OPEN, STAY, SYSTEM),
    ],
    final=(OrderState.COMPLETED, OrderState.CANCELLED),
)

_PENDING, _REJECTED = (AcceptanceState.PENDING,), (AcceptanceState.REJECTED,)
ACCEPTANCE = Lifecycle(
    "acceptance",
    "验收",
    [
        Move("create", "发起", NEW, AcceptanceState.PENDING, SYSTEM),
        Move("confirm", "确认验收", _PENDING, AcceptanceState.ACCEPTED, _FAMILY, wakes="family_accepted"),
        Move("reject", "提出异议", _PENDING, AcceptanceState.REJECTED, _FAMILY, wakes="family_rejected"),
        Move("remind", "提醒家属", _PENDING, STAY, SYSTEM),
        Move("expire", "家属未验收", _PENDING, STAY, SYSTEM),
        Move("extend", "继续等待", _PENDING, STAY, SYSTEM),
        Move("refer", "交给监管员", _REJECTED, STAY, SYSTEM),
        Move("uphold", "维持原记录", _REJECTED, AcceptanceState.UPHELD, SYSTEM),
        Move("waive", "免收本次费用", _REJECTED, AcceptanceState.WAIVED, SYSTEM),
    ],
    final=(AcceptanceState.ACCEPTED, AcceptanceState.UPHELD, AcceptanceState.WAIVED),
)

# The parts of an order are written only by the order's own moves.
_CREATE = Move("create", "记录", NEW, Standing.ACTIVE, SYSTEM)
ITEM = Lifecycle("work_order_item", "服务项目", [_CREATE])
CHECK_IN = Lifecycle("check_in", "签到记录", [_CREATE])
EXECUTION = Lifecycle("execution", "执行记录", [_CREATE, Move("amend", "更正", (Standing.ACTIVE,), STAY, SYSTEM)])
