"""What an operator does between a restore and the first outside write: reconcile, then release."""

from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import NamedTuple
from uuid import UUID

from sqlmodel import col

from activities.payments.orders import recover_orders
from activities.payments.payouts import recover_payout
from activities.payments.refunds import recover_refund
from activities.services import Activities, Services
from domain.core.actor import Actor, Origin
from domain.core.database import Database
from domain.core.errors import Conflict
from domain.core.money import grouped
from domain.core.records import Record
from domain.core.tables import Tenant
from domain.core.transaction import Tx
from domain.core.workflows import Ref
from domain.notifications.tables import Delivery
from domain.operations import restores
from domain.payments import recovery as payments
from domain.payments.rules.charges import ChargeState
from domain.payments.rules.payouts import IN_FLIGHT, QUEUED
from domain.payments.rules.refunds import AT_WECHAT, RefundState
from domain.payments.tables.charges import Charge
from domain.payments.tables.payouts import Payout
from domain.payments.tables.refunds import Refund
from domain.people.tenants import all_tenants
from domain.procurement import recovery as procurement
from domain.procurement.tables import Job
from gateways.errors import GatewayError
from workers.resume import open_cases, resume


class Fate(StrEnum):
    # WeChat Pay had it, and now the database has too.
    RECOVERED = auto()
    # WeChat Pay could not be asked.
    UNCHECKED = auto()
    # The rest say what the release does.
    WILL_BE_SENT = auto()
    WILL_BE_FOLLOWED = auto()
    WILL_BE_SEARCHED_FOR = auto()
    WILL_BE_WITHHELD = auto()
    WITH_A_PERSON = auto()


@dataclass(frozen=True)
class Item:
    """One line of what the operator reads."""

    tenant: str
    kind: str
    id: UUID
    fate: Fate
    state: str
    what: str


class _Inquiry(NamedTuple):
    table: type[Charge | Refund | Payout]
    recover: Callable[[Activities, Ref], Awaitable[bool]]


# Money that came in is first, since refunds and payouts follow from it.
_INQUIRIES = (_Inquiry(Charge, recover_orders), _Inquiry(Refund, recover_refund), _Inquiry(Payout, recover_payout))
_WITHHOLDERS: dict[str, Callable[[Tx, UUID], Awaitable[None]]] = {
    Payout.lifecycle.subject: payments.withhold_payout,
    Refund.lifecycle.subject: payments.withhold_refund,
    Delivery.lifecycle.subject: restores.withhold,
}


async def held_tenants(database: Database) -> list[Tenant]:
    async with database.session() as session:
        return [tenant for tenant in await all_tenants(session) if tenant.restore and tenant.restore.holds]


async def begin(database: Database) -> Counter[str]:
    """Once a backup is loaded and migrated. Counts the workflows that the first worker will start."""
    for tenant in await held_tenants(database):
        async with _as_operator(database, tenant) as tx:
            await restores.note_restored(tx)
    return await resume(database)


async def reconcile(services: Services, tenant: Tenant) -> AsyncIterator[Item]:
    """Book what WeChat Pay did after the backup, then list what is held. Nothing is written outside."""
    doer, answered = Activities(services), True
    whole = Ref(tenant_id=tenant.id, record_id=tenant.id)
    for table, recover in _INQUIRIES:
        async with doer.begin(whole) as tx:
            found = await _open(tx, table)
        for record in found:
            try:
                if not await recover(doer, Ref(tenant_id=tenant.id, record_id=record.id)):
                    continue
            except (GatewayError, Conflict) as error:
                answered = False
                why = error.reason if isinstance(error, GatewayError) else error.message
                yield _item(tenant, record, Fate.UNCHECKED, f"：{why}")
            else:
                async with doer.begin(whole) as tx:
                    recovered = await tx.get(table, record.id)
                yield _item(tenant, recovered, Fate.RECOVERED)
    async with _as_operator(services.database, tenant) as tx:
        held = await _held_items(tx)
        if answered:
            await restores.note_reconciled(tx)
    for item in held:
        yield item


