"""The locks of billing, in the order in which they are taken."""

from collections.abc import Collection, Iterable, Sequence
from uuid import UUID

from sqlmodel import col
from sqlmodel.sql.expression import SelectOfScalar

from domain.care.patients.tables import Patient
from domain.care.settlements.tables import Settlement, SettlementItem
from domain.care.visits.tables import WorkOrder
from domain.core.queries import among
from domain.core.transaction import Tx


async def lock_patients(tx: Tx, patient_ids: Collection[UUID]) -> Sequence[Patient]:
    """A client's lock guards their cap, and all of their settlements that await approval."""
    query = tx.system.select(Patient).where(among(Patient.id, patient_ids)).order_by(col(Patient.id))
    return await tx.all(query.with_for_update(of=Patient, key_share=True))


async def lock_orders(tx: Tx, orders: SelectOfScalar[WorkOrder]) -> Sequence[WorkOrder]:
    query = orders.order_by(col(WorkOrder.id)).with_for_update(of=WorkOrder, key_share=True)
    return await tx.all(query.execution_options(populate_existing=True))


async def lock_settlements(tx: Tx, items: Iterable[SettlementItem]) -> dict[UUID, Settlement]:
    query = tx.system.select(Settlement).where(among(Settlement.id, {item.settlement_id for item in items}))
    locked = await tx.all(query.order_by(col(Settlement.id)).with_for_update(key_share=True))
    return {settlement.id: settlement for settlement in locked}
