"""Customers, whom imports create, and where their statements go."""

from collections import defaultdict
from collections.abc import Iterable
from uuid import UUID

from pydantic import Field
from sqlmodel import col
from sqlmodel.sql.expression import SelectOfScalar

from domain.core.errors import Invalid
from domain.core.queries import mentions
from domain.core.transaction import Tx
from domain.core.values import Input, Name
from domain.people.rules import WeComMember
from domain.statements.rules.states import TargetKind
from domain.statements.tables import Customer, Target


class NewTarget(Input):
    kind: TargetKind = TargetKind.WECOM_MEMBER
    address: WeComMember = Field(description="The member's account in WeCom.")
    name: Name
    shared: bool = Field(default=False, description="Confirms that it may also get another customer's statements.")


def search(tx: Tx, words: str = "") -> SelectOfScalar[Customer]:
    return tx.select(Customer).where(mentions(words, Customer.code, Customer.name))


async def targets_of(tx: Tx, customer_ids: Iterable[UUID]) -> defaultdict[UUID, list[Target]]:
    found: defaultdict[UUID, list[Target]] = defaultdict(list)
    query = tx.select(Target).where(col(Target.customer_id).in_(customer_ids))
    for target in await tx.all(query.order_by(col(Target.created_at))):
        found[target.customer_id].append(target)
    return found


async def add_target(tx: Tx, customer_id: UUID, new: NewTarget) -> Target:
    customer = await tx.get(Customer, customer_id)
    # WeCom ignores the case of an account.
    address = new.address.lower()
    target = await tx.create(
        Target(org_id=customer.org_id, customer_id=customer.id, kind=new.kind, address=address, name=new.name)
    )
    same = tx.system.select(Target).where(col(Target.kind) == new.kind, col(Target.address) == address)
    others = await tx.first(same.where(col(Target.customer_id) != customer.id))
    if others and not new.shared:
        raise Invalid.field("shared", "这个对象已在接收别的客户的对账单，会同时看到两家的价格。确认无妨请勾选此项")
    return target


async def switch_target(tx: Tx, target_id: UUID, action: str) -> Target:
    async with tx.act(Target, target_id, action) as target:
        return target
