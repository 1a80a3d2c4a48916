"""A shortfall is a dispatcher's task, which is chased like any other until it is answered or the gap closes."""

from collections.abc import Sequence
from uuid import UUID

from sqlalchemy import or_
from sqlmodel import col
from sqlmodel.sql.expression import SelectOfScalar

from domain.care.capacity.rules.lifecycles import ALERT, AlertState, Gap, news_in
from domain.care.capacity.tables import Alert
from domain.care.patients.rules import WATCHERS
from domain.core.actor import Role
from domain.core.transaction import Tx
from domain.core.workflows import Progress
from domain.tasks.chasing import Request, open_task, withdraw_tasks
from domain.tasks.rules import Choice, Fact, Form
from domain.tasks.tables import Task

SHORTFALL = "care.shortfall"

_MOST_NAMED = 8
_HANDLE = Choice(action="handle", label="记录处理办法", outcome="已记录。缺口扩大时会再次预警。", needs_note=True)


def listed(tx: Tx) -> SelectOfScalar[Alert]:
    tx.actor.require(*WATCHERS)
    return tx.select(Alert)


async def review(tx: Tx, org_id: UUID, gaps: Sequence[Gap]) -> Alert | None:
    """Given all of an organisation's gaps: end the alerts that have none left, and raise one for what is news."""
    today, present = await tx.today(), {gap.key for gap in gaps}
    current = or_(col(Alert.last_day) > today, Alert.in_state(AlertState.OPEN))
    told: list[Gap] = []
    for found in await tx.all(tx.select(Alert).filter_by(org_id=org_id).where(current).order_by(col(Alert.id))):
        alert = await tx.lock(Alert, found.id)
        if alert.state is AlertState.OPEN and present.isdisjoint(gap.key for gap in alert.gaps):
            async with tx.act(Alert, alert.id, "clear" if alert.last_day > today else "lapse"):
                await withdraw_tasks(tx, alert, alert.state.label)
        if alert.state is not AlertState.CLEARED:
            told += alert.gaps
    news = news_in(gaps, told, (await tx.site()).capacity.alert_minutes)
    return await _raise(tx, org_id, news) if news else None


def summary(gaps: Sequence[Gap]) -> str:
    first, days = min(gap.day for gap in gaps), len({gap.day for gap in gaps})
    when = f"{first.month}月{first.day}日" + (f"起有 {days} 天" if days > 1 else "")
    return f"{when}缺 {_hours(sum(gap.minutes for gap in gaps))}"


async def answer(tx: Tx, task: Task, note: str | None) -> None:
    async with tx.act(Alert, task.case_id, "handle", note) as alert:
        alert.note = note


async def progress(tx: Tx, alert_id: UUID) -> Progress:
    alert = await tx.get(Alert, alert_id)
    return Progress(line="care", number=alert.number, state=alert.state, finished=alert.state in ALERT.final)


async def _raise(tx: Tx, org_id: UUID, gaps: list[Gap]) -> Alert:
    [number] = await tx.numbers("YL")
    alert = await tx.create(Alert(org_id=org_id, number=number, gaps=gaps, last_day=max(gap.day for gap in gaps)))
    facts = [
        Fact(label=f"{gap.day.month}月{gap.day.day}日", value=f"{gap.caption}，缺 {_hours(gap.minutes)}")
        for gap in gaps[:_MOST_NAMED]
    ]
    if len(gaps) > _MOST_NAMED:
        facts.append(Fact(label="其余", value=f"还有 {len(gaps) - _MOST_NAMED} 处，见运力页面"))
    reason = "按现有的班次、请假和资质，护理员不够用。请调班、借调人手，或与家属商量改期。"
    form = Form(facts=facts, choices=[_HANDLE])
    await open_task(tx, alert, Request(SHORTFALL, Role.DISPATCHER, f"运力不足：{summary(gaps)}", reason, form))
    return alert


def _hours(minutes: int) -> str:
    return f"{minutes} 分钟" if minutes < 60 else f"{minutes / 60:.1f} 小时"
