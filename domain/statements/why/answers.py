from datetime import date
from uuid import UUID

from domain.core.transaction import Tx
from domain.core.values import Shape
from domain.statements.why import documents, making, payment, sending
from domain.statements.why.inquiry import Finding, Inquiry


class Answer(Shape):
    topic: str
    question: str
    findings: list[Finding]


async def explain(tx: Tx, customer_id: UUID, day: date, document: str = "") -> list[Answer]:
    inquiry = await Inquiry.open(tx, customer_id, day)
    questions = (
        ("generation", "为什么没有出账？", making.was_it_made(inquiry)),
        ("statement", "出账了，为什么找不到对账单？", making.where_is_it(inquiry)),
        ("document", "为什么少了一张单据？", documents.what_is_missing(inquiry, document.strip())),
        ("sending", "为什么客户没有收到？", sending.did_it_arrive(inquiry)),
        ("payment", "收了款，为什么还是未收款？", payment.is_it_paid(inquiry)),
    )
    return [
        Answer(topic=topic, question=question, findings=[finding async for finding in findings])
        for topic, question, findings in questions
    ]
