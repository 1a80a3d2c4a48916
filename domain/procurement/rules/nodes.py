"""The ten nodes, and the lifecycles of a job and of a bot's attempt at one node."""

from datetime import timedelta
from uuid import UUID, uuid5

from domain.core.actor import SYSTEM, Role
from domain.core.lifecycle import NEW, STAY, Lifecycle, Move
from domain.core.values import Labelled
from domain.procurement.rules.contract import Contract, ContractType

# A bot that has claimed a node but not reported its start has written nothing, so the node can be offered again.
START_WITHIN = timedelta(minutes=1)
# A bot that does so every time must not keep the node from a person.
LAPSES_BEFORE_OPS = 3


class Node(Labelled):
    INTAKE = "INTAKE", "文件入池"
    OCR = "OCR", "识别字段"
    MAPPING = "MAPPING", "业务校验"
    CONTRACT_ENTRY = "CONTRACT_ENTRY", "合同系统"
    REBATE_HEADER = "REBATE_HEADER", "返利总单"
    REBATE_LINES = "REBATE_LINES", "返利细单"
    REBATE_CHECK = "REBATE_CHECK", "返利校验"
    M5_ORDER = "M5_ORDER", "M5 订单"
    M5_RECEIPT = "M5_RECEIPT", "收货通知单"
    ARCHIVE = "ARCHIVE", "归档"


def nodes_of(contract_type: ContractType | None) -> list[Node]:
    """Only batch contracts reach M5."""
    skipped = (Node.M5_ORDER, Node.M5_RECEIPT) if contract_type is ContractType.ANNUAL else ()
    return [node for node in Node if node not in skipped]


def node_after(node: Node, contract_type: ContractType | None) -> Node:
    nodes = nodes_of(contract_type)
    return nodes[nodes.index(node) + 1]


def reference_for(tenant_id: UUID, contract: Contract, node: Node) -> str:
    """Made from business facts alone, so it is the same in every attempt, and after a restore."""
    return f"LZ{uuid5(tenant_id, contract.identity).hex[-14:].upper()}-{list(Node).index(node) + 1:02d}"


class JobState(Labelled):
    """The state of the job's current node, until the job ends."""

    PENDING = "PENDING", "排队中", "active"
    RUNNING = "RUNNING", "执行中", "active"
    WAITING_USER = "WAITING_USER", "等待人工", "waiting"
    SUCCESS = "SUCCESS", "节点完成", "good"
    FAILED_RETRYABLE = "FAILED_RETRYABLE", "节点失败", "bad"
    COMPLETED = "COMPLETED", "已完成", "good"
    CANCELLED = "CANCELLED", "已终止"


_PENDING, _RUNNING, _WAITING = (JobState.PENDING,), (JobState.RUNNING,), (JobState.WAITING_USER,)

# People and bots reach a job through a task or an attempt, which is where their rights are checked.
JOB = Lifecycle(
    "job",
    "采购合同",
    [
        Move("create", "入池", NEW, JobState.SUCCESS, SYSTEM | {Role.PLANNER, Role.PURCHASING}, wakes="received"),
        Move("advance", "进入节点", (JobState.SUCCESS,), JobState.PENDING, SYSTEM, routine=True),
        Move("read", "识别完成", _PENDING, JobState.SUCCESS, SYSTEM),
        Move("accept", "校验通过", _PENDING, JobState.SUCCESS, SYSTEM),
        Move("ask", "请人处理", (*_PENDING, JobState.FAILED_RETRYABLE), JobState.WAITING_USER, SYSTEM, routine=True),
        Move("confirm", "确认并继续", _WAITING, JobState.SUCCESS, SYSTEM, wakes="confirmed"),
        Move("retry", "重新执行", _WAITING, JobState.PENDING, SYSTEM, wakes="retry_asked"),
        Move("terminate", "终止", _WAITING, JobState.CANCELLED, SYSTEM, wakes="terminated"),
        Move("offer", "交给机器人", _PENDING, STAY, SYSTEM, routine=True),
        Move("unclaimed", "无人领取", _PENDING, STAY, SYSTEM),
        Move("keep_waiting", "继续等待", _PENDING, STAY, SYSTEM, wakes="wait_extended"),
        Move("claim", "机器人领取", _PENDING, JobState.RUNNING, SYSTEM, wakes="bot_claimed", routine=True),
        Move("start", "开始执行", _RUNNING, STAY, SYSTEM),
        Move("complete", "执行成功", _RUNNING, JobState.SUCCESS, SYSTEM, wakes="bot_completed"),
        Move("fail", "执行失败", _RUNNING, JobState.FAILED_RETRYABLE, SYSTEM, wakes="bot_failed"),
        Move("lapse", "领取后未开始", _RUNNING, JobState.PENDING, SYSTEM),
        Move("expire", "执行超时", _RUNNING, JobState.FAILED_RETRYABLE, SYSTEM),
        Move("refuse_report", "未采纳机器人的回报", tuple(JobState), STAY, SYSTEM),
        Move("archive", "完成归档", _PENDING, JobState.COMPLETED, SYSTEM),
    ],
    final=(JobState.COMPLETED, JobState.CANCELLED),
)


