from datetime import datetime, timedelta
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Query, Response
from sqlmodel import col
from sqlmodel.sql.expression import SelectOfScalar

from api.care.settlement.views import SettlementSummary, SettlementView, log_access
from api.dependencies import BLANK_IS_NONE, Paged, Read, Words, Write
from api.envelope import Envelope, Listing, Receipt, listing, ok
from api.payments.cashier_links import cashier_path
from api.payments.exports import export, exportable
from domain.care.privacy.rules import AccessKind
from domain.care.settlements import collecting, generating, queries, refunding, reviewing
from domain.care.settlements.rules import inputs
from domain.care.settlements.rules.lifecycles import READERS, SettlementState
from domain.care.settlements.tables import Settlement
from domain.core.actor import Role
from domain.core.money import to_yuan
from domain.core.queries import page_of
from domain.core.transaction import Tx
from domain.core.values import Shape
from domain.files.exports import Cell
from domain.payments.tables.charges import Charge

router = APIRouter(prefix="/api/hss", tags=["home care: settlements"])


class Paying(Shape):
    charge_id: UUID
    updated_at: datetime


class Cashier(Shape):
    link: str
    token: str


async def _chosen(
    tx: Read,
    words: Words = "",
    status: Annotated[SettlementState | None, BLANK_IS_NONE] = None,
    patient_id: Annotated[UUID | None, BLANK_IS_NONE, Query(alias="patientId")] = None,
) -> SelectOfScalar[Settlement]:
    tx.actor.require(*READERS, Role.FAMILY)
    return queries.settlements(tx, status, words, patient_id)


Chosen = Annotated[SelectOfScalar[Settlement], Depends(_chosen)]


@router.get("/settlements")
async def list_settlements(tx: Read, chosen: Chosen, paging: Paged) -> Envelope[Listing[SettlementSummary]]:
    """A relative who may pay sees their clients' settlements once they are approved."""
    return listing(await page_of(tx, chosen, paging, "periodStart"), SettlementSummary.model_validate)


@router.get("/admin/settlements/export", response_class=Response)
async def export_settlements(tx: Read, chosen: Chosen) -> Response:
    tx.actor.require(*READERS)
    found = await exportable(tx, chosen.order_by(col(Settlement.number)))
    await log_access(tx, found, "结算单列表", AccessKind.EXPORT)
    headings = (
        "结算单号",
        "服务对象",
        "开始日期",
        "结束日期",
        "服务次数",
        "总金额",
        "长护险",
        "自付",
        "状态",
        "结清时间",
    )
    rows: list[tuple[Cell, ...]] = [
        (
            *(each.number, each.patient_name, each.period_start, each.period_end, each.visits),
            *map(to_yuan, (each.total_fen, each.insurance_fen, each.self_pay_fen)),
            *(each.state, each.paid_at),
        )
        for each in found
    ]
    return await export(tx, "结算单", headings, rows)


@router.get("/settlements/{settlement_id}")
async def get_settlement(settlement_id: UUID, tx: Read) -> Envelope[SettlementView]:
    bill = await queries.bill(tx, settlement_id)
    await log_access(tx, [bill.settlement], f"结算单 {bill.settlement.number}", AccessKind.VIEW)
    return ok(SettlementView.of(bill))


@router.post("/settlements/generate")
@router.post("/admin/settlements/generate")
async def generate_settlement(body: inputs.NewSettlement, write: Write) -> Envelope[SettlementView]:
    """From one client's accepted visits. Every amount is worked out here."""

    async def generate(tx: Tx) -> SettlementView:
        return SettlementView.of(await queries.bill_of(tx, await generating.generate(tx, body)))

    return await write(SettlementView, generate)


@router.post("/admin/settlements/batch")
async def settle_a_period(body: inputs.Batch, write: Write) -> Envelope[generating.BatchResult]:
    """One settlement for each client with accepted visits that are not settled yet. Repeat while clients are left."""
    return await write(generating.BatchResult, generating.run_batch, body)


@router.post("/admin/settlements/approve")
async def approve_settlements(body: inputs.Approvals, write: Write) -> Envelope[reviewing.Approved]:
    """All or none. Refused if any has changed since it was read."""
    return await write(reviewing.Approved, reviewing.approve_all, body)


@router.post("/admin/settlements/{settlement_id}/approve")
async def approve_settlement(
    settlement_id: UUID, write: Write, body: inputs.Verdict | None = None
) -> Envelope[Receipt]:
    """Fixes the amounts, books the family's and the fund's debts, and asks the family to pay."""
    return await write(Receipt, reviewing.approve, settlement_id, body or inputs.Verdict())


@router.post("/admin/settlements/{settlement_id}/reject")
async def return_settlement(settlement_id: UUID, body: inputs.BriefGrounds, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, reviewing.send_back, settlement_id, body.reason)


@router.post("/admin/settlements/{settlement_id}/resubmit")
async def resubmit_settlement(settlement_id: UUID, body: inputs.Resubmission, write: Write) -> Envelope[Receipt]:
    """Prices a returned settlement afresh, with today's cover and terms."""
    return await write(Receipt, reviewing.resubmit, settlement_id, body)


@router.post("/admin/settlements/{settlement_id}/void")
async def void_settlement(settlement_id: UUID, body: inputs.BriefGrounds, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, reviewing.void, settlement_id, body.reason)


@router.post("/admin/settlements/{settlement_id}/write-off")
async def write_settlement_off(settlement_id: UUID, body: inputs.BriefGrounds, write: Write) -> Envelope[Receipt]:
    """Books what the family still owes as a loss."""
    return await write(Receipt, collecting.write_off, settlement_id, body.reason)


@router.post("/admin/settlements/{settlement_id}/refund")
async def refund_visits(settlement_id: UUID, body: inputs.RefundRequest, write: Write) -> Envelope[Receipt]:
    """A second person approves the family's refund. The fund's share is then withdrawn, and the cap restored."""
    return await write(Receipt, refunding.ask, settlement_id, body)


@router.post("/settlements/{settlement_id}/pay")
async def pay_settlement(settlement_id: UUID, write: Write) -> Envelope[Cashier]:
    """Gives the cashier's link. The settlement is paid when the money is booked, never on a caller's word."""
    services, paying = write.services, (await write(Paying, collecting.open_cashier, settlement_id)).data
    back = f"/h5/family/bills/{settlement_id}" if write.actor.has(Role.FAMILY) else None
    async with services.database.begin(write.actor, write.origin) as tx:
        until = paying.updated_at + timedelta(days=(await tx.site()).payments.cashier_link_days)
        path = await cashier_path(tx, services.signer, await tx.system.get(Charge, paying.charge_id), back, until)
    return ok(Cashier(link=services.settings.base_url + path, token=path.rpartition("/")[2]))
