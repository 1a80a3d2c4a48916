"""The ten nodes, and the lifecycles of a job and of a bot's attempt at one node."""

from datetime import timedelta
from enum import StrEnum
from uuid import UUID, uuid5

from domain.core.actor import SYSTEM, Role
from domain.core.lifecycle import NEW, STAY, Lifecycle, Move
from domain.core.values import Labelled
from domain.procurement.rules.contract import Contract, ContractType

# A bot that has claimed a node but not reported its start has written nothing, so the node can be offered again.
START_WITHIN = timedelta(minutes=1)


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


# These make a document, so they must never run twice.
WRITES = (Node.CONTRACT_ENTRY, Node.REBATE_HEADER, Node.REBATE_LINES, Node.M5_ORDER, Node.M5_RECEIPT)
BOT_NODES = tuple(node for node in Node if node in WRITES or node is Node.REBATE_CHECK)


class System(Labelled):
    CONTRACTS = "CONTRACTS", "合同系统"
    REBATES = "REBATES", "返利中心"
    M5 = "M5", "M5"


SYSTEM_OF = {
    Node.CONTRACT_ENTRY: System.CONTRACTS,
    Node.REBATE_HEADER: System.REBATES,
    Node.REBATE_LINES: System.REBATES,
    Node.REBATE_CHECK: System.REBATES,
    Node.M5_ORDER: System.M5,
    Node.M5_RECEIPT: System.M5,
}


def nodes_of(contract_type: ContractType | None) -> list[Node]:
    """Only batch contracts reach M5."""
    skipped = (Node.M5_ORDER, Node.M5_RECEIPT) if contract_type is ContractType.ANNUAL else ()
    return [node for node in Node if node not in skipped]


def node_after(node: Node, contract_type: ContractType | None) -> Node:
    nodes = nodes_of(contract_type)
    return nodes[nodes.index(node) + 1]


def reference_stem(tenant_id: UUID, contract: Contract, scan_hash: str = "") -> str:
    """Made from business facts alone, so it is the same after a restore."""
    return f"LZ{uuid5(tenant_id, contract.identity + scan_hash).hex[-14:].upper()}"


def reference_for(stem: str, node: Node, batch: int = 1) -> str:
    """The same in every attempt at one write. The rows left over from a partial import are a write of their own."""
    return f"{stem}-{list(Node).index(node) + 1:02d}" + (f"-{batch}" if batch > 1 else "")


class Errand(Labelled):
    """What a bot is wanted for: an assignment's `purpose`."""

    EXECUTE = "EXECUTE", "执行"
    VERIFY = "VERIFY", "查证"
    POLL_APPROVAL = "POLL_APPROVAL", "查询审核结果"
    AMEND = "AMEND", "修改合同"


class ApprovalState(Labelled):
    DRAFT = "DRAFT", "未送审", "waiting"
    SUBMITTED = "SUBMITTED", "审核中", "active"
    APPROVED = "APPROVED", "审核通过", "good"
    REJECTED = "REJECTED", "已驳回", "bad"


class Stop(Labelled):
    """The values are the job's moves."""

    TERMINATE = "terminate", "终止本单"
    HAND_OVER = "hand_over", "转人工处理"


class JobState(Labelled):
    """The state of the job's current node, until the job ends."""

    PENDING = "PENDING", "排队中", "active"
    RUNNING = "RUNNING", "执行中", "active"
    VERIFYING = "VERIFYING", "查证中", "active"
    AWAITING_APPROVAL = "AWAITING_APPROVAL", "等待审核", "waiting"
    WAITING_USER = "WAITING_USER", "等待人工", "waiting"
    SUCCESS = "SUCCESS", "节点完成", "good"
    FAILED_RETRYABLE = "FAILED_RETRYABLE", "节点失败", "bad"
    FAILED_MANUAL = "FAILED_MANUAL", "人工接管", "bad"
    COMPLETED = "COMPLETED", "已完成", "good"
    CANCELLED = "CANCELLED", "已终止"


class Phase(StrEnum):
    """What the workflow must know that the job's state does not say."""

    OFFERED = "OFFERED"
    STOPPING = "STOPPING"
    # It waits for a person, and nobody has a task.
    UNASKED = "UNASKED"


_PENDING, _RUNNING, _WAITING = (JobState.PENDING,), (JobState.RUNNING,), (JobState.WAITING_USER,)
_VERIFYING, _APPROVAL = (JobState.VERIFYING,), (JobState.AWAITING_APPROVAL,)
_FAILED, _MANUAL = (JobState.FAILED_RETRYABLE,), (JobState.FAILED_MANUAL,)
# A bot that only looks leaves the job in the state that says why it looks.
_LOOKING = _VERIFYING + _APPROVAL
_ON_OFFER, _WITH_A_BOT = _PENDING + _LOOKING, _RUNNING + _LOOKING
_HELD_UP = _WAITING + _FAILED + _APPROVAL
_ENDED = (JobState.COMPLETED, JobState.CANCELLED)
_OPEN = tuple(state for state in JobState if state not in _ENDED)
_AUTOMATIC = tuple(state for state in _OPEN if state not in _MANUAL)

