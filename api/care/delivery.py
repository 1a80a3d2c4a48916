"""The carer's routes."""

from datetime import datetime
from uuid import UUID

from fastapi import APIRouter, UploadFile

from api.care.order_views import OrderSummary, summaries
from api.dependencies import Paged, Read, Write
from api.envelope import Envelope, Listing, Receipt, ok
from api.files.routes import FileFacts, receive
from domain.care.exceptions import reporting
from domain.care.exceptions.rules import Report
from domain.care.visits import arriving, queries, serving
from domain.care.visits.rules.flags import Flag
from domain.care.visits.rules.inputs import Arrival, Completion, Execution
from domain.core.queries import page_of
from domain.dispatch.rules.taps import HandBack, Tap
from domain.files import actions as files
from domain.files.rules import Purpose

router = APIRouter(prefix="/api/hss", tags=["home care: carer"])


class CheckedIn(Receipt):
    distance: float | None
    checkin_time: datetime
    flags: list[Flag]


class Raised(Receipt):
    exception_id: UUID
    emergency: bool


@router.get("/delivery/workbench")
async def list_my_open_orders(tx: Read, paging: Paged) -> Envelope[Listing[OrderSummary]]:
    """What the carer has yet to accept or finish, soonest first."""
    query = (await queries.my_round(tx)).where(queries.is_open())
    return ok(await summaries(tx, await page_of(tx, query, paging, default="startsAt,asc")))


@router.get("/delivery/work-orders/today")
async def list_my_orders_today(tx: Read, paging: Paged) -> Envelope[Listing[OrderSummary]]:
    query = await queries.my_round(tx, await tx.today())
    return ok(await summaries(tx, await page_of(tx, query, paging, default="startsAt,asc")))


@router.post("/delivery/work-orders/{order_id}/accept")
async def accept_order(order_id: UUID, write: Write, body: Tap | None = None) -> Envelope[Receipt]:
    return await write(Receipt, serving.accept, order_id, body or Tap())


@router.post("/delivery/work-orders/{order_id}/reject")
async def refuse_order(order_id: UUID, body: HandBack, write: Write) -> Envelope[Receipt]:
    """Hands the order back to the dispatcher."""
    return await write(Receipt, serving.refuse, order_id, body)


@router.post("/delivery/work-orders/{order_id}/check-in")
@router.post("/work-orders/{order_id}/check-in")
async def check_in(order_id: UUID, body: Arrival, write: Write) -> Envelope[CheckedIn]:
    """Without a `reason`, too far from the address is refused with code 42202, and no position with 42203."""
    return await write(CheckedIn, arriving.check_in, order_id, body)


@router.post("/delivery/work-orders/{order_id}/start-service")
async def start_service(order_id: UUID, write: Write, body: Tap | None = None) -> Envelope[Receipt]:
    return await write(Receipt, serving.start, order_id, body or Tap())


@router.post("/delivery/work-orders/{order_id}/execution-records")
async def record_item(order_id: UUID, body: Execution, write: Write) -> Envelope[Receipt]:
    """Sending an item again corrects its record."""
    return await write(Receipt, serving.record, order_id, body)


@router.post("/delivery/work-orders/{order_id}/finish")
@router.post("/work-orders/{order_id}/finish")
async def finish_order(order_id: UUID, body: Completion, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, serving.finish, order_id, body)


@router.post("/delivery/work-orders/{order_id}/exception")
@router.post("/work-orders/{order_id}/report-exception")
async def report_exception(order_id: UUID, body: Report, write: Write) -> Envelope[Raised]:
    """By the order's carer, or by a dispatcher for one who phones. An emergency is taken in any state."""
    return await write(Raised, reporting.report, order_id, body)


@router.post("/delivery/evidence/upload")
async def upload_evidence(file: UploadFile, write: Write) -> Envelope[FileFacts]:
    """The same as `POST /api/files` with the purpose `photo`."""
    return await write(FileFacts, files.register, await receive(write, Purpose.PHOTO, file))
