"""The monthly claims. The fund's payments are receipts on a claim's charge."""

from datetime import date
from uuid import UUID

from anyio import to_thread
from fastapi import APIRouter, Response
from sqlalchemy import func
from sqlmodel import select

from api.care.settlement.views import log_access
from api.dependencies import Paged, Read, Words, Write
from api.envelope import Envelope, Listing, Receipt, listing, ok
from api.files.routes import as_file
from api.pages import Render, page_router
from domain.care.claims import claiming, refusals
from domain.care.claims.queries import claimable, rows_of
from domain.care.claims.rules import CLAIM, REFUSED, LineState, NewClaim, RefusedLines
from domain.care.claims.tables import Claim
from domain.care.claims.workbook import claim_workbook
from domain.care.dates import month_before
from domain.care.insurance import policies
from domain.care.insurance.rules.policies import is_head_office
from domain.care.privacy.rules import AccessKind
from domain.care.settlements.rules.inputs import BriefGrounds
from domain.core.queries import Paging, among, page_from, page_of
from domain.core.values import Shape
from domain.files.rules import XLSX
from domain.payments import charges
from domain.payments.tables.charges import Charge

router = APIRouter(prefix="/api/hss/admin/claims", tags=["home care: settlements"])
pages = page_router("/console/care/settlements/claims")

_LINES_ON_A_PAGE = 100


class ClaimSummary(Shape):
    id: UUID
    status: str
    number: str
    policy_id: UUID
    month: date
    claimed_fen: int
    charge_id: UUID


class LineView(Shape):
    id: UUID
    ordinal: int
    state: LineState
    reason: str | None
    order_number: str
    item_name: str
    insurance_fen: int


class ClaimView(ClaimSummary):
    paid_fen: int
    outstanding_fen: int
    lines: list[LineView]


@router.get("")
async def list_claims(tx: Read, paging: Paged) -> Envelope[Listing[ClaimSummary]]:
    tx.actor.require(*Claim.readers)
    return listing(await page_of(tx, tx.select(Claim), paging, "month"), ClaimSummary.model_validate)


@router.post("")
async def prepare_claim(body: NewClaim, write: Write) -> Envelope[ClaimSummary]:
    """Takes the fund's share of all that is approved up to the month's end, and not claimed yet."""
    return await write(ClaimSummary, claiming.prepare, body)


@router.get("/{claim_id}")
async def get_claim(claim_id: UUID, tx: Read) -> Envelope[ClaimView]:
    claim = await tx.get(Claim, claim_id)
    money = await charges.standing(tx, claim.charge_id)
    lines = [LineView.model_validate(dict(item) | dict(line)) for line, item, _ in await rows_of(tx, claim)]
    amounts = {"paid_fen": money.paid.total, "outstanding_fen": money.outstanding.total}
    return ok(ClaimView.model_validate(dict(ClaimSummary.model_validate(claim)) | amounts | {"lines": lines}))


@router.get("/{claim_id}/workbook", response_class=Response)
async def download_claim(claim_id: UUID, tx: Read) -> Response:
    claim = await tx.get(Claim, claim_id)
    rows = await rows_of(tx, claim)
    await log_access(tx, (row.settlement for row in rows), f"申报单 {claim.number}", AccessKind.EXPORT)
    content = await to_thread.run_sync(claim_workbook, claim, (await tx.tenant()).name, rows)
    return as_file(f"长护险申报-{claim.month:%Y-%m}-{claim.number}.xlsx", XLSX, content)


@router.post("/{claim_id}/submit")
async def submit_claim(claim_id: UUID, write: Write) -> Envelope[Receipt]:
    """Records that the workbook has gone to the fund."""
    return await write(Receipt, claiming.submit, claim_id)


@router.post("/{claim_id}/refuse")
async def record_refused_lines(claim_id: UUID, body: RefusedLines, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, refusals.refuse, claim_id, body)


@router.post("/{claim_id}/void")
async def void_claim(claim_id: UUID, body: BriefGrounds, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, claiming.void, claim_id, body.reason)


@pages.get("")
async def claims_page(render: Render, tx: Read, paging: Paged) -> Response:
    tx.actor.require(*Claim.readers)
    page = await page_of(tx, tx.select(Claim), paging)
    owed = await tx.all(tx.system.select(Charge).where(among(Charge.id, [claim.charge_id for claim in page.items])))
    due = claimable(tx).subquery().c
    unclaimed = await tx.session.exec(select(due.policy_id, func.sum(due.insurance_fen)).group_by(due.policy_id))
    return await render(
        "care/settlement/claims.html",
        page=page,
        charges={charge.id: charge for charge in owed},
        unclaimed=dict(unclaimed.all()),
        policies=await policies.listed(tx),
        month=f"{month_before(await tx.today()):%Y-%m}",
        may_create="create" in CLAIM.offers(None, tx.actor.roles) and is_head_office(tx.actor),
    )


@pages.get("/{claim_id}")
async def claim_page(claim_id: UUID, render: Render, tx: Read, paging: Paged, words: Words = "") -> Response:
    claim = await tx.get(Claim, claim_id)
    rows = await rows_of(tx, claim)
    sought = words.strip()
    found = [
        row
        for row in rows
        if sought in row.settlement.patient_name or sought in (row.item.order_number, str(row.line.ordinal))
    ]
    page = page_from(found, Paging(paging.page, _LINES_ON_A_PAGE))
    await log_access(tx, (row.settlement for row in page.items), f"申报单 {claim.number}", AccessKind.VIEW)
    return await render.case(
        "care/settlement/claim.html",
        claim,
        charge=await tx.system.get(Charge, claim.charge_id),
        page=page,
        refused=sum(row.item.insurance_fen for row in rows if row.line.state in REFUSED),
        outcomes={state: state.label for state in REFUSED},
        offers=CLAIM.offers(claim.state, tx.actor.roles),
    )