# People and bots reach a job through a task, a control or an attempt, which is where their rights are checked.
JOB = Lifecycle(
    "job",
    "采购合同",
    [
        Move("create", "入池", NEW, JobState.SUCCESS, SYSTEM | {Role.PLANNER, Role.PURCHASING}, wakes="received"),
        Move("advance", "进入节点", (JobState.SUCCESS,), JobState.PENDING, SYSTEM, routine=True),
        Move("read", "识别完成", _PENDING, JobState.SUCCESS, SYSTEM),
        Move("accept", "校验通过", _PENDING, JobState.SUCCESS, SYSTEM),
        Move("ask", "请人处理", _PENDING + _FAILED + _WAITING, JobState.WAITING_USER, SYSTEM, routine=True),
        Move("archive", "完成归档", _PENDING, JobState.COMPLETED, SYSTEM),
        # Bots.
        Move("offer", "交给机器人", _ON_OFFER, STAY, SYSTEM, routine=True),
        Move("unclaimed", "无人领取", _ON_OFFER, STAY, SYSTEM),
        Move("claim", "机器人领取", _PENDING, JobState.RUNNING, SYSTEM, wakes="bot_claimed", routine=True),
        Move("claim", "机器人领取", _LOOKING, STAY, SYSTEM, wakes="bot_claimed", routine=True),
        Move("start", "开始执行", _RUNNING + _VERIFYING, STAY, SYSTEM),
        Move("start", "开始执行", _APPROVAL, STAY, SYSTEM, routine=True),
        Move("recall", "收回", _RUNNING, JobState.PENDING, SYSTEM, wakes="recalled", routine=True),
        Move("recall", "收回", _ON_OFFER, STAY, SYSTEM, wakes="recalled", routine=True),
        Move("complete", "执行成功", _WITH_A_BOT, JobState.SUCCESS, SYSTEM, wakes="bot_completed"),
        Move("fail", "执行失败", _WITH_A_BOT, JobState.FAILED_RETRYABLE, SYSTEM, wakes="bot_failed"),
        Move("auto_retry", "自动重试", _FAILED + _VERIFYING, JobState.PENDING, SYSTEM, wakes="retry_due"),
        Move("verify", "查证单据", _WITH_A_BOT + _PENDING + _HELD_UP, JobState.VERIFYING, SYSTEM, wakes="in_doubt"),
        Move("await_approval", "等待审核", _WITH_A_BOT + _PENDING, JobState.AWAITING_APPROVAL, SYSTEM, wakes="polled"),
        Move("poll", "审核状态未变", _APPROVAL, STAY, SYSTEM, wakes="polled", routine=True),
        Move("refuse_report", "未采纳机器人的回报", tuple(JobState), STAY, SYSTEM),
        # People.
        Move("confirm", "确认并继续", _WAITING, JobState.SUCCESS, SYSTEM, wakes="confirmed"),
        Move("retry", "重新执行", _HELD_UP, JobState.PENDING, SYSTEM, wakes="retry_asked"),
        Move("change", "修改后继续", _HELD_UP + _MANUAL, JobState.PENDING, SYSTEM, wakes="changed"),
        Move("adopt", "人工填写单号", _HELD_UP + _MANUAL, JobState.PENDING, SYSTEM, wakes="adopted"),
        Move("pass", "节点完成", _PENDING, JobState.SUCCESS, SYSTEM, routine=True),
        Move("correct", "采用修改后的值", (*_PENDING, JobState.SUCCESS), STAY, SYSTEM, routine=True),
        Move("approve_again", "审核后有改动，须重新审核", (*_PENDING, JobState.SUCCESS), JobState.PENDING, SYSTEM),
        Move("keep_waiting", "继续等待", _OPEN, STAY, SYSTEM, wakes="wait_extended"),
        Move("request_stop", "申请停止", _OPEN, STAY, SYSTEM, wakes="stop_requested"),
        Move("undo", "撤回", _OPEN, STAY, SYSTEM, wakes="stop_undone"),
        Move("terminate", "终止", _OPEN, JobState.CANCELLED, SYSTEM, wakes="terminated"),
        Move("hand_over", "转人工", _AUTOMATIC, JobState.FAILED_MANUAL, SYSTEM, wakes="handed_over"),
        Move("reopen", "重新打开", (*_MANUAL, JobState.CANCELLED), JobState.PENDING, SYSTEM, wakes="reopened"),
        Move("rerun", "整单重跑", _MANUAL, JobState.CANCELLED, SYSTEM, wakes="terminated"),
        Move("rerun", "整单重跑", _ENDED, STAY, SYSTEM),
        Move("remap", "改用最新的映射配置", _OPEN, STAY, SYSTEM),
        Move("start_over", "换用新的扫描件", _AUTOMATIC, JobState.SUCCESS, SYSTEM, wakes="scan_replaced"),
    ],
    final=_ENDED,
)


