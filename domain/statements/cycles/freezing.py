"""Freezing statements, in period order."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any
from uuid import UUID

from sqlalchemy import insert
from sqlalchemy.dialects.postgresql import distinct_on
from sqlmodel import col
from sqlmodel.sql.expression import SelectOfScalar

from domain.core.errors import Conflict, RuleBroken
from domain.core.transaction import Tx
from domain.people.tables import Organisation
from domain.statements.cycles.batches import BATCH, fail, generations, lock_in, tally
from domain.statements.ledger import Account, accounts, latest_edition
from domain.statements.rules.documents import Key
from domain.statements.rules.faults import BadLedger
from domain.statements.rules.figures import Drawn, counted_by, draw_up
from domain.statements.rules.periods import Window
from domain.statements.rules.states import CycleState, FileFormat, GenerationState
from domain.statements.tables import Customer, Cycle, Generation, Statement, StatementEntry, Strategy


async def is_behind_another(tx: Tx, cycle: Cycle) -> bool:
    return bool(await tx.first(_still_freezing(tx, cycle).where(col(Cycle.first_day) < cycle.first_day)))


async def freeze_batch(tx: Tx, cycle_id: UUID) -> None:
    # The strategy's lock keeps a series in order, and keeps a cycle that is just being opened from missing its turn.
    strategy = await tx.lock(Strategy, (await tx.get(Cycle, cycle_id)).strategy_id)
    cycle = await lock_in(tx, cycle_id, CycleState.FREEZING)
    if await is_behind_another(tx, cycle):
        raise Conflict("上一期还没有结算完")
    batch = await generations(tx, cycle.id, GenerationState.WAITING)
    await _freeze(tx, strategy, cycle, batch)
    if len(batch) < BATCH:
        async with tx.act(Cycle, cycle.id, "finish_freezing", await tally(tx, cycle.id)):
            if following := await tx.first(_still_freezing(tx, cycle).where(col(Cycle.first_day) > cycle.first_day)):
                tx.wake(following.owner, "earlier_period_frozen")


def _still_freezing(tx: Tx, cycle: Cycle) -> SelectOfScalar[Cycle]:
    query = tx.select(Cycle).where(col(Cycle.strategy_id) == cycle.strategy_id, Cycle.in_state(CycleState.FREEZING))
    return query.order_by(col(Cycle.first_day))


async def _freeze(tx: Tx, strategy: Strategy, cycle: Cycle, batch: Sequence[Generation]) -> None:
    ids = [generation.customer_id for generation in batch]
    # Read first: every document of this edition is then committed, whatever is being imported meanwhile.
    edition = await latest_edition(tx, cycle.org_id)
    ledgers, previous = await accounts(tx, ids), await _last_statements(tx, strategy, ids)
    customers = {each.id: each for each in await tx.all(tx.select(Customer).where(col(Customer.id).in_(ids)))}
    issuer = (await tx.get(Organisation, cycle.org_id)).name

    frozen: list[tuple[Generation, Statement]] = []
    entries: list[dict[str, Any]] = []
    for generation in batch:
        customer, account = customers[generation.customer_id], ledgers[generation.customer_id]
        try:
            window, drawn = _draw(cycle, account, edition, previous.get(customer.id))
        except BadLedger as bad:
            fail(generation, bad.faults[0].chinese)
            continue
        except RuleBroken as broken:
            fail(generation, broken.message)
            continue
        statement = Statement(
            org_id=cycle.org_id,
            strategy_id=strategy.id,
            cycle_id=cycle.id,
            checked_at=tx.now,
            customer_id=customer.id,
            customer_code=customer.code,
            customer_name=customer.name,
            issuer=issuer,
            starts_at=window.start,
            ends_at=window.end,
            edition=edition,
            closing=drawn.figures.closing,
            **asdict(drawn.figures),
        )
        frozen.append((generation, statement))
        entries += _entry_rows(statement, drawn, account.row_ids(edition))

    for (_, statement), number in zip(frozen, await tx.numbers("DZ", len(frozen)), strict=True):
        statement.number = number
    await tx.create_all([statement for _, statement in frozen])
    if entries:
        await tx.session.exec(insert(StatementEntry), params=entries)
    for generation, statement in frozen:
        generation.statement_id = statement.id
        wants_file = strategy.file_format is not FileFormat.NONE
        generation.state = GenerationState.RUNNING if wants_file else GenerationState.SUCCEEDED


def _draw(cycle: Cycle, account: Account, edition: int, previous: Statement | None) -> tuple[Window, Drawn]:
    """A statement starts where the customer's last one ended, so it also covers any period that they missed."""
    if previous is None:
        return cycle.window, draw_up(cycle.window, account.postings(edition))
    if previous.ends_at >= cycle.ends_at:
        raise RuleBroken(f"之后的对账单 {previous.number} 已包含本期的往来，不再单独生成")
    window = Window(previous.ends_at, cycle.ends_at)
    drawn = draw_up(window, account.postings(edition), counted_by(previous.ends_at, account.postings(previous.edition)))
    if drawn.figures.opening != previous.closing:
        raise RuleBroken(f"往来账与上期对账单 {previous.number} 的期末不符，请联系运维")
    return window, drawn


async def _last_statements(tx: Tx, strategy: Strategy, customer_ids: Iterable[UUID]) -> dict[UUID, Statement]:
    query = (
        tx.select(Statement)
        .where(col(Statement.strategy_id) == strategy.id, col(Statement.customer_id).in_(customer_ids))
        .ext(distinct_on(col(Statement.customer_id)))
        .order_by(col(Statement.customer_id), col(Statement.starts_at).desc())
    )
    return {statement.customer_id: statement for statement in await tx.all(query)}


def _entry_rows(statement: Statement, drawn: Drawn, row_ids: dict[Key, int]) -> list[dict[str, Any]]:
    return [
        {
            "statement_id": statement.id,
            "position": position,
            "document_id": row_ids[Key(entry.type, entry.number)],
            "change": entry.change,
            "waived": entry.waived,
            "late": entry.late,
            "corrected": entry.corrected,
        }
        for position, entry in enumerate(drawn.entries, 1)
    ]
