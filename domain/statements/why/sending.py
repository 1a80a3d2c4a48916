"""Why a customer says that they have not had their statement."""

from collections.abc import AsyncIterator

from domain.statements import links
from domain.statements.rules.sends import Outcome
from domain.statements.rules.states import Sending
from domain.statements.sends.summaries import summaries
from domain.statements.why.inquiry import NO_STATEMENT, Finding, Inquiry, opening

_MEANINGS = {
    Outcome.SENT: "请向客户核对这个地址，并请对方查看垃圾邮件或被拦截的消息",
    Outcome.SENT_TO_STAFF: "这个对象是本公司的员工或内部群，要由员工转给客户",
    Outcome.AWAITING_STAFF: "员工在企业微信里确认群发之后，客户才会收到",
    Outcome.AWAITING_RECEIPT: "运营商已受理，还没有回报送达",
    Outcome.UNKNOWN: "可能已经送达，所以没有自动重发，请先问对方",
    Outcome.FAILED: "排除原因后可以重发",
}


async def did_it_arrive(inquiry: Inquiry) -> AsyncIterator[Finding]:
    if not inquiry.live:
        yield NO_STATEMENT
    replies = await links.replies_to(inquiry.tx, [statement.id for statement in inquiry.live])
    for summary in (await summaries(inquiry.tx, inquiry.live)).values():
        statement, sending = summary.statement, summary.sending
        step = opening(statement, "查看发送记录")
        if not summary.latest or sending is Sending.HELD:
            yield Finding(code=sending, tone=sending.tone, text=f"{statement.number}：{sending.label}。", step=step)
            continue
        for target, result in summary.latest.values():
            outcome = result.outcome
            said = (outcome.label, result.failure, _MEANINGS.get(outcome))
            text = f"{statement.number} 发给{target.name}（{target.kind.label}）：{'。'.join(filter(None, said))}。"
            yield Finding(code=outcome, tone=outcome.tone, text=text, step=step)
        if (reply := replies.get(statement.id)) and reply.first_opened_at:
            text = (
                f"{statement.number} 的链接于 {inquiry.when(reply.first_opened_at)} 首次被打开：{reply.state.label}。"
            )
            yield Finding(code="OPENED", tone="good", text=text)
        elif reply:
            yield Finding(code="UNOPENED", tone="waiting", text=f"还没有人打开过 {statement.number} 的链接。")