class AttemptState(Labelled):
    OFFERED = "OFFERED", "等待领取", "waiting"
    CLAIMED = "CLAIMED", "已领取", "active"
    STARTED = "STARTED", "执行中", "active"
    SUCCEEDED = "SUCCEEDED", "成功", "good"
    FAILED = "FAILED", "失败", "bad"
    LAPSED = "LAPSED", "未开始"
    EXPIRED = "EXPIRED", "超时，结果未知", "bad"


ATTEMPT = Lifecycle(
    "attempt",
    "节点执行",
    [
        Move("create", "等待领取", NEW, AttemptState.OFFERED, SYSTEM),
        Move("claim", "领取", (AttemptState.OFFERED,), AttemptState.CLAIMED, SYSTEM),
        Move("start", "开始", (AttemptState.CLAIMED,), AttemptState.STARTED, SYSTEM),
        Move("complete", "成功", (AttemptState.STARTED,), AttemptState.SUCCEEDED, SYSTEM),
        Move("fail", "失败", (AttemptState.STARTED,), AttemptState.FAILED, SYSTEM),
        Move("lapse", "未开始", (AttemptState.CLAIMED,), AttemptState.LAPSED, SYSTEM),
        Move("expire", "超时", (AttemptState.STARTED,), AttemptState.EXPIRED, SYSTEM),
        Move("report_late", "超时后补报", (AttemptState.EXPIRED,), STAY, SYSTEM),
    ],
)


class BotError(Labelled):
    LOGIN_FAILED = "LOGIN_FAILED", "机器人无法登录目标系统"
    PAGE_TIMEOUT = "PAGE_TIMEOUT", "目标系统的页面没有响应"
    PAGE_CHANGED = "PAGE_CHANGED", "目标系统的页面变了，机器人找不到要操作的位置"
    SYSTEM_UNAVAILABLE = "SYSTEM_UNAVAILABLE", "目标系统暂时不可用"
    NOT_APPROVED = "NOT_APPROVED", "合同还没有审核通过"
    DATA_REJECTED = "DATA_REJECTED", "目标系统不接受录入的内容"
    QUALITY_DATA_MISSING = "QUALITY_DATA_MISSING", "货品的质管基础资料不全"
    CHECK_FAILED = "CHECK_FAILED", "系统里的单据与合同不一致"
    SEVERAL_MATCHES = "SEVERAL_MATCHES", "同一个业务参考号查到了多张单据"
    NEVER_STARTED = "NEVER_STARTED", "机器人多次领取这个节点，却没有开始执行"
    OUTCOME_UNKNOWN = "OUTCOME_UNKNOWN", "无法确定单据是否已经生成"


# Every other error is for ops.
ERROR_OWNERS = {
    BotError.NOT_APPROVED: Role.PLANNER,
    BotError.DATA_REJECTED: Role.PURCHASING,
    BotError.CHECK_FAILED: Role.PURCHASING,
    BotError.QUALITY_DATA_MISSING: Role.QUALITY,
}
