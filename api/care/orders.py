"""Reading orders, for everyone who may, and the family's acceptance."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Query
from sqlmodel.sql.expression import SelectOfScalar

from api.care.order_views import AcceptanceView, OrderSummary, OrderView, order_view, summaries
from api.dependencies import BLANK_IS_NONE, Calling, Paged, Read, Words, Write
from api.envelope import Envelope, Listing, Receipt, ok
from api.files.links import Links
from domain.care.visits import acceptance, queries
from domain.care.visits.rules.inputs import Approval, Opinion
from domain.care.visits.rules.lifecycles import AcceptanceState, OrderState
from domain.care.visits.tables import WorkOrder
from domain.core.errors import NotFound
from domain.core.queries import page_of
from domain.core.values import Day, Grounds, Shape

router = APIRouter(prefix="/api/hss", tags=["home care: orders"])


class Evidence(Shape):
    file_id: UUID
    label: str
    url: str


async def _filtered(
    tx: Read,
    status: Annotated[OrderState | AcceptanceState | None, BLANK_IS_NONE] = None,
    day: Annotated[Day | None, BLANK_IS_NONE] = None,
    overdue: Annotated[bool, Query(description="Only orders about which the dispatcher has been alerted.")] = False,
    words: Words = "",
) -> SelectOfScalar[WorkOrder]:
    query = await queries.orders(tx, status, day, words)
    return query.where(queries.is_overdue()) if overdue else query


Filtered = Annotated[SelectOfScalar[WorkOrder], Depends(_filtered)]


@router.get("/work-orders")
async def list_orders(tx: Read, paging: Paged, query: Filtered) -> Envelope[Listing[OrderSummary]]:
    """The office sees its organisations' orders, a carer their own, and a relative their client's."""
    return ok(await summaries(tx, await page_of(tx, query, paging, "createdAt", default="startsAt,desc")))


@router.get("/delivery/work-orders/{order_id}/detail")
@router.get("/work-orders/{order_id}")
async def get_order(order_id: UUID, tx: Read) -> Envelope[OrderView]:
    return ok(await order_view(tx, order_id))


@router.get("/evidence-files/by-work-order/{order_id}")
async def list_evidence(order_id: UUID, tx: Read, call: Calling) -> Envelope[list[Evidence]]:
    """Expiring links to the visit's photos."""
    links, base = Links(call.services, tx.actor), call.services.settings.base_url
    photos = (await order_view(tx, order_id)).photos()
    return ok([Evidence(file_id=photo, label=label, url=base + links.picture(photo)) for label, photo in photos])


@router.get("/work-orders/{order_id}/acceptance")
async def get_acceptance(order_id: UUID, tx: Read) -> Envelope[AcceptanceView]:
    """The workflow opens it a moment after the order is finished."""
    visit = await queries.visit_of(tx, await tx.get(WorkOrder, order_id))
    if visit.acceptance is None:
        raise NotFound("工单还没有进入验收")
    return ok(AcceptanceView.model_validate(visit.acceptance))


@router.post("/work-orders/{order_id}/acceptance/confirm")
async def confirm_acceptance(order_id: UUID, write: Write, body: Approval | None = None) -> Envelope[Receipt]:
    return await write(Receipt, acceptance.confirm, order_id, body.comment if body else None)


@router.post("/work-orders/{order_id}/acceptance/reject")
async def reject_acceptance(order_id: UUID, body: Grounds, write: Write) -> Envelope[Receipt]:
    """The objection becomes a supervisor's task."""
    return await write(Receipt, acceptance.reject, order_id, body.reason)


@router.post("/work-orders/{order_id}/rating")
async def rate_order(order_id: UUID, body: Opinion, write: Write) -> Envelope[Receipt]:
    """Once for each finished visit."""
    return await write(Receipt, acceptance.rate, order_id, body)
