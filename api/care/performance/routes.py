from typing import Annotated
from uuid import UUID

from anyio import to_thread
from fastapi import APIRouter, Response
from sqlmodel import col

from api.care.performance.views import PayslipSummary, PayslipView, RulesView, lines_seen_by
from api.dependencies import BLANK_IS_NONE, Paged, Read, Write
from api.envelope import Envelope, Listing, Receipt, listing, ok
from api.files.routes import as_file
from domain.care.performance import approving, computing, disputes, paying, versions
from domain.care.performance.rules.inputs import Approvals, Batch, NewRules, Opened, Paying, PayingMany, Run
from domain.care.performance.rules.lifecycles import PAY_OFFICE, PAYERS, PayslipState
from domain.care.performance.tables import Payslip
from domain.care.performance.workbook import payroll_workbook
from domain.core.actor import Role
from domain.core.queries import page_of
from domain.core.values import Grounds, Month
from domain.files.rules import XLSX
from domain.people.routing import users_with

router = APIRouter(prefix="/api/hss/performance", tags=["home care: performance pay"])

AnyMonth = Annotated[Month | None, BLANK_IS_NONE]
AnyState = Annotated[PayslipState | None, BLANK_IS_NONE]


@router.get("/rules")
async def list_pay_rules(tx: Read) -> Envelope[list[RulesView]]:
    tx.actor.require(*PAY_OFFICE, Role.CARER)
    return ok([RulesView.model_validate(version) for version in await versions.listed(tx)])


@router.post("/rules")
async def publish_pay_rules(body: NewRules, write: Write) -> Envelope[RulesView]:
    """From its first month on, it replaces every earlier version. Approved payslips keep theirs."""
    return await write(RulesView, versions.publish, body)


@router.post("/runs")
async def open_payslips(body: Run, write: Write) -> Envelope[Opened]:
    """Opens the payslips that a month lacks. Each is then worked out, and goes to finance."""
    return await write(Opened, computing.run, body)


@router.post("/approvals")
async def approve_payslips(body: Approvals, write: Write) -> Envelope[Batch]:
    """Answers several approval tasks: all, or none."""
    return await write(Batch, approving.approve_many, body)


@router.post("/payments")
async def record_payroll(body: PayingMany, write: Write) -> Envelope[Batch]:
    """Records that several payslips were paid together: all, or none."""
    return await write(Batch, paying.pay_many, body)


@router.get("/export", response_class=Response)
async def export_payroll(month: Month, tx: Read) -> Response:
    tx.actor.require(*PAYERS)
    payslips = await tx.all(tx.select(Payslip).filter_by(month=month).order_by(col(Payslip.number)))
    carers = await users_with(tx, [each.staff_id for each in payslips])
    content = await to_thread.run_sync(payroll_workbook, month, payslips, {carer.id: carer.login for carer in carers})
    return as_file(f"绩效-{month:%Y-%m}.xlsx", XLSX, content)


@router.get("/payslips")
async def list_payslips(
    tx: Read, paging: Paged, month: AnyMonth = None, status: AnyState = None
) -> Envelope[Listing[PayslipSummary]]:
    """A carer gets their own."""
    tx.actor.require(*PAY_OFFICE, Role.CARER)
    query = tx.select(Payslip).where(Payslip.in_state(status))
    page = await page_of(tx, query.filter_by(month=month) if month else query, paging, "month", "totalFen")
    return listing(page, PayslipSummary.model_validate)


@router.get("/payslips/{payslip_id}")
async def get_payslip(payslip_id: UUID, tx: Read) -> Envelope[PayslipView]:
    payslip = await tx.get(Payslip, payslip_id)
    return ok(PayslipView.model_validate(payslip).model_copy(update={"lines": lines_seen_by(tx.actor, payslip)}))


@router.post("/payslips/{payslip_id}/recompute")
async def recompute_payslip(payslip_id: UUID, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, approving.recompute, payslip_id)


@router.post("/payslips/{payslip_id}/pay")
async def record_payslip_paid(payslip_id: UUID, body: Paying, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, paying.pay, payslip_id, body)


@router.post("/payslips/{payslip_id}/unpay")
async def reverse_payslip_payment(payslip_id: UUID, body: Grounds, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, paying.unpay, payslip_id, body.reason)


@router.post("/payslips/{payslip_id}/dispute")
async def dispute_payslip(payslip_id: UUID, body: Grounds, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, disputes.dispute, payslip_id, body.reason)
