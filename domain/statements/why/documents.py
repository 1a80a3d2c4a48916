"""Why a document is not on a statement."""

from collections.abc import AsyncIterator, Sequence

from sqlalchemy.dialects.postgresql import distinct_on
from sqlmodel import col, select

from domain.core.money import grouped
from domain.core.values import Tone
from domain.statements.rules.documents import Key
from domain.statements.tables import Customer, LedgerDocument, Statement, StatementEntry
from domain.statements.why.inquiry import CONSOLE, IMPORTING, NO_STATEMENT, Finding, Inquiry, opening

MOST_LISTED = 20


async def what_is_missing(inquiry: Inquiry, number: str) -> AsyncIterator[Finding]:
    """Of the document with this number or, with none, of every document that a statement lacks or has otherwise."""
    documents = await _latest_versions(inquiry, number)
    if number and not documents:
        yield await _not_theirs(inquiry, number)
        return
    if not inquiry.live:
        yield NO_STATEMENT
    for statement in inquiry.live:
        listed, frozen = await _listed(inquiry, statement), inquiry.account.row_ids(statement.edition)
        asked = [
            each
            for each in documents
            if number or (statement.starts_at <= each.at < statement.ends_at and each.id not in listed)
        ]
        for document in asked[:MOST_LISTED]:
            yield await _about(inquiry, statement, document, listed, frozen.get(Key(document.type, document.number)))
        if len(asked) > MOST_LISTED:
            text = f"{statement.number} 另有 {len(asked) - MOST_LISTED} 张这样的单据，可以按单据编号查询。"
            yield Finding(code="MORE", tone="neutral", text=text)
        if not asked:
            text = f"往来账里这段时间的单据都已列在 {statement.number} 上。{inquiry.last_import}。"
            yield Finding(code="COMPLETE", tone="good", text=text)


async def _about(
    inquiry: Inquiry, statement: Statement, document: LedgerDocument, listed: set[int], frozen_id: int | None
) -> Finding:
    name = f"{document.type.label} {document.number}（{grouped(document.amount)} 元）"
    if document.id in listed:
        text = f"{name}就在 {statement.number} 上。"
        return Finding(code="LISTED", tone="good", text=text, step=opening(statement))
    dated, learned = f"日期是 {inquiry.when(document.at)}", inquiry.when(document.learned_at)
    later = "会作为前期调整列入下一期" if not statement.manual else "不会自动补入"
    if not statement.selection.admits(document.type, document.subtype):
        code, why = "NOT_SELECTED", f"出账时策略不含{'、'.join(statement.selection.left_out)}"
    elif document.at >= statement.ends_at and frozen_id not in listed:
        code, why = "LATER_PERIOD", f"{dated}，而对账区间到 {inquiry.when(statement.ends_at)} 之前为止"
    elif frozen_id is None:
        code, why = "LATE", f"它在 {learned} 才导入，对账单那时已经生成。它{later}；要列入这一张，请重新生成"
    elif frozen_id != document.id:
        code, why = "CORRECTED", f"它在对账单生成之后，于 {learned} 更正过。差额{later}；要列入这一张，请重新生成"
    else:
        code, why = "IN_OPENING", f"{dated}，已经计入期初"
    others = [each for each in await _listing(inquiry, document) if each.id != statement.id]
    elsewhere = f"它列在 {'、'.join(each.number for each in others)} 上。" if others else ""
    text = f"{name}与 {statement.number} 上的不同" if frozen_id in listed else f"{name}不在 {statement.number} 上"
    tone: Tone = "waiting" if code in ("LATE", "CORRECTED") and not others else "neutral"
    return Finding(code=code, tone=tone, text=f"{text}：{why}。{elsewhere}", step=opening([*others, statement][0]))


async def _not_theirs(inquiry: Inquiry, number: str) -> Finding:
    holders = select(LedgerDocument.customer_id).filter_by(org_id=inquiry.customer.org_id, number=number)
    if holder := await inquiry.tx.first(inquiry.tx.select(Customer).where(col(Customer.id).in_(holders))):
        text = f"单据 {number} 记在另一位客户名下：{holder.code} {holder.name}。"
        step = ("打开那位客户", f"{CONSOLE}/customers/{holder.id}")
        return Finding(code="OTHER_CUSTOMER", tone="waiting", text=text, step=step)
    text = f"往来账里没有单据 {number}。{inquiry.last_import}。"
    return Finding(code="NOT_IN_LEDGER", tone="bad", text=text, step=IMPORTING)


async def _latest_versions(inquiry: Inquiry, number: str) -> list[LedgerDocument]:
    key = col(LedgerDocument.type), col(LedgerDocument.number)
    query = select(LedgerDocument).filter_by(customer_id=inquiry.customer.id)
    query = query.ext(distinct_on(*key)).order_by(*key, col(LedgerDocument.edition).desc())
    found = await inquiry.tx.all(query.filter_by(number=number) if number else query)
    return sorted(found, key=lambda document: document.at)


async def _listed(inquiry: Inquiry, statement: Statement) -> set[int]:
    return set(await inquiry.tx.all(select(StatementEntry.document_id).filter_by(statement_id=statement.id)))


async def _listing(inquiry: Inquiry, document: LedgerDocument) -> Sequence[Statement]:
    query = inquiry.tx.select(Statement).join(StatementEntry).where(col(StatementEntry.document_id) == document.id)
    return await inquiry.tx.all(query.where(Statement.live()).order_by(col(Statement.created_at)))
