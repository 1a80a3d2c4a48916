"""What a person is asked when a bot's node is held up, and what they can answer."""

from dataclasses import dataclass

from domain.core.actor import Role
from domain.procurement.rules import forms
from domain.procurement.rules.edits import EDITABLE
from domain.procurement.rules.nodes import BOT_NODES, WRITES, BotError, Errand, Node
from domain.procurement.rules.words import trouble
from domain.tasks.rules import Choice


@dataclass(frozen=True)
class Question:
    kind: str
    heading: str
    cause: str
    advice: str
    # The first is the usual answer. Those that stop the job are added to every question.
    choices: tuple[Choice, ...]


@dataclass(frozen=True)
class Leftovers:
    """What the bots have done at a node, or may have, which a person who takes over must not do again."""

    document_no: str | None = None
    needs_amending: bool = False
    doubted_reference: str | None = None
    reported_no: str | None = None
    # After a partial import.
    rows_left: int = 0


TO_SUBMIT = Question(
    forms.APPROVAL,
    "请送审",
    "机器人已经把合同录入合同系统。按规定由人送审，审核通过后才能进入返利中心。",
    "请在合同系统里核对并送审。系统查到已送审后，这条待办也会自动撤销。",
    (forms.SUBMITTED,),
)
SLOW_APPROVAL = Question(
    forms.APPROVAL,
    "审核迟迟没有结果",
    "合同已经送审很久，还没有审核结果，后面的节点都在等它。",
    "请联系审核人跟进。审核通过后系统会自动继续。",
    (forms.KEEP_WAITING,),
)
NO_BOT = Question(
    forms.NO_BOT,
    "没有机器人领取",
    "这个节点迟迟没有机器人领取。",
    "请检查机器人是否在运行、令牌是否有效。领取后这条待办会自动撤销。",
    (forms.KEEP_WAITING,),
)

# A document may exist, so the contract is not to be corrected until that is settled.
_IN_DOUBT = {
    BotError.MAY_BE_RUNNING: (forms.STOPPED, forms.ADOPT),
    BotError.SEVERAL_MATCHES: (forms.ADOPT, forms.RETRY),
    BotError.CANNOT_SEARCH: (forms.ADOPT, forms.WRITE_AGAIN, forms.RETRY),
    BotError.LATE_NUMBER: (forms.ADOPT, forms.RETRY),
}
_HEADINGS = {
    BotError.MAY_BE_RUNNING: "确认机器人已停止",
    BotError.ROWS_REJECTED: "细单部分导入失败",
    BotError.APPROVAL_REJECTED: "审核被驳回",
}
_KINDS = {BotError.MAY_BE_RUNNING: forms.BOT_STOPPED, BotError.APPROVAL_REJECTED: forms.APPROVAL}


def about(error: BotError, node: Node, errand: Errand, role: Role) -> Question:
    choices = (errand is Errand.VERIFY and _IN_DOUBT.get(error)) or _ways_on(error, node, errand, role)
    heading = _HEADINGS.get(error, f"{node.label}未完成")
    return Question(_KINDS.get(error, forms.FAILURE), heading, *trouble(error, node), choices)


def takeover(node: Node, role: Role, leftovers: Leftovers) -> Question:
    cause = f"本单在“{node.label}”节点转为人工处理，机器人不会再操作。"
    if node not in BOT_NODES:
        advice = "问题解决后请交还机器人。如果全部在线下办理，请终止本单并写明。"
        return Question(forms.TAKEOVER, "人工处理", cause, advice, (forms.REOPEN.model_copy(update={"warning": None}),))
    adopt = forms.ADOPT_APPROVED if node is Node.CONTRACT_ENTRY and role in EDITABLE else forms.ADOPT
    advice = f"{_doubt(leftovers)}{_by_hand(leftovers)}，再填写单号；后面的节点仍由机器人完成。"
    return Question(forms.TAKEOVER, "人工处理", cause, advice, (adopt, forms.REOPEN))


def _doubt(left: Leftovers) -> str:
    if left.doubted_reference is None:
        return ""
    reported = f"，机器人回报过单号 {left.reported_no}" if left.reported_no else ""
    search = f"请先确认机器人已经停止，再按业务参考号 {left.doubted_reference} 查找"
    return f"这张单据可能已经生成{reported}。{search}，查到就直接填写单号。确定没有时，"


def _by_hand(left: Leftovers) -> str:
    if left.document_no:
        wanted = "把它改成修改后的值并跟进审核" if left.needs_amending else "跟进它的审核"
        return f"合同已经录入，单号 {left.document_no}，不要再录一次。请{wanted}"
    if left.rows_left:
        return f"请只导入其余 {left.rows_left} 行（在控制台的本单页面下载，别的行已经导入）"
    return "请手工办理这个节点"


def business_role(node: Node) -> Role:
    """Whose work a node would be without the bots."""
    return Role.PURCHASING if node in BOT_NODES and node is not Node.CONTRACT_ENTRY else Role.PLANNER


def joint_role(error: BotError, node: Node, role: Role) -> Role | None:
    """Who shares a task about a node that keeps failing: ops and the business role have it together."""
    if error in _IN_DOUBT or error is BotError.APPROVAL_REJECTED:
        return None
    return business_role(node) if role is Role.OPS else Role.OPS


def _ways_on(error: BotError, node: Node, errand: Errand, role: Role) -> tuple[Choice, ...]:
    if role is Role.QUALITY:
        return forms.MENDED, forms.RETRY
    # A number that is typed in cannot stand for an approval.
    makes_a_document = (
        node in WRITES and errand in (Errand.EXECUTE, Errand.VERIFY) and error is not BotError.NOT_APPROVED
    )
    confirm = [forms.CONFIRM] if role in EDITABLE else []
    return *confirm, forms.RETRY, forms.RETRY_ON_LATEST, *([forms.ADOPT] if makes_a_document else [])
