"""Strategies: when statements are made, for whom, and what is done with them."""

from collections.abc import Sequence
from datetime import date, time
from itertools import islice
from typing import Annotated
from uuid import UUID

from pydantic import AfterValidator, Field
from sqlalchemy import literal
from sqlalchemy.dialects.postgresql import insert
from sqlmodel import col, delete, select
from sqlmodel.sql.expression import SelectOfScalar

from domain.core.errors import Invalid
from domain.core.queries import count
from domain.core.transaction import Tx
from domain.core.values import Input, Name
from domain.people.tables import Organisation
from domain.statements.rules.periods import Frequency, Period, due_periods
from domain.statements.rules.states import FileFormat
from domain.statements.tables import Binding, Customer, Cycle, Strategy

# A mistyped year must not send customers hundreds of statements.
MOST_PAST_PERIODS = 62


def _local_minute(given: time) -> time:
    if given.tzinfo or given.second or given.microsecond:
        raise ValueError("请填写当地时间，精确到分钟，例如 09:30")
    return given


class Terms(Input):
    name: Name
    starts_on: date = Field(ge=date(2000, 1, 1), lt=date(2200, 1, 1), description="A day in the first period.")
    run_day: int = Field(default=1, ge=1, le=31, description="For a monthly strategy: the day of the next month.")
    run_at: Annotated[time, AfterValidator(_local_minute)] = time(9)
    file_format: FileFormat = FileFormat.PDF
    auto_send: bool = True
    send_without_debt: bool = False


class NewStrategy(Terms):
    frequency: Frequency
    org_id: UUID | None = None


class Selection(Input):
    customer_ids: list[UUID] = Field(default=[], max_length=5000)
    everyone: bool = Field(default=False, description="All the customers that the organisation has now.")


async def create(tx: Tx, new: NewStrategy) -> Strategy:
    organisation = await tx.get(Organisation, new.org_id or tx.actor.org_id)
    strategy = Strategy(**new.model_dump(exclude={"org_id"}), org_id=organisation.id)
    strategy.starts_on = Period.containing(new.frequency, new.starts_on).first_day
    await _ensure_recent(tx, strategy)
    return await tx.create(strategy)


async def edit(tx: Tx, strategy_id: UUID, terms: Terms) -> Strategy:
    """Periods that have a cycle are left as they are, so an edit never resends."""
    async with tx.act(Strategy, strategy_id, "edit") as strategy:
        starts_on = Period.containing(strategy.frequency, terms.starts_on).first_day
        moved = starts_on != strategy.starts_on
        strategy.sqlmodel_update(terms.model_dump() | {"starts_on": starts_on})
        if moved:
            if await last_cycle(tx, strategy):
                raise Invalid.field("startsOn", "已经出过账，不能再改起始账期")
            await _ensure_recent(tx, strategy)
    return strategy


async def switch(tx: Tx, strategy_id: UUID, action: str) -> Strategy:
    async with tx.act(Strategy, strategy_id, action) as strategy:
        return strategy


async def bind(tx: Tx, strategy_id: UUID, selection: Selection) -> Strategy:
    chosen, note = await _chosen(tx, strategy_id, selection)
    async with tx.act(Strategy, strategy_id, "bind", note) as strategy:
        rows = chosen.with_only_columns(literal(strategy.id), col(Customer.id))
        await tx.session.exec(
            insert(Binding).from_select(["strategy_id", "customer_id"], rows).on_conflict_do_nothing()
        )
    return strategy


async def unbind(tx: Tx, strategy_id: UUID, selection: Selection) -> Strategy:
    chosen, note = await _chosen(tx, strategy_id, selection)
    async with tx.act(Strategy, strategy_id, "unbind", note) as strategy:
        theirs = col(Binding.customer_id).in_(chosen.with_only_columns(col(Customer.id)))
        await tx.session.exec(delete(Binding).where(col(Binding.strategy_id) == strategy.id, theirs))
    return strategy


def bound_to(strategy_id: UUID) -> SelectOfScalar[UUID]:
    return select(Binding.customer_id).where(col(Binding.strategy_id) == strategy_id)


async def last_cycle(tx: Tx, strategy: Strategy) -> Cycle | None:
    query = tx.system.select(Cycle).where(col(Cycle.strategy_id) == strategy.id)
    return await tx.first(query.order_by(col(Cycle.first_day).desc()))


def next_period(strategy: Strategy, last: Cycle | None) -> Period:
    return last.period.next if last else Period(strategy.frequency, strategy.starts_on)


async def _chosen(tx: Tx, strategy_id: UUID, selection: Selection) -> tuple[SelectOfScalar[Customer], str]:
    """The customers, and their codes for the audit trail."""
    strategy = await tx.get(Strategy, strategy_id)
    query = tx.select(Customer).where(col(Customer.org_id) == strategy.org_id)
    if selection.everyone:
        return query, f"全部 {await count(tx, query)} 位客户"
    query = query.where(col(Customer.id).in_(selection.customer_ids))
    found: Sequence[Customer] = await tx.all(query)
    if not found or len(found) != len(set(selection.customer_ids)):
        raise Invalid.field("customerIds", "请选择这个机构的客户")
    return query, "、".join(customer.code for customer in found)


async def _ensure_recent(tx: Tx, strategy: Strategy) -> None:
    zone = (await tx.site()).calendar.zone
    due = due_periods(next_period(strategy, None), strategy.run_day, strategy.run_at, zone, tx.now)
    if any(islice(due, MOST_PAST_PERIODS, None)):
        raise Invalid.field("startsOn", f"最多补出 {MOST_PAST_PERIODS} 期。更早的单据会计入第一期的期初")
