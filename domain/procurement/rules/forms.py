"""What people are asked about a job."""

from domain.tasks.rules import Choice

REVIEW, FAILURE, NO_BOT = "procurement.review", "procurement.failure", "procurement.no_bot"

CONFIRM = Choice(
    action="confirm", label="确认并继续", outcome="已受理，流程马上继续，请不要重复提交。", takes_fields=True
)
READ_AGAIN = Choice(action="retry", label="重新识别", outcome="已受理，系统会重新识别这份扫描件。")
RETRY = Choice(
    action="retry",
    label="重新执行",
    outcome="已受理，机器人会重新执行这个节点。",
    warning="请先按业务参考号确认目标系统里没有这张单据，或机器人会先查后录。确定重新执行吗？",
)
ADOPT = Choice(action="adopt", label="填写单号并继续", outcome="已记录单号，流程马上继续。", takes_fields=True)
TERMINATE = Choice(
    action="terminate",
    label="终止本单",
    outcome="本单已终止。",
    needs_note=True,
    warning="终止后不能恢复，已经生成的单据需要在各系统里另行处理。确定终止吗？",
)
KEEP_WAITING = Choice(action="wait", label="已处理，继续等待", outcome="系统会继续等待机器人领取。")
HAND_OVER = Choice(
    action="handoff",
    label="转人工处理",
    outcome="本单已转为人工处理。",
    needs_note=True,
    warning="机器人不会再处理这个节点。确定转人工吗？",
)
