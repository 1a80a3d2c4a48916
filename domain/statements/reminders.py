"""A round's story: remind the customers who have not confirmed, and then give the rest to the clerk."""

from uuid import UUID

from sqlmodel import col, update

from domain.core.actor import Role
from domain.core.errors import Conflict
from domain.core.money import grouped
from domain.core.queries import among, count
from domain.core.transaction import Tx
from domain.core.workflows import Progress
from domain.statements import links
from domain.statements.cycles.batches import BATCH
from domain.statements.rounds import awaited_in, office_time_after
from domain.statements.rules.replies import ALL_REPLIED, ROUND, RoundState
from domain.statements.rules.sends import SendPurpose
from domain.statements.sending import send
from domain.statements.tables import Reply, ReplyRound, Statement
from domain.tasks.chasing import Request, open_task, withdraw_tasks
from domain.tasks.rules import Choice, Fact, Form
from domain.tasks.tables import Task

UNCONFIRMED_TASK = "statements.unconfirmed"
_MOST_LISTED = 20
_CHOICES = [
    Choice(action="remind_again", label="再提醒一次", outcome="将再提醒这些客户；到期仍未确认的会再交给您。"),
    Choice(action="close", label="不再催", outcome="不会再提醒这些客户。链接有效期内，他们仍可确认。", needs_note=True),
]


async def progress(tx: Tx, round_id: UUID) -> Progress:
    round_ = await tx.get(ReplyRound, round_id)
    return Progress(
        line="statements",
        number=await day_of(tx, round_),
        state=round_.state,
        step=None if await tx.first(awaited_in(tx, round_id)) else ALL_REPLIED,
        deadline=round_.deadline,
        finished=round_.state in ROUND.final,
    )


async def day_of(tx: Tx, round_: ReplyRound) -> str:
    return str(round_.created_at.astimezone((await tx.site()).calendar.zone).date())


async def remind_batch(tx: Tx, round_id: UUID) -> None:
    await _lock_when_due(tx, round_id, RoundState.WAITING)
    settings = (await tx.site()).customer_page
    owed = awaited_in(tx, round_id).where(col(Reply.reminder_owed))
    batch = await tx.all(owed.order_by(col(Reply.id)).limit(BATCH).with_for_update(of=Reply, key_share=True))
    if not batch:
        async with tx.act(ReplyRound, round_id, "finish_reminding") as round_:
            round_.deadline = await office_time_after(tx, settings.follow_up_minutes)
        return
    # Sending would replace a revoked link, and give the new one to the same people.
    linked = await links.working(tx, [reply.statement_id for reply in batch]) if settings.chases else {}
    statements = await tx.all(tx.select(Statement).where(among(Statement.id, linked)))
    reminded = {record.statement_id for record in (await send(tx, statements, purpose=SendPurpose.REMINDER)).records}
    async with tx.act(ReplyRound, round_id, "remind", _tally(len(reminded), len(batch))):
        for reply in batch:
            reply.reminder_owed = False
            reply.reminded_at = tx.now if reply.statement_id in reminded else reply.reminded_at


async def ask_clerk(tx: Tx, round_id: UUID) -> None:
    round_ = await _lock_when_due(tx, round_id, RoundState.REMINDED)
    awaited = await count(tx, awaited_in(tx, round_id))
    if not awaited:
        raise Conflict("客户都已回复")
    async with tx.act(ReplyRound, round_id, "ask_clerk"):
        await open_task(tx, round_, await _request(tx, round_, awaited))


async def complete(tx: Tx, round_id: UUID) -> None:
    async with tx.act(ReplyRound, round_id, "complete") as round_:
        if await tx.first(awaited_in(tx, round_id)):
            raise Conflict("还有客户没有确认")
        await withdraw_tasks(tx, round_, "已没有等待客户确认的对账单")


async def apply_answer(tx: Tx, task: Task, note: str | None) -> None:
    assert task.action
    async with tx.act(ReplyRound, task.case_id, task.action, note) as round_:
        if task.action == "remind_again":
            round_.deadline = await office_time_after(tx, 0)
            await tx.session.exec(update(Reply).where(col(Reply.round_id) == round_.id).values(reminder_owed=True))


async def _lock_when_due(tx: Tx, round_id: UUID, state: RoundState) -> ReplyRound:
    round_ = await tx.lock(ReplyRound, round_id)
    if round_.state is not state or tx.now < round_.deadline:
        raise Conflict("还没有到期")
    return round_


def _tally(reminded: int, considered: int) -> str:
    passed_over = f"；{considered - reminded} 份未提醒（对账单没有送达或需重新生成、链接已失效或已关闭催确认）"
    return f"提醒 {reminded} 份" + (passed_over if considered > reminded else "")


async def _request(tx: Tx, round_: ReplyRound, awaited: int) -> Request:
    largest = await tx.all(awaited_in(tx, round_.id).order_by(col(Statement.closing).desc()).limit(_MOST_LISTED))
    states = {reply.statement_id: reply.state for reply in largest}
    theirs = tx.select(Statement).where(among(Statement.id, states)).order_by(col(Statement.closing).desc())
    facts = [
        Fact(label=each.customer_name, value=f"{each.number}，{grouped(each.closing)} 元，{states[each.id].label}")
        for each in await tx.all(theirs)
    ]
    if awaited > len(facts):
        facts.append(Fact(label=f"其余 {awaited - len(facts)} 份", value="见业务详情"))
    return Request(
        kind=UNCONFIRMED_TASK,
        role=Role.CLERK,
        title=f"{await day_of(tx, round_)} 起等待的对账单，还有 {awaited} 份客户未确认",
        reason="这些客户到期仍没有确认，也没有提出异议。",
        form=Form(asks="请联系客户。已口头或书面确认的，可在业务详情里登记。", facts=facts, choices=_CHOICES),
    )
