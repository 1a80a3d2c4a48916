from typing import Any
from uuid import UUID

from fastapi import Response
from sqlalchemy import func
from sqlmodel import col, select

from api.care.performance.routes import AnyMonth, AnyState
from api.care.performance.views import lines_seen_by
from api.dependencies import Paged, Read, Words
from api.pages import Render, page_router
from domain.care.dates import month_before
from domain.care.performance import versions
from domain.care.performance.approving import APPROVAL
from domain.care.performance.rules.inputs import LARGEST_BATCH, SUGGESTED, Way
from domain.care.performance.rules.lifecycles import PAY_OFFICE, PAYERS, PAYSLIP, PayslipState
from domain.care.performance.tables import PayRules, Payslip
from domain.core.actor import Role
from domain.core.queries import Paging, among, mentions, page_of
from domain.core.transaction import Tx
from domain.payments import journal
from domain.people.tables import User
from domain.tasks.actions import may_answer
from domain.tasks.rules import WAITING
from domain.tasks.tables import Task

console = page_router("/console/care/performance")
phone = page_router("/h5/payslips")


@console.get("")
async def payslips_page(
    render: Render, tx: Read, paging: Paged, month: AnyMonth = None, status: AnyState = None, words: Words = ""
) -> Response:
    tx.actor.require(*PAY_OFFICE)
    visible, last_month = Payslip.visible_to(tx.actor), month_before(await tx.today())
    month = month or await tx.first(select(func.max(col(Payslip.month))).where(visible)) or last_month
    query = tx.select(Payslip).filter_by(month=month).where(Payslip.in_state(status))
    query = query.where(mentions(words, col(Payslip.staff_name), col(Payslip.number)))
    page = await page_of(tx, query, Paging(paging.page, LARGEST_BATCH, None), default="number,asc")
    sums = select(Payslip.state, func.count(), func.sum(Payslip.total_fen)).where(visible, col(Payslip.month) == month)
    by_state = await tx.session.exec(sums.group_by(col(Payslip.state)))
    waiting = tx.select(Task).filter_by(kind=APPROVAL).where(col(Task.state).in_(WAITING))
    tasks = await tx.all(waiting.where(among(Task.case_id, [payslip.id for payslip in page.items])))
    # Someone who has left can still be owed their last month.
    carers = tx.system.select(User).where(col(User.roles).contains([Role.CARER]), User.in_scope(tx.actor))
    return await render(
        "care/performance/list.html",
        page=page,
        month=month,
        last_month=last_month,
        sums={state: (count, int(fen)) for state, count, fen in by_state},
        states={state: state.label for state in PayslipState},
        approvals={task.case_id: task.id for task in tasks if may_answer(task, tx.actor)},
        carers={carer.id: carer.name for carer in await tx.all(carers.order_by(col(User.name)))},
        has_rules=bool(await versions.listed(tx)),
        **await _for_payers(tx),
    )


@console.get("/rules")
async def rules_page(render: Render, tx: Read) -> Response:
    tx.actor.require(*PAY_OFFICE)
    published, today = await versions.listed(tx), await tx.today()
    return await render(
        "care/performance/rules.html",
        versions=published,
        current=versions.in_force(published, today),
        draft=published[0].terms if published else SUGGESTED,
        month=today,
        may_publish=tx.actor.has(*PAYERS) and tx.actor.org_ids is None,
    )


@console.get("/{payslip_id}")
async def payslip_page(payslip_id: UUID, render: Render, tx: Read) -> Response:
    tx.actor.require(*PAY_OFFICE)
    payslip = await tx.get(Payslip, payslip_id)
    entries = await journal.entries_about(tx, payslip) if tx.actor.has(*PAYERS) else []
    context = await _explained(tx, payslip) | await _for_payers(tx)
    return await render.case("care/performance/payslip.html", payslip, entries=entries, **context)


@phone.get("")
async def own_payslips(render: Render, tx: Read, paging: Paged) -> Response:
    tx.actor.require(Role.CARER)
    page = await page_of(tx, tx.select(Payslip).filter_by(staff_id=tx.actor.id), paging, default="month,desc")
    rules = versions.in_force(await versions.listed(tx), await tx.today())
    return await render("care/performance/own_list.html", page=page, rules=rules)


@phone.get("/{payslip_id}")
async def own_payslip(payslip_id: UUID, render: Render, tx: Read) -> Response:
    tx.actor.require(Role.CARER)
    payslip = await tx.get(Payslip, payslip_id)
    return await render("care/performance/own.html", case=payslip, **await _explained(tx, payslip))


async def _explained(tx: Tx, payslip: Payslip) -> dict[str, Any]:
    return {
        "lines": lines_seen_by(tx.actor, payslip),
        "rules": await tx.system.get(PayRules, payslip.rules_id),
        "offers": PAYSLIP.offers(payslip.state, tx.actor.roles),
    }


async def _for_payers(tx: Tx) -> dict[str, Any]:
    return {"may_pay": tx.actor.has(*PAYERS), "ways": {way: way.label for way in Way}, "today": await tx.today()}