class AttemptState(Labelled):
    OFFERED = "OFFERED", "等待领取", "waiting"
    CLAIMED = "CLAIMED", "已领取", "active"
    STARTED = "STARTED", "执行中", "active"
    SUCCEEDED = "SUCCEEDED", "成功", "good"
    FAILED = "FAILED", "失败", "bad"
    LAPSED = "LAPSED", "未开始"
    EXPIRED = "EXPIRED", "超时，结果未知", "bad"
    RECALLED = "RECALLED", "已收回"
    # It stands for a write that a restored database may have forgotten.
    FORGOTTEN = "FORGOTTEN", "备份之后可能执行过", "waiting"


_UNDER_WAY = (AttemptState.OFFERED, AttemptState.CLAIMED, AttemptState.STARTED)

ATTEMPT = Lifecycle(
    "attempt",
    "节点执行",
    [
        Move("create", "等待领取", NEW, AttemptState.OFFERED, SYSTEM),
        Move("suppose", "备份之后可能执行过", NEW, AttemptState.FORGOTTEN, SYSTEM),
        Move("claim", "领取", (AttemptState.OFFERED,), AttemptState.CLAIMED, SYSTEM),
        Move("start", "开始", (AttemptState.CLAIMED,), AttemptState.STARTED, SYSTEM),
        Move("complete", "成功", (AttemptState.STARTED,), AttemptState.SUCCEEDED, SYSTEM),
        Move("fail", "失败", (AttemptState.STARTED,), AttemptState.FAILED, SYSTEM),
        Move("lapse", "未开始", (AttemptState.CLAIMED,), AttemptState.LAPSED, SYSTEM),
        Move("expire", "超时", (AttemptState.STARTED,), AttemptState.EXPIRED, SYSTEM),
        Move("recall", "收回", _UNDER_WAY, AttemptState.RECALLED, SYSTEM),
        Move("report_late", "超时后补报", (AttemptState.EXPIRED,), STAY, SYSTEM),
        Move("confirm_stopped", "确认已停止", (AttemptState.EXPIRED,), STAY, SYSTEM),
    ],
)


class BotError(Labelled):
    LOGIN_FAILED = "LOGIN_FAILED", "机器人无法登录目标系统"
    WRONG_PASSWORD = "WRONG_PASSWORD", "机器人的账号或密码不对"
    PAGE_TIMEOUT = "PAGE_TIMEOUT", "目标系统的页面没有响应"
    PAGE_CHANGED = "PAGE_CHANGED", "目标系统的页面变了，机器人找不到要操作的位置"
    SYSTEM_UNAVAILABLE = "SYSTEM_UNAVAILABLE", "目标系统暂时不可用"
    NOT_CAPABLE = "NOT_CAPABLE", "执行平台做不了这个节点"
    NOT_APPROVED = "NOT_APPROVED", "合同还没有审核通过"
    DATA_REJECTED = "DATA_REJECTED", "目标系统不接受录入的内容"
    TEMPLATE_REJECTED = "TEMPLATE_REJECTED", "返利中心不接受导入模板的格式"
    QUALITY_DATA_MISSING = "QUALITY_DATA_MISSING", "货品的质管基础资料不全"
    CHECK_FAILED = "CHECK_FAILED", "系统里的单据与合同不一致"
    CANNOT_SEARCH = "CANNOT_SEARCH", "机器人无法按业务参考号查找单据"
    SEVERAL_MATCHES = "SEVERAL_MATCHES", "同一个业务参考号查到了多张单据"
    OUTCOME_UNKNOWN = "OUTCOME_UNKNOWN", "无法确定单据是否已经生成"
    # These are the server's own findings.
    NEVER_STARTED = "NEVER_STARTED", "机器人领取了这个节点，却没有开始执行"
    NO_REPORT = "NO_REPORT", "机器人没有在时限内回报"
    MAY_BE_RUNNING = "MAY_BE_RUNNING", "没有查到单据，但先前的机器人可能还在运行"
    LATE_NUMBER = "LATE_NUMBER", "机器人超时后补报了单号，按业务参考号却查不到"
    ROWS_REJECTED = "ROWS_REJECTED", "返利细单有部分行没有导入"
    APPROVAL_REJECTED = "APPROVAL_REJECTED", "合同被审核驳回"


# Those who can be given a task about a job.
TASK_ROLES = (Role.PLANNER, Role.PURCHASING, Role.QUALITY, Role.OPS)
# Every other error is for ops.
ERROR_OWNERS = {
    BotError.NOT_APPROVED: Role.PLANNER,
    BotError.APPROVAL_REJECTED: Role.PLANNER,
    BotError.DATA_REJECTED: Role.PURCHASING,
    BotError.TEMPLATE_REJECTED: Role.PURCHASING,
    BotError.ROWS_REJECTED: Role.PURCHASING,
    BotError.CHECK_FAILED: Role.PURCHASING,
    BotError.QUALITY_DATA_MISSING: Role.QUALITY,
}
