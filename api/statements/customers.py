from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query
from sqlmodel import col

from api.dependencies import Paged, Read, Words, Write
from api.envelope import Envelope, Listing, Receipt, listing, ok
from api.statements.targets import TargetView
from domain.core.lifecycle import Standing
from domain.core.queries import page_of
from domain.statements import bindings, customers
from domain.statements.tables import Customer, Target
from domain.statements.targets import targets_of

router = APIRouter(prefix="/api/statements/customers", tags=["statements"])


class CustomerView(Receipt):
    org_id: UUID
    code: str
    name: str
    targets: list[TargetView]


@router.get("")
async def list_customers(
    tx: Read,
    paging: Paged,
    words: Words = "",
    status: Standing | None = None,
    strategy_id: Annotated[UUID | None, Query(alias="strategyId")] = None,
) -> Envelope[Listing[CustomerView]]:
    """With `strategyId`, those bound to that strategy."""
    query = customers.search(tx, words).where(Customer.in_state(status))
    if strategy_id:
        query = query.where(col(Customer.id).in_(bindings.bound_to(strategy_id)))
    found = await page_of(tx, query, paging, "name", default="code,asc")
    targets = await targets_of(tx, [customer.id for customer in found.items])
    return listing(found, lambda each: _view(each, targets[each.id]))


@router.post("")
async def add_customer(body: customers.NewCustomer, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, customers.add, body)


@router.get("/{customer_id}")
async def get_customer(customer_id: UUID, tx: Read) -> Envelope[CustomerView]:
    return ok(_view(await tx.get(Customer, customer_id), (await targets_of(tx, [customer_id]))[customer_id]))


@router.put("/{customer_id}")
async def rename_customer(customer_id: UUID, body: customers.Renaming, write: Write) -> Envelope[Receipt]:
    """Statements that are frozen keep the old name."""
    return await write(Receipt, customers.rename, customer_id, body.name)


@router.post("/{customer_id}/disable")
async def disable_customer(customer_id: UUID, write: Write) -> Envelope[Receipt]:
    """Cycles leave them out. Their documents are still taken in."""
    return await write(Receipt, customers.switch, customer_id, "disable")


@router.post("/{customer_id}/enable")
async def enable_customer(customer_id: UUID, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, customers.switch, customer_id, "enable")


def _view(customer: Customer, targets: list[Target]) -> CustomerView:
    return CustomerView.model_validate(dict(customer, status=customer.status, targets=targets))
