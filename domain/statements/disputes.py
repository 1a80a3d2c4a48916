"""A customer's dispute is a task for the clerk, whose answer the customer sees. Callers hold the reply's lock."""

from collections.abc import Sequence
from uuid import UUID

from sqlmodel import col

from domain.core.actor import Role
from domain.core.errors import RuleBroken
from domain.core.money import grouped
from domain.core.transaction import Tx
from domain.core.workflows import Progress
from domain.statements.queries import sheets_of
from domain.statements.rounds import enrol
from domain.statements.rules.replies import MOST_OPEN_DISPUTES, DisputeState, NewDispute, ReplyState, disputed_lines
from domain.statements.rules.sheet import Sheet
from domain.statements.tables import Dispute, Reply, Statement
from domain.tasks.chasing import Request, open_task, withdraw_tasks
from domain.tasks.rules import Choice, Fact, Form
from domain.tasks.tables import Task

DISPUTE_TASK = "statements.dispute"
_CHOICES = [
    Choice(action="explain", label="核实无误，向客户说明", outcome="客户在对账页面上能看到您的说明。", needs_note=True),
    Choice(
        action="uphold",
        label="异议成立，将更正",
        outcome="客户能看到您的答复。请导入更正后的单据：差额会列入下期的前期调整，也可以重新生成这张对账单。",
        needs_note=True,
    ),
]


async def of(tx: Tx, reply: Reply) -> Sequence[Dispute]:
    """Newest first."""
    return await tx.all(tx.select(Dispute).filter_by(reply_id=reply.id).order_by(col(Dispute.created_at).desc()))


async def progress(tx: Tx, reply_id: UUID) -> Progress:
    reply = await tx.get(Reply, reply_id)
    number = (await tx.get(Statement, reply.statement_id)).number
    return Progress(
        line="statements", number=number, state=reply.state, finished=reply.state is not ReplyState.DISPUTED
    )


async def lodge(tx: Tx, reply: Reply, new: NewDispute) -> Dispute:
    if len(await _open(tx, reply)) >= MOST_OPEN_DISPUTES:
        raise RuleBroken(f"已有 {MOST_OPEN_DISPUTES} 条异议在等待答复，请等答复后再提")
    statement = await tx.get(Statement, reply.statement_id)
    sheet = (await sheets_of(tx, [statement]))[statement.id]
    lines = disputed_lines(new.lines, list(sheet.lines()))
    dispute = Dispute(org_id=reply.org_id, reply_id=reply.id, name=new.name, phone=new.phone, lines=lines)
    dispute.task_id = (await open_task(tx, reply, _request(sheet, dispute))).id
    return await tx.create(dispute)


async def apply_answer(tx: Tx, task: Task, note: str | None) -> None:
    assert task.action
    reply = await tx.get(Reply, task.case_id)
    found = (await tx.session.exec(tx.select(Dispute).filter_by(reply_id=reply.id, task_id=task.id))).one()
    async with tx.act(Dispute, found.id, task.action, note) as dispute:
        dispute.answer, dispute.answered_by, dispute.answered_at = note, tx.actor.name, tx.now
    if not await _open(tx, reply):
        async with tx.act(Reply, reply.id, "answer"):
            await enrol(tx, [reply], remind_now=True)


async def drop_open(tx: Tx, reply: Reply) -> None:
    for dispute in await _open(tx, reply):
        async with tx.act(Dispute, dispute.id, "drop"):
            pass
    await withdraw_tasks(tx, reply, "客户已确认对账单，异议随之撤回")


async def _open(tx: Tx, reply: Reply) -> list[Dispute]:
    return [dispute for dispute in await of(tx, reply) if dispute.state is DisputeState.OPEN]


def _request(sheet: Sheet, dispute: Dispute) -> Request:
    facts = [
        Fact(label="对账单", value=f"{sheet.number}（{sheet.window.in_words(sheet.zone)}）"),
        Fact(label="期末应收", value=f"{grouped(sheet.figures.closing)} 元"),
        Fact(label="联系人", value=" ".join(filter(None, (dispute.name, dispute.phone)))),
        *(Fact(label=f"异议 {n}", value=f"{line.subject}：{line.reason}") for n, line in enumerate(dispute.lines, 1)),
    ]
    return Request(
        kind=DISPUTE_TASK,
        role=Role.CLERK,
        title=f"{sheet.customer_name}提出 {len(dispute.lines)} 项对账异议",
        reason=f"客户在对账页面上对 {sheet.number} 提出了异议，正在等待答复。",
        form=Form(asks="请核实后答复。您填写的原因会原样显示给客户。", facts=facts, choices=_CHOICES),
    )
