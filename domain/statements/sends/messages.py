"""What a target is sent. Every message gives the balance, so it makes sense with neither link nor file."""

from uuid import UUID
from zoneinfo import ZoneInfo

from domain.core.money import grouped, in_capitals, to_yuan
from domain.notifications.rules import Channel
from domain.notifications.sms_purposes import SmsPurpose
from domain.notifications.tables import Delivery
from domain.statements.rules.sends import SendPurpose
from domain.statements.tables import SendRecord, Statement, Target

_SMS_PURPOSES = {SendPurpose.STATEMENT: SmsPurpose.STATEMENT, SendPurpose.REMINDER: SmsPurpose.STATEMENT_REMINDER}


def message(
    statement: Statement,
    record: SendRecord,
    target: Target,
    path: str,
    file_id: UUID | None,
    zone: ZoneInfo,
    *,
    answered: bool,
) -> Delivery:
    period, channel = statement.window.in_words(zone), target.kind.channel
    reminds = record.purpose is SendPurpose.REMINDER
    files = [file_id] if file_id and channel is not Channel.SMS else []
    news = "您的异议已答复。" if answered else "这张对账单尚未确认。"
    lines = (
        f"{statement.issuer} · {period}",
        f"期末应收 {grouped(statement.closing)} 元（{in_capitals(statement.closing)}）",
        f"对账单号 {statement.number}" + ("，明细见所附文件" if files else ""),
        (news if reminds else "") + "请打开链接核对并确认，有异议也可以在其中提出。",
    )
    delivery = Delivery(
        org_id=statement.org_id,
        reference=f"statement/{statement.id}/{record.ordinal}/{target.id}",
        channel=channel,
        address=target.address,
        sealed_key=target.sealed_key,
        sender=target.sender,
        recipient=target.name,
        title=f"【{'对账提醒' if reminds else '对账单'}】{statement.customer_name}",
        body="\n".join(lines),
        path=path,
        file_ids=files,
        about_id=statement.id,
        waiter=record.owner,
        # The clerk gets one task for all of a batch's failures.
        alerts_ops=False,
    )
    if channel is Channel.SMS:
        delivery.purpose = _SMS_PURPOSES[record.purpose]
        delivery.variables = {
            "name": statement.customer_name,
            "period": period,
            "amount": f"{to_yuan(statement.closing):.2f}",
            "number": statement.number,
        }
    return delivery
