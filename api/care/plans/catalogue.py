"""Service items and their prices."""

from datetime import date
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query

from api.dependencies import BLANK_IS_NONE, Paged, Read, Words, Write
from api.envelope import Envelope, Listing, Receipt, listing
from api.master import add_switches
from domain.care.catalogue import actions, queries
from domain.care.catalogue.rules import ItemDetails, NewPrice, NewServiceItem, Price
from domain.care.catalogue.tables import PriceRule, ServiceItem
from domain.core.lifecycle import Standing
from domain.core.queries import page_of
from domain.dispatch.terms import Added

router = APIRouter(prefix="/api/hss/master", tags=["home care: catalogue"])

OfItem = Annotated[UUID | None, BLANK_IS_NONE, Query(alias="itemId")]


class ServiceItemView(Receipt):
    code: str
    name: str
    standard_minutes: int | None
    evidence_required: bool
    skills: list[str]
    description: str | None
    example: bool


class PriceRuleView(Receipt):
    item_id: UUID
    org_id: UUID
    starts_on: date
    price_fen: int
    pair_price_fen: int | None
    example: bool


@router.get("/service-items")
async def list_service_items(
    tx: Read, paging: Paged, words: Words = "", status: Standing | None = None
) -> Envelope[Listing[ServiceItemView]]:
    page = await page_of(tx, queries.items(tx, words, status), paging, "name", default="code,asc")
    return listing(page, ServiceItemView.model_validate)


@router.post("/service-items")
async def add_service_item(body: NewServiceItem, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, actions.add_item, body)


@router.post("/service-items/starter")
async def add_starter_service_items(write: Write) -> Envelope[Added]:
    """Examples, with prices and skills. Codes and names that are there already are left alone."""
    return await write(Added, actions.add_examples)


@router.put("/service-items/{service_item_id}")
async def edit_service_item(service_item_id: UUID, body: ItemDetails, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, actions.edit_item, service_item_id, body)


add_switches(
    router,
    "/service-items/{service_item_id}",
    ServiceItem,
    once_off="New plans can no longer have it. Signed ones keep it.",
)


@router.get("/price-rules")
async def list_price_rules(tx: Read, paging: Paged, item_id: OfItem = None) -> Envelope[Listing[PriceRuleView]]:
    page = await page_of(tx, queries.price_rules(tx, item_id), paging, "createdAt", default="startsOn,desc")
    return listing(page, PriceRuleView.model_validate)


@router.post("/price-rules")
async def add_price_rule(body: NewPrice, write: Write) -> Envelope[Receipt]:
    """Plans that were already submitted or signed keep their prices."""
    return await write(Receipt, actions.add_price, body)


@router.put("/price-rules/{price_rule_id}")
async def edit_price_rule(price_rule_id: UUID, body: Price, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, actions.edit_price, price_rule_id, body)


add_switches(router, "/price-rules/{price_rule_id}", PriceRule, once_off="The price before it holds again.")
