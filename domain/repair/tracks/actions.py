"""Consent, taking positions, and forgetting them."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import delete, tuple_
from sqlalchemy.dialects.postgresql import insert
from sqlmodel import col

from domain.core.errors import Conflict, Forbidden
from domain.core.transaction import Tx
from domain.dispatch.rules.fitness import Span
from domain.dispatch.rules.positions import CoordinateSystem
from domain.people.tables import User
from domain.repair.orders.tables import RepairOrder
from domain.repair.tracks.queries import consent_of, expired
from domain.repair.tracks.rules import Course, Fix, customer_spans, within, worker_spans
from domain.repair.tracks.tables import LocationConsent, TrackPoint

_PURGE_BATCH = 20_000


async def consent(tx: Tx) -> LocationConsent:
    """Giving it twice keeps the first."""
    await tx.system.lock(User, tx.actor.id)
    return await tx.first(consent_of(tx, tx.actor.id)) or await tx.create(LocationConsent(person_id=tx.actor.id))


async def withdraw(tx: Tx) -> LocationConsent:
    """The person's tracks go with it. A finding keeps its own evidence."""
    given = await tx.first(consent_of(tx, tx.actor.id))
    if given is None:
        raise Conflict("您没有同意过提供位置，或已经撤回")
    async with tx.act(LocationConsent, given.id, "withdraw") as withdrawn:
        await tx.session.exec(delete(TrackPoint).where(col(TrackPoint.person_id) == tx.actor.id))
    return withdrawn


async def record(tx: Tx, order: RepairOrder, fixes: Sequence[Fix]) -> list[TrackPoint]:
    """Keeps the actor's fixes that fall within the order, if they have consented. Gives the new ones, oldest first."""
    fixes = within(fixes, await _spans(tx, order))
    # Held, so that a withdrawal at this moment waits, and then deletes these too.
    if not fixes or not await tx.first(consent_of(tx, tx.actor.id).with_for_update(read=True)):
        return []
    rows = [
        {
            "order_id": order.id,
            "person_id": tx.actor.id,
            "at": fix.captured_at,
            "tenant_id": order.tenant_id,
            "received_at": tx.now,
            "position": fix.position.converted_to(CoordinateSystem.WGS84),
            "cell": fix.cell and fix.cell.converted_to(CoordinateSystem.WGS84),
            "accuracy": fix.accuracy,
        }
        for fix in fixes
    ]
    inserted = await tx.session.exec(insert(TrackPoint).on_conflict_do_nothing().returning(TrackPoint), params=rows)
    return sorted(inserted.scalars(), key=lambda point: point.at)


async def purge(tx: Tx) -> int:
    """One batch of the points that are past their time."""
    key = (col(TrackPoint.order_id), col(TrackPoint.person_id), col(TrackPoint.at))
    batch = (await expired(tx)).with_only_columns(*key).limit(_PURGE_BATCH)
    return (await tx.session.exec(delete(TrackPoint).where(tuple_(*key).in_(batch)))).rowcount


async def _spans(tx: Tx, order: RepairOrder) -> list[Span]:
    course = Course(order.state, order.created_at, order.assigned_at, order.departed_at, order.handed_over_at)
    lead = timedelta(minutes=(await tx.site()).fraud.together_minutes)
    if tx.actor.id == order.worker_id:
        return worker_spans(course, tx.now, lead)
    if tx.actor.id == order.customer_id:
        return customer_spans(course, tx.now, lead)
    raise Forbidden("只有这张订单的师傅和客户可以上报位置")
