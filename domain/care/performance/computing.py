"""Which payslips are due, and what goes on each. A run only opens them: each one's workflow works it out."""

from collections.abc import Sequence
from datetime import date, datetime, time
from typing import Any
from uuid import UUID

from sqlmodel import col, select

from domain.care.dates import month_before
from domain.care.performance import approving, facts, versions
from domain.care.performance.rules import carrying
from domain.care.performance.rules.earning import lines_for
from domain.care.performance.rules.inputs import Opened, Run
from domain.care.performance.rules.lifecycles import FROZEN, PAYSLIP
from domain.care.performance.rules.lines import Dispute, Line, total
from domain.care.performance.tables import PayRules, Payslip
from domain.core.errors import Conflict, Forbidden, Invalid
from domain.core.money import grouped
from domain.core.queries import among
from domain.core.schedules import ScheduledJob
from domain.core.transaction import Tx
from domain.core.workflows import Timetable
from domain.payments.approvals import require_a_second_person
from domain.people.tables import User


async def run(tx: Tx, asked: Run) -> Opened:
    """For the carers within the actor's data scope."""
    PAYSLIP.decide(None, "create", tx.actor.roles)
    if tx.actor.own_rows_only:
        raise Forbidden("核算绩效需要机构的数据范围")
    running = (await tx.today()).replace(day=1)
    if asked.month > running:
        raise Invalid.field("month", "这个月还没有开始")
    if asked.month == running and not asked.staff_id:
        raise Invalid.field("month", "这个月还没有结束。要为离职的人提前结算，请选择这名护理员")
    if not (rules := versions.in_force(await versions.listed(tx), asked.month)):
        raise Invalid.field("month", "还没有适用于这个月的绩效规则，请先发布")
    due = await _due(tx, asked.month, rules, asked.staff_id)
    if not due:
        raise Conflict("没有要核算的人：这个月的绩效单已经生成，或者没有完成的上门")
    for org_id in {carer.org_id for carer in due}:
        await require_a_second_person(tx, org_id)
    opened = await _open(tx, due, asked.month, rules, tx.actor.id)
    return Opened(payslip_ids=[payslip.id for payslip in opened], month=asked.month)


async def run_all(tx: Tx, day: date | None) -> list[Payslip]:
    """Every month that should have been worked out by this day, as far back as changes are followed."""
    day = min(day or date.max, await tx.today())
    last = month_before(day if day.day >= (await tx.site()).performance.run_day else month_before(day))
    published, opened = await versions.listed(tx), []
    for month in [*await _months_before(tx, last), last]:
        if rules := versions.in_force(published, month):
            opened += await _open(tx, await _due(tx, month, rules, adjusting=month == last), month, rules, None)
    return opened


async def compute(tx: Tx, payslip_id: UUID) -> None:
    # One at a time for each carer, since each payslip carries what the others have not.
    await tx.lock_name(f"payslips/{(await tx.get(Payslip, payslip_id)).staff_id}")
    async with tx.act(Payslip, payslip_id, "compute") as payslip:
        rules = versions.in_force(await versions.listed(tx), payslip.month)
        assert rules, "a version is never withdrawn"
        payslip.lines = await _reckon(tx, payslip.staff_id, payslip.month, rules, payslip.disputes)
        payslip.rules_id, payslip.total_fen = rules.id, total(payslip.lines)
        await approving.ask(tx, payslip, rules)


async def _reckon(tx: Tx, staff_id: UUID, month: date, rules: PayRules, disputes: Sequence[Dispute] = ()) -> list[Line]:
    query = tx.system.select(Payslip).filter_by(staff_id=staff_id).where(col(Payslip.month) != month)
    others = await tx.all(query.order_by(col(Payslip.month)).execution_options(populate_existing=True))
    approved = [other for other in others if other.state in FROZEN]
    followed = await _months_before(tx, month)
    earlier = [other for other in approved if other.month in followed or (other.disputes and other.month < month)]
    found = await facts.by_month(tx, staff_id, [month, *(other.month for other in earlier)])
    terms = {version.id: version.terms for version in await versions.listed(tx)}

    lines, elsewhere = lines_for(found[month], rules.terms, disputes), _lines_of(others)
    for other in earlier:
        worth = lines_for(found[other.month], terms[other.rules_id], other.disputes)
        lines += carrying.adjustments(other.month, worth, other.lines, elsewhere)
    return carrying.balanced(lines, _lines_of(approved), elsewhere)


def _lines_of(payslips: Sequence[Payslip]) -> list[Line]:
    return [line for payslip in payslips for line in payslip.lines]


async def _months_before(tx: Tx, month: date) -> list[date]:
    """Those in which changes are still followed, oldest first."""
    months = [month]
    for _ in range((await tx.site()).performance.follow_months):
        months.insert(0, month_before(months[0]))
    return months[:-1]


async def _due(tx: Tx, month: date, rules: PayRules, only: UUID | None = None, *, adjusting: bool = True) -> list[User]:
    """Those with no payslip yet who worked, or who did not but have an earlier month to adjust, as after leaving."""
    await tx.lock_name(f"payslip-run/{tx.actor.tenant_id}")
    holders = select(Payslip.staff_id).where(Payslip.visible_to(tx.system.actor)).distinct()
    done = set(await tx.all(holders.where(col(Payslip.month) == month)))
    worked, idle = await facts.who_worked(tx, month), set()
    if adjusting:
        since = await tx.moment(datetime.combine((await _months_before(tx, month))[0], time()))
        lately = col(Payslip.updated_at) >= since
        idle = set(await tx.all(holders.where(col(Payslip.month) < month, lately)))
    wanted = {staff_id for staff_id in (worked | idle) - done if only in (None, staff_id)}
    query = tx.system.select(User).where(among(User.id, wanted), User.in_scope(tx.actor))
    return [
        carer
        for carer in await tx.all(query.order_by(col(User.name)))
        if carer.id in worked or any(line.adjusts for line in await _reckon(tx, carer.id, month, rules))
    ]


async def _open(tx: Tx, carers: Sequence[User], month: date, rules: PayRules, asked_by: UUID | None) -> list[Payslip]:
    if not carers:
        return []
    same: dict[str, Any] = {"month": month, "rules_id": rules.id, "asked_by": asked_by}
    payslips = [
        Payslip(org_id=carer.org_id, number=number, staff_id=carer.id, staff_name=carer.name, **same)
        for carer, number in zip(carers, await tx.numbers("JX", len(carers)), strict=True)
    ]
    await tx.create_all(payslips)
    return payslips


async def _dry_run(tx: Tx, _: UUID, day: date) -> Sequence[str]:
    said = []
    for payslip in await run_all(tx, day):
        rules = await tx.get(PayRules, payslip.rules_id)
        payslip.lines = await _reckon(tx, payslip.staff_id, payslip.month, rules)
        said.append(f"{payslip.title}：{grouped(total(payslip.lines))} 元（第 {rules.ordinal} 版规则）")
    return said


async def _timetables(tx: Tx) -> Sequence[Timetable]:
    if not await versions.listed(tx):
        return []
    return [Timetable(name="payslip-run", workflow_type="PayslipRun", record_id=tx.actor.tenant_id, hour=4, minute=0)]


JOB = ScheduledJob(
    label="绩效核算",
    about="到了每月的核算日，为还没有上月绩效单的护理员各生成一张，交财务审批。",
    outcome="生成 {} 张绩效单",
    timetables=_timetables,
    dry_run=_dry_run,
    names_people=True,
)
