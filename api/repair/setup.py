"""Services, the price list and agents."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query

from api.dependencies import BLANK_IS_NONE, Paged, Read, Words, Write
from api.envelope import Envelope, Listing, Receipt, listing
from api.master import add_switches
from domain.core.lifecycle import Standing
from domain.core.queries import page_of
from domain.dispatch.rules.roster import Entry, Renaming
from domain.repair.catalogue import actions, queries
from domain.repair.catalogue.rules import LineKind, NewPrice, NewService, PriceDetails, Pricing, ServiceDetails
from domain.repair.catalogue.tables import Agent, ListPrice, RepairService

router = APIRouter(prefix="/api/repair/setup", tags=["repair: set-up"])

ForService = Annotated[UUID | None, BLANK_IS_NONE, Query(alias="serviceId")]


class RepairServiceView(Receipt):
    code: str
    name: str
    org_id: UUID
    description: str | None
    pricing: Pricing
    labour_fen: int
    material_fen: int
    call_out_fen: int
    minutes: int
    warranty_days: int
    required_skills: list[str]


class ListPriceView(Receipt):
    code: str
    name: str
    service_id: UUID | None
    kind: LineKind
    unit: str
    unit_price_fen: int


class AgentView(Receipt):
    code: str
    name: str


@router.get("/services")
async def list_repair_services(
    tx: Read, paging: Paged, words: Words = "", status: Standing | None = None
) -> Envelope[Listing[RepairServiceView]]:
    page = await page_of(tx, queries.search(tx, RepairService, words, status), paging, "name", default="code,asc")
    return listing(page, RepairServiceView.model_validate)


@router.post("/services")
async def add_repair_service(body: NewService, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, actions.add_service, body)


@router.put("/services/{repair_service_id}")
async def edit_repair_service(repair_service_id: UUID, body: ServiceDetails, write: Write) -> Envelope[Receipt]:
    """Orders that are already booked keep their prices and warranty."""
    return await write(Receipt, actions.edit_service, repair_service_id, body)


add_switches(
    router,
    "/services/{repair_service_id}",
    RepairService,
    once_off="It can no longer be booked. Its open orders go on.",
)


@router.get("/prices")
async def list_list_prices(
    tx: Read, paging: Paged, words: Words = "", status: Standing | None = None, service_id: ForService = None
) -> Envelope[Listing[ListPriceView]]:
    """A service's prices include those for every service."""
    page = await page_of(tx, queries.prices(tx, words, status, service_id), paging, "name", default="code,asc")
    return listing(page, ListPriceView.model_validate)


@router.post("/prices")
async def add_list_price(body: NewPrice, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, actions.add_price, body)


@router.put("/prices/{list_price_id}")
async def edit_list_price(list_price_id: UUID, body: PriceDetails, write: Write) -> Envelope[Receipt]:
    """Quotes that are already made keep the price that they were compared with."""
    return await write(Receipt, actions.edit_price, list_price_id, body)


add_switches(router, "/prices/{list_price_id}", ListPrice)


@router.get("/agents")
async def list_agents(
    tx: Read, paging: Paged, words: Words = "", status: Standing | None = None
) -> Envelope[Listing[AgentView]]:
    tx.actor.require(*Agent.readers)
    page = await page_of(tx, queries.search(tx, Agent, words, status), paging, "name", default="code,asc")
    return listing(page, AgentView.model_validate)


@router.post("/agents")
async def add_agent(body: Entry, write: Write) -> Envelope[Receipt]:
    """The code goes into their booking link, and never changes."""
    return await write(Receipt, actions.add_agent, body)


@router.put("/agents/{agent_id}")
async def rename_agent(agent_id: UUID, body: Renaming, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, actions.rename_agent, agent_id, body.name)


add_switches(router, "/agents/{agent_id}", Agent, once_off="They earn nothing on orders booked from now on.")
