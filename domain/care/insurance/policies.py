"""Policies and their versions. They hold for the whole tenant."""

from collections.abc import Sequence
from uuid import UUID

from sqlmodel import col

from domain.care.insurance.rules.policies import (
    EXAMPLES,
    POLICY,
    POLICY_VERSION,
    Naming,
    NewPolicy,
    NewVersion,
    require_head_office,
)
from domain.care.insurance.tables import Policy, PolicyVersion
from domain.core.errors import Conflict, Invalid
from domain.core.transaction import Tx


async def create(tx: Tx, new: NewPolicy, *, is_example: bool = False) -> Policy:
    POLICY.decide(None, "create", tx.actor.roles)
    require_head_office(tx.actor)
    await _require_free(tx, new.name)
    policy = await tx.create(Policy(name=new.name, fund_name=new.fund_name, is_example=is_example))
    await publish(tx, policy.id, new)
    return policy


async def add_examples(tx: Tx) -> Policy:
    """Gives the first of them."""
    POLICY.decide(None, "create", tx.actor.roles)
    if await tx.first(tx.select(Policy).filter_by(is_example=True)):
        raise Conflict("已经添加过示例政策")
    added = [await create(tx, example, is_example=True) for example in EXAMPLES]
    return added[0]


async def rename(tx: Tx, policy_id: UUID, naming: Naming) -> Policy:
    async with tx.act(Policy, policy_id, "edit") as policy:
        require_head_office(tx.actor)
        if naming.name != policy.name:
            await _require_free(tx, naming.name)
        policy.name, policy.fund_name = naming.name, naming.fund_name
    return policy


async def publish(tx: Tx, policy_id: UUID, new: NewVersion) -> PolicyVersion:
    POLICY_VERSION.decide(None, "create", tx.actor.roles)
    await tx.lock(Policy, policy_id)
    require_head_office(tx.actor)
    version = PolicyVersion(
        policy_id=policy_id,
        ordinal=len(await versions_of(tx, policy_id)) + 1,
        starts_on=new.starts_on,
        ends_on=new.ends_on,
        terms=new.terms,
        note=new.note,
        author_name=tx.actor.name,
    )
    return await tx.create(version)


async def withdraw(tx: Tx, version_id: UUID) -> PolicyVersion:
    async with tx.act(PolicyVersion, version_id, "withdraw") as version:
        require_head_office(tx.actor)
    return version


async def listed(tx: Tx) -> Sequence[Policy]:
    return await tx.all(tx.select(Policy).order_by(col(Policy.is_example), col(Policy.name)))


async def versions_of(tx: Tx, policy_id: UUID) -> Sequence[PolicyVersion]:
    """Newest first."""
    query = tx.select(PolicyVersion).filter_by(policy_id=policy_id)
    return await tx.all(query.order_by(col(PolicyVersion.ordinal).desc()))


async def _require_free(tx: Tx, name: str) -> None:
    if await tx.first(tx.system.select(Policy).filter_by(name=name)):
        raise Invalid.field("name", "已有同名的政策")
