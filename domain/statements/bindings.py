"""Which customers a strategy makes statements for."""

from collections.abc import Sequence
from uuid import UUID

from pydantic import Field
from sqlalchemy import literal
from sqlalchemy.dialects.postgresql import distinct_on, insert
from sqlalchemy.sql.dml import Delete, Insert
from sqlmodel import col, delete, select
from sqlmodel.sql.expression import SelectOfScalar

from domain.core.errors import Invalid
from domain.core.lifecycle import Standing
from domain.core.queries import count
from domain.core.transaction import Tx
from domain.core.values import Input
from domain.statements.tables import Binding, BindingChange, Customer, Strategy

_MOST_NAMED = 20


class Chosen(Input):
    customer_ids: list[UUID] = Field(default=[], max_length=5000)
    everyone: bool = Field(default=False, description="All the customers that the organisation has now.")


async def bind(tx: Tx, strategy_id: UUID, chosen: Chosen) -> Strategy:
    customers, note = await _customers(tx, strategy_id, chosen)
    async with tx.act(Strategy, strategy_id, "bind", note) as strategy:
        rows = customers.with_only_columns(literal(strategy.id), col(Customer.id))
        adding = insert(Binding).from_select(["strategy_id", "customer_id"], rows).on_conflict_do_nothing()
        await _change(tx, adding, bound=True)
    return strategy


async def unbind(tx: Tx, strategy_id: UUID, chosen: Chosen) -> Strategy:
    """A cycle that is already open keeps its customers."""
    customers, note = await _customers(tx, strategy_id, chosen)
    async with tx.act(Strategy, strategy_id, "unbind", note) as strategy:
        theirs = col(Binding.customer_id).in_(customers.with_only_columns(col(Customer.id)))
        await _change(tx, delete(Binding).where(col(Binding.strategy_id) == strategy.id, theirs), bound=False)
    return strategy


def bound_to(strategy_id: UUID) -> SelectOfScalar[UUID]:
    return select(Binding.customer_id).where(col(Binding.strategy_id) == strategy_id)


def served_by(strategy_id: UUID) -> SelectOfScalar[UUID]:
    """Those whom the next cycle takes in: bound, and not disabled."""
    return bound_to(strategy_id).join(Customer).where(Customer.in_state(Standing.ACTIVE))


async def history(tx: Tx, strategy: Strategy, customer_id: UUID) -> Sequence[BindingChange]:
    """Oldest first."""
    return await tx.all(_changes(strategy, [customer_id]).order_by(col(BindingChange.id)))


async def last_changes(tx: Tx, strategy: Strategy, customer_ids: Sequence[UUID]) -> dict[UUID, BindingChange]:
    customer = col(BindingChange.customer_id)
    query = _changes(strategy, customer_ids).ext(distinct_on(customer)).order_by(customer, col(BindingChange.id).desc())
    return {change.customer_id: change for change in await tx.all(query)}


def _changes(strategy: Strategy, customer_ids: Sequence[UUID]) -> SelectOfScalar[BindingChange]:
    return select(BindingChange).where(
        col(BindingChange.strategy_id) == strategy.id, col(BindingChange.customer_id).in_(customer_ids)
    )


async def _change(tx: Tx, change: Insert | Delete, *, bound: bool) -> None:
    """Make the change, and record it for the customers whom it really moved."""
    moved = change.returning(col(Binding.strategy_id), col(Binding.customer_id)).cte()
    facts = {"bound": bound, "at": tx.now, "actor_name": tx.actor.name}
    rows = moved.select().add_columns(*map(literal, facts.values()))
    await tx.session.exec(insert(BindingChange).from_select(["strategy_id", "customer_id", *facts], rows))


async def _customers(tx: Tx, strategy_id: UUID, chosen: Chosen) -> tuple[SelectOfScalar[Customer], str]:
    """The customers, and a note of them for the audit trail."""
    strategy = await tx.get(Strategy, strategy_id)
    query = tx.select(Customer).where(col(Customer.org_id) == strategy.org_id)
    if chosen.everyone:
        if chosen.customer_ids:
            raise Invalid.field("customerIds", "全部客户和指定客户只能选一种")
        return query, f"全部 {await count(tx, query)} 位客户"
    query = query.where(col(Customer.id).in_(chosen.customer_ids))
    codes = sorted(customer.code for customer in await tx.all(query))
    if not codes or len(codes) != len(set(chosen.customer_ids)):
        raise Invalid.field("customerIds", "请选择这个机构的客户")
    return query, "、".join(codes[:_MOST_NAMED]) + (f" 等 {len(codes)} 位客户" if len(codes) > _MOST_NAMED else "")
