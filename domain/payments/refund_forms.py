"""What finance is asked about a refund."""

from domain.core.actor import Role
from domain.core.money import grouped
from domain.payments.approvals import approval
from domain.payments.rules.paying import WITHHELD, Method
from domain.payments.rules.refunds import RefundState
from domain.payments.tables.charges import Charge, Payment
from domain.payments.tables.refunds import Refund
from domain.tasks.chasing import Request
from domain.tasks.rules import Choice, Fact, Form, FormField, Option

APPROVAL = "payments.refund_approval"
STUCK = "payments.refund_stuck"
CHECK = "payments.refund_check"
PAY = "payments.refund_pay"
DOUBT = "payments.refund_doubt"
KINDS = (APPROVAL, STUCK, CHECK, PAY, DOUBT)

_GIVE_UP = Choice(
    action="cancel",
    label="不再退款",
    outcome="这笔退款已撤销。",
    needs_note=True,
    warning="付款人不会收到这笔钱。以后要退，须重新申请。",
)


def to_approve(refund: Refund, payment: Payment, charge: Charge) -> Request:
    facts = [
        *_facts(refund),
        Fact(label="申请人", value=refund.asker_name, key=True),
        Fact(label="原收款", value=f"{payment.number}，{payment.method.label} {grouped(payment.amount)} 元", key=True),
        Fact(label="此前已退", value=f"{grouped(payment.refunded)} 元", key=True),
        Fact(label="收款事由", value=f"{charge.description}（{charge.line_number}）"),
    ]
    return approval(
        APPROVAL, f"审批退款 {refund.number}", refund.reason, facts, refund.asked_by, effect="款项将退给付款人"
    )


def to_unblock(refund: Refund) -> Request:
    choices = [
        Choice(action="retry", label="再次提交微信", outcome="正在再次提交微信。"),
        Choice(
            action="by_hand",
            label="改为线下退款",
            outcome="财务会收到一条线下退款的待办。",
            warning="这笔钱将不再经微信退回，须由财务转账或付现金。",
        ),
        _GIVE_UP,
    ]
    if refund.failure == WITHHELD:
        asks = "已经线下退过的，请选“改为线下退款”，登记当时的凭证，不要再付。确认没有退过，再提交微信。"
        form = Form(asks=asks, facts=_facts(refund), choices=choices)
        return Request(STUCK, Role.FINANCE, f"退款 {refund.number} 需要核对", WITHHELD, form)
    form = Form(asks="钱没有退出。请排除原因后再次提交，或改为线下退款。", facts=_facts(refund), choices=choices)
    reason = refund.failure or "微信受理后关闭了这笔退款，常见原因是商户余额不足。"
    return Request(STUCK, Role.FINANCE, f"退款 {refund.number} 没有退成", reason, form)


def to_check(refund: Refund) -> Request:
    if refund.state is RefundState.ABNORMAL:
        reason = "钱已从商户扣出，但没有退到付款人的账户，常见原因是银行卡已作废或冻结。"
        asks = "请在微信商户平台的交易中心处理这笔异常退款。不要另行退款，以免退两次。"
    else:
        reason = "这笔退款提交已久，微信仍没有给出结果。"
        asks = "请在微信商户平台查看，必要时联系微信支付。不要另行退款，以免退两次。"
    choice = Choice(action="checked", label="已处理，继续查询", outcome="系统会继续向微信查询结果。", needs_note=True)
    form = Form(asks=asks, facts=_facts(refund), choices=[choice])
    return Request(CHECK, Role.FINANCE, f"退款 {refund.number} 尚未到账", reason, form)


def to_pay(refund: Refund) -> Request:
    ways = [Option(value=method, label=method.label) for method in (Method.BANK, Method.CASH)]
    fields = [
        FormField(name="method", label="退款方式", kind="choice", options=ways, value=refund.method),
        FormField(name="serial", label="银行流水号或收据号"),
        FormField(name="voucherId", label="凭证", kind="voucher"),
    ]
    paid = Choice(
        action="paid",
        label="已退款，登记凭证",
        outcome="这笔退款已入账。",
        takes_fields=True,
        own_fields=[field.name for field in fields],
    )
    asks = "请先认领这条待办，以免同事重复付款；把钱退给付款人后，再登记凭证。"
    form = Form(asks=asks, facts=_facts(refund), fields=fields, choices=[paid, _GIVE_UP])
    return Request(PAY, Role.FINANCE, f"线下退款 {refund.number}", refund.failure or refund.reason, form)


def about_doubt(refund: Refund, doubt: str) -> Request:
    form = Form(
        asks="这条通知没有入账。请到微信商户平台核对；如果钱确实动了，请在账簿中更正。",
        facts=_facts(refund),
        choices=[Choice(action="checked", label="已核对", outcome="核对结果已记入这笔退款。", needs_note=True)],
    )
    return Request(DOUBT, Role.FINANCE, f"微信支付的通知与退款 {refund.number} 不符", doubt, form, urgent=True)


def _facts(refund: Refund) -> list[Fact]:
    facts = [
        Fact(label="退给", value=refund.payer_name, key=True),
        Fact(label="金额", value=f"{grouped(refund.amount)} 元", key=True),
        Fact(label="其中", value=refund.made_of, key=True),
    ]
    return [*facts, Fact(label="商户退款单号", value=refund.out_refund_no)] if refund.out_refund_no else facts