async def _held_items(tx: Tx) -> list[Item]:
    tenant = await tx.tenant()
    assert tenant.restore
    money = [record for table in (Refund, Payout) for record in await _open(tx, table)]
    items = [_item(tenant, record, _fate_of(record)) for record in money]
    items += [_item(tenant, job, Fate.WILL_BE_SEARCHED_FOR) for job in await _open(tx, Job)]
    for message in await tx.all(restores.held_messages(tx)):
        was_in_the_backup = message.created_at < tenant.restore.restored_at
        items.append(_item(tenant, message, Fate.WILL_BE_WITHHELD if was_in_the_backup else Fate.WILL_BE_SENT))
    return items


async def may_be_withheld(database: Database, tenant: Tenant) -> set[UUID]:
    async with _as_operator(database, tenant) as tx:
        return {item.id for item in await _held_items(tx) if item.fate in (Fate.WILL_BE_SENT, Fate.WILL_BE_WITHHELD)}


async def release(database: Database, tenant: Tenant, withheld: Collection[UUID], *, all_messages: bool) -> int:
    """In one commit, so that nothing goes unguarded. Counts what was withheld."""
    async with _as_operator(database, tenant) as tx:
        kept_back = [
            item
            for item in await _held_items(tx)
            if item.id in withheld
            or item.fate is Fate.WILL_BE_WITHHELD
            or (all_messages and item.kind == Delivery.lifecycle.subject)
        ]
        for item in kept_back:
            await _WITHHOLDERS[item.kind](tx, item.id)
        await procurement.recall_offers(tx, await restores.release(tx))
        await _wake_all(tx)
    # Staff work on meanwhile. A case made just before that commit was not seen by it, and has found the hold.
    async with _as_operator(database, tenant) as tx:
        await _wake_all(tx)
    return len(kept_back)


def _as_operator(database: Database, tenant: Tenant) -> AbstractAsyncContextManager[Tx]:
    return database.begin(Actor.system(tenant.id), Origin(device="liuzhuan command"))


async def _wake_all(tx: Tx) -> None:
    for owner in await open_cases(tx):
        tx.wake(owner, "released")


async def _open(tx: Tx, table: type[Charge | Refund | Payout | Job]) -> list[Record]:
    is_open = Charge.in_state(ChargeState.OPEN) if issubclass(table, Charge) else table.owes_work()
    return list(await tx.all(tx.select(table).where(is_open).order_by(col(table.created_at))))


def _fate_of(record: Record) -> Fate:
    if isinstance(record, Payout):
        if payments.may_withhold_payout(record):
            return Fate.WILL_BE_SENT
        return Fate.WILL_BE_FOLLOWED if record.state in (*QUEUED, *IN_FLIGHT) else Fate.WITH_A_PERSON
    if record.state is RefundState.APPROVED:
        return Fate.WILL_BE_SENT
    return Fate.WILL_BE_FOLLOWED if record.state in AT_WECHAT else Fate.WITH_A_PERSON


def _item(tenant: Tenant, record: Record, fate: Fate, more: str = "") -> Item:
    return Item(tenant.code, record.lifecycle.subject, record.id, fate, record.state, _in_words(record) + more)


def _in_words(record: Record) -> str:
    """What a person compares with the merchant's site, the bank's statement or the other system."""
    parts: tuple[str | None, ...] = ()
    match record:
        case Charge():
            parts = record.line_number, record.payer_name, f"{grouped(record.parts.total)} 元"
        case Refund():
            parts = record.number, record.payer_name, f"{grouped(record.amount)} 元", record.out_refund_no
        case Payout():
            parts = record.line_number, record.kind.label, record.payee_name, f"{grouped(record.due)} 元", record.out_no
        case Job():
            parts = record.number, record.contract_no, record.node.label, record.reference_stem
        case Delivery():
            parts = record.channel.label, record.recipient, record.title
    return " ".join(filter(None, parts))
