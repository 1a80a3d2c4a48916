"""Errors and nodes in the words of the people who must act on them."""

from typing import NamedTuple

from domain.procurement.rules.contract import ContractType
from domain.procurement.rules.nodes import SYSTEM_OF, BotError, JobState, Node, node_after


class Trouble(NamedTuple):
    cause: str
    advice: str


class Work(NamedTuple):
    doing: str
    # Typical, not measured: it only tells a person when to start wondering.
    minutes: int


_TROUBLES = {
    BotError.LOGIN_FAILED: Trouble(
        "机器人登录不了目标系统。", "请用机器人的账号试登录，排除锁定、验证码或网络问题后重新执行。"
    ),
    BotError.WRONG_PASSWORD: Trouble(
        "目标系统提示机器人的密码不对。为免账号被锁，系统已暂停使用它。",
        "请更新机器人的密码，在控制台的“机器人”页恢复账号，再重新执行。",
    ),
    BotError.PAGE_TIMEOUT: Trouble("目标系统的页面一直没有响应。", "请确认目标系统能正常打开，再重新执行。"),
    BotError.PAGE_CHANGED: Trouble(
        "目标系统的页面变了，机器人找不到要操作的位置。", "请对照截图修正机器人脚本后重新执行；着急的合同可以转人工。"
    ),
    BotError.SYSTEM_UNAVAILABLE: Trouble("目标系统暂时不可用，可能正在维护。", "请等系统恢复后重新执行。"),
    BotError.NOT_APPROVED: Trouble("合同还没有审核通过，不能进入返利中心。", "请在合同系统里跟进审核，通过后继续。"),
    BotError.DATA_REJECTED: Trouble(
        "目标系统不接受机器人录入的内容。", "请按提示在这里修改，或在目标系统里补好资料，然后确认并继续。"
    ),
    BotError.TEMPLATE_REJECTED: Trouble(
        "返利中心不接受细单的导入模板，一行也没有导入。",
        "请从返利中心下载最新模板，在控制台的“返利模板”页上传，然后继续。",
    ),
    BotError.QUALITY_DATA_MISSING: Trouble(
        "货品的质管基础资料不全，M5 不允许保存。", "请在 M5 里补齐提示的基础资料，然后确认并继续。"
    ),
    BotError.CHECK_FAILED: Trouble(
        "系统里已有单据，但内容与合同不一致。",
        "请在目标系统里把单据改对或作废，然后继续。机器人会先查找，不会重复录入。",
    ),
    BotError.SEVERAL_MATCHES: Trouble(
        "同一个业务参考号查到了多张单据，系统不会替您挑选。", "请作废多余的单据，再填写保留的那一张的单号。"
    ),
    BotError.CANNOT_SEARCH: Trouble(
        "单据可能已经生成，但机器人无法查询，所以没有再录一次。",
        "请在目标系统里按业务参考号查找：有单据就填写单号，确定没有再重新录入。",
    ),
    BotError.OUTCOME_UNKNOWN: Trouble("机器人几次都没有拿到单号。", "请查看截图和机器人的日志，排除原因后重新执行。"),
    BotError.NO_REPORT: Trouble("机器人几次都没有在时限内回报。", "请检查机器人是否卡住或掉线，恢复后重新执行。"),
    BotError.MAY_BE_RUNNING: Trouble(
        "机器人失去了联系。现在查不到单据，但它可能还在录入，所以系统没有再录一次。",
        "请到机器人所在的电脑或执行平台上，确认这次执行已经停止。",
    ),
    BotError.LATE_NUMBER: Trouble(
        "机器人超时后补报了单号，按业务参考号却查不到这张单据。", "请在目标系统里核对这个单号，再填写单号继续。"
    ),
    BotError.ROWS_REJECTED: Trouble(
        "返利中心没有接受细单中的部分行。", "请改正标出的行，或在返利中心补好资料后继续。只有这些行会再次导入。"
    ),
    BotError.APPROVAL_REJECTED: Trouble(
        "合同被审核驳回，不能进入返利中心。",
        "内容有误请在这里修改；缺资料请在合同系统里补齐并重新送审。然后确认并继续。",
    ),
    BotError.NEVER_STARTED: Trouble("机器人多次领取这个节点，却没有开始执行。", "请检查机器人的日志，恢复后重新执行。"),
    BotError.NOT_CAPABLE: Trouble(
        "当前执行平台做不了这个节点。", "请在映射配置里把这个节点改到别的平台，再按最新配置重跑；也可以转人工。"
    ),
}

WORK = {
    Node.INTAKE: Work("接收合同文件", 1),
    Node.OCR: Work("识别扫描件", 2),
    Node.MAPPING: Work("核对供应商、货品和付款条件", 1),
    Node.CONTRACT_ENTRY: Work("在合同系统录入合同", 3),
    Node.REBATE_HEADER: Work("在返利中心录入总单", 3),
    Node.REBATE_LINES: Work("在返利中心导入细单", 3),
    Node.REBATE_CHECK: Work("核对返利中心的结果", 2),
    Node.M5_ORDER: Work("在 M5 创建采购订单", 5),
    Node.M5_RECEIPT: Work("在 M5 生成收货通知单", 2),
    Node.ARCHIVE: Work("归档", 1),
}


def trouble(error: BotError, node: Node) -> Trouble:
    """With the system named as its users know it."""
    return Trouble(*(text.replace("目标系统", SYSTEM_OF[node].label) for text in _TROUBLES[error]))


def what_follows(node: Node, contract_type: ContractType | None) -> str:
    if node is Node.ARCHIVE:
        return "之后本单就完成了。"
    if node is Node.CONTRACT_ENTRY:
        return "审核通过后进入返利中心。"
    return f"下一步：{WORK[node_after(node, contract_type)].doing}。"


def once_resumed(state: JobState, node: Node, contract_type: ContractType | None) -> str:
    if state is JobState.AWAITING_APPROVAL:
        return "系统会马上查询审核状态，通常约 1 分钟；审核通过后自动进入返利中心。"
    if state is JobState.FAILED_MANUAL:
        return f"继续后系统马上接着办理。{what_follows(node, contract_type)}"
    work = WORK[node]
    return f"继续后系统马上安排{work.doing}，通常约 {work.minutes} 分钟。{what_follows(node, contract_type)}"


def standing(state: JobState, node: Node, contract_type: ContractType | None) -> str:
    """What is going on in a job that waits for no person."""
    doing, minutes = WORK[node]
    follows = what_follows(node, contract_type)
    return {
        JobState.COMPLETED: "全部完成，已经归档。",
        JobState.CANCELLED: "本单已终止。",
        JobState.FAILED_MANUAL: "本单已转人工处理，机器人不会再操作。",
        JobState.WAITING_USER: f"“{node.label}”在等人处理。",
        JobState.SUCCESS: f"“{node.label}”已完成。{follows}",
        JobState.PENDING: f"正在排队，轮到后{doing}，通常约 {minutes} 分钟。{follows}",
        JobState.FAILED_RETRYABLE: f"{doing}没有成功，系统会自动重试或请人处理。",
        JobState.AWAITING_APPROVAL: "已录入合同系统，正在等待审核。系统会定时查询，通过后自动进入返利中心。",
        JobState.VERIFYING: f"正在查询“{node.label}”的单据是否已经生成，查清之前不会再录入。",
    }.get(state, f"正在{doing}，通常约 {minutes} 分钟。{follows}")
