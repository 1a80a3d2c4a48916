"""How a day ends: agreed, or with finance in one task, however many differences it has."""

from collections.abc import Collection, Sequence
from uuid import UUID

from sqlmodel import col

from domain.core.actor import Role
from domain.core.errors import Conflict
from domain.core.money import grouped
from domain.core.transaction import Tx
from domain.notifications.actions import notify_role
from domain.notifications.rules import Message
from domain.payments.reconciliation import differences
from domain.payments.reconciliation.rules.bills import Kind
from domain.payments.reconciliation.rules.cells import BEIJING
from domain.payments.reconciliation.rules.comparing import DifferenceState, Side
from domain.payments.reconciliation.rules.days import DayState
from domain.payments.tables.reconciliations import Difference, Reconciliation
from domain.tasks.chasing import Request, open_task, withdraw_tasks
from domain.tasks.queries import waiting_in
from domain.tasks.rules import Choice, Fact, Form

TASK = "payments.reconciliation"
PAGE = "/console/payments/reconciliations/{}"
SHOWN = 10

_RETRY = Choice(action="retry", label="重新对账", outcome="正在重新对账。问题仍在的话，会再通知您。")


async def conclude(tx: Tx, case: Reconciliation) -> None:
    """After a comparison, or an explanation. The caller holds the lock."""
    tx, counts = tx.system, await differences.counts(tx, case)
    case.open_differences, case.recovered = counts[DifferenceState.OPEN], counts[DifferenceState.RECOVERED]
    if to_ask := counts[DifferenceState.TO_ASK]:
        async with tx.act(Reconciliation, case.id, "ask", f"{to_ask:,} 笔在账单上，本方还没有入账"):
            await _forewarn(tx, case)
    elif case.open_differences:
        if case.state is DayState.COMPARING:
            async with tx.act(Reconciliation, case.id, "differ", f"{case.open_differences:,} 笔"):
                await _put_to_finance(tx, case, await _about_differences(tx, case))
    elif lacking := [kind.label for kind in Kind if kind not in case.tallies]:
        await block(tx, case.id, f"这份账单不含{lacking[0]}，还需要{lacking[0]}账单或全部交易的账单")
    else:
        await _finish(tx, case, "close" if counts[DifferenceState.EXPLAINED] else "agree")


async def block(tx: Tx, reconciliation_id: UUID, why: str) -> None:
    async with tx.act(Reconciliation, reconciliation_id, "block", why) as case:
        case.failure, case.look_at = why, None
        waive = Choice(action="explain", label="已另行核对", outcome="这一天记为已查明。", needs_note=True)
        form = Form(
            asks="排除原因后重新对账，或从微信商户平台下载账单，在“财务 → 每日对账”上传。列名有变的，先修改列名字典。",
            facts=[Fact(label="商户号", value=case.mchid, key=True)],
            choices=[_RETRY, waive],
        )
        await _put_to_finance(tx, case, Request(TASK, Role.FINANCE, f"{case.day} 的微信对账没有完成", why, form))


async def explain(tx: Tx, reconciliation_id: UUID, note: str, only: Collection[UUID] | None = None) -> Reconciliation:
    """Record what finance found, for some differences or for the whole day. No amount changes."""
    async with tx.act(Reconciliation, reconciliation_id, "explain", note) as case:
        explained = await differences.move(tx, case, DifferenceState.OPEN, DifferenceState.EXPLAINED, note, only)
        if only is not None and explained < len(set(only)):
            raise Conflict("这笔差异已有变化，请刷新后再看")
        case.open_differences -= explained
    if case.state is DayState.DIFFERENT:
        await conclude(tx, case)
    elif only is None:
        await _finish(tx.system, case, "close")
    return case


async def _finish(tx: Tx, case: Reconciliation, action: str) -> None:
    async with tx.act(Reconciliation, case.id, action):
        await withdraw_tasks(tx, case, "这一天已经对完")


async def _put_to_finance(tx: Tx, case: Reconciliation, request: Request) -> None:
    """A rerun that finds the same again leaves the task as it is."""
    asking = request.title, request.reason, request.form
    if not any((task.title, task.reason, task.form) == asking for task in await waiting_in(tx, case.id)):
        await withdraw_tasks(tx, case, "对账有了新的结果")
        await open_task(tx, case, request)


async def _forewarn(tx: Tx, case: Reconciliation) -> None:
    """Asking WeChat Pay can take minutes, and what it cannot mend should not wait for that."""
    if case.open_differences and not await waiting_in(tx, case.id):
        body = "另有几笔正在向微信查询，查完后会发出待办。"
        message = Message(f"{case.id}/{case.version}", _title(case), body, PAGE.format(case.id))
        await notify_role(tx, Role.FINANCE, message, case)


async def _about_differences(tx: Tx, case: Reconciliation) -> Request:
    order = col(Difference.kind), col(Difference.number)
    first: Sequence[Difference] = await tx.all(differences.of(case, DifferenceState.OPEN).order_by(*order).limit(SHOWN))
    facts = [
        Fact(
            label=f"{ordinal}. {each.reason.label}",
            value=f"{each.kind.label} {each.number}｜账单：{_words(each.theirs)}｜本方：{_words(each.ours)}",
            key=ordinal <= 3,
        )
        for ordinal, each in enumerate(first, 1)
    ]
    reason = f"商户号 {case.mchid} 的账单与本方记录不符，系统没有改动任何金额。"
    if case.open_differences > SHOWN:
        reason += f"这里是前 {SHOWN} 笔，全部差异见“财务 → 每日对账”。"
    settle = Choice(action="explain", label="全部已查明", outcome="说明已记到每一笔差异上。", needs_note=True)
    form = Form(asks="请逐笔查明。需要改账的，在账簿中更正或发起退款。", facts=facts, choices=[settle, _RETRY])
    return Request(TASK, Role.FINANCE, _title(case), reason, form)


def _title(case: Reconciliation) -> str:
    return f"{case.day} 的微信账单有 {case.open_differences:,} 笔差异"


def _words(side: Side | None) -> str:
    if side is None:
        return "无"
    when = f"，{side.at.astimezone(BEIJING):%m-%d %H:%M:%S}" if side.at else ""
    return f"{grouped(side.amount)} 元，{side.status}{when}"
