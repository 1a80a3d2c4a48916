"""What people are asked about a job."""

from domain.tasks.rules import Choice

REVIEW = "procurement.review"
FAILURE = "procurement.failure"
APPROVAL = "procurement.approval"
BOT_STOPPED = "procurement.bot_stopped"
TAKEOVER = "procurement.takeover"
NO_BOT = "procurement.no_bot"
KINDS = (REVIEW, FAILURE, APPROVAL, BOT_STOPPED, TAKEOVER, NO_BOT)

_ACCEPTED = "已受理，请不要重复提交。"
_STOPPING = "已受理。生效之前还可以撤回。"

CONFIRM = Choice(action="confirm", label="确认并继续", outcome=_ACCEPTED, takes_fields=True)
MENDED = CONFIRM.model_copy(update={"takes_fields": False})
READ_AGAIN = Choice(action="retry", label="重新识别", outcome=_ACCEPTED)
RETRY = Choice(action="retry", label="重新执行当前节点", outcome=_ACCEPTED)
WRITE_AGAIN = Choice(
    action="write_again",
    label="确定没有，重新录入",
    outcome=_ACCEPTED,
    warning="请先确认机器人已经停止，再按业务参考号确认没有这张单据，否则会重复录入。确定重新录入吗？",
)
RETRY_ON_LATEST = Choice(action="retry_latest", label="按最新配置重跑", outcome=_ACCEPTED)
ADOPT = Choice(action="adopt", label="填写单号并继续", outcome=_ACCEPTED, takes_fields=True, own_fields=["documentNo"])
# After a takeover in the contract system, the person may vouch for the approval too.
ADOPT_APPROVED = ADOPT.model_copy(update={"own_fields": ["documentNo", "approved"]})
STOPPED = Choice(
    action="stopped",
    label="已停止，重新执行",
    outcome=_ACCEPTED,
    warning="如果机器人其实还在运行，可能会重复录入。确定它已经停止了吗？",
)
KEEP_WAITING = Choice(action="wait", label="已处理，继续等待", outcome=_ACCEPTED)
SUBMITTED = Choice(action="wait", label="已送审，继续", outcome=_ACCEPTED)
REOPEN = Choice(
    action="reopen",
    label="交还机器人",
    outcome=_ACCEPTED,
    warning="如果已经手工录入了这张单据，请改为填写单号，否则会重复录入。确定交还机器人吗？",
)
HAND_OVER = Choice(
    action="handoff",
    label="转人工处理",
    outcome=_STOPPING,
    needs_note=True,
    warning="机器人不再处理这个节点，已有的记录和单据都会保留。",
)
TERMINATE = Choice(
    action="terminate",
    label="终止本单",
    outcome=_STOPPING,
    needs_note=True,
    warning="本单不再继续。已经生成的单据不会自动作废，需要在各系统里另行处理。",
)
