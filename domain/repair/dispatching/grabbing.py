"""Orders that are open to whichever fit worker asks first."""

from dataclasses import replace
from datetime import datetime
from uuid import UUID

from sqlmodel import col

from domain.core.actor import SYSTEM, Role
from domain.core.errors import Conflict, NotFound
from domain.core.masking import mask_address, mask_numbers
from domain.core.transaction import Tx
from domain.core.values import Shape
from domain.dispatch.rules.fitness import Person, Rule
from domain.dispatch.rules.positions import metres_between
from domain.dispatch.rules.ranking import Candidate
from domain.notifications.actions import notify
from domain.notifications.rules import Message
from domain.people.routing import users_with
from domain.people.tables import User
from domain.repair.catalogue.rules import Pricing
from domain.repair.customers.telling import News, tell
from domain.repair.dispatching import choosing
from domain.repair.dispatching.assigning import fit_worker, seat
from domain.repair.orders.moves import caption, moving
from domain.repair.orders.rules.lifecycles import REPAIR_ORDER, RepairState
from domain.repair.orders.tables import RepairOrder

MOST_LISTED = 200
MOST_TOLD = 20
# Work that is not theirs at all. With any other obstacle the order is listed, so that they learn what is in the way.
_OUT_OF_THEIR_LINE = frozenset({Rule.ACCOUNT, Rule.REGION, Rule.SKILL})


class Grabbable(Shape):
    """Too little to find the customer by, or to deal with them off the platform."""

    id: UUID
    number: str
    service_name: str
    pricing: Pricing
    fixed_labour_fen: int
    fixed_material_fen: int
    rework: bool
    starts_at: datetime
    ends_at: datetime
    # Down to the district.
    address: str
    problem: str | None
    # From where their day starts, rounded.
    kilometres: int | None
    # Why they cannot grab it now.
    obstacles: list[str]


async def open_to_grabs(tx: Tx, order_id: UUID) -> RepairOrder:
    """The desk can still assign it, and is still alerted if it waits too long."""
    async with moving(tx, order_id, "open_to_grabs") as order:
        if order.open_to_grabs:
            raise Conflict("这张订单已经开放抢单了")
        order.open_to_grabs = True
        await _tell_the_best(tx, order, (await choosing.ranking_for(tx, order)).allowed[:MOST_TOLD])
    return order


async def grabbable(tx: Tx) -> list[Grabbable]:
    """For the calling worker, the soonest first."""
    tx.actor.require(Role.REPAIRER)
    query = tx.system.select(RepairOrder).filter_by(state=RepairState.CREATED, open_to_grabs=True)
    query = query.where(RepairOrder.in_scope(tx.actor)).order_by(col(RepairOrder.starts_at), col(RepairOrder.id))
    orders = await tx.all(query.limit(MOST_LISTED))
    if not orders:
        return []
    person, found = await choosing.obstacles_for(tx, await tx.system.get(User, tx.actor.id), orders)
    return [
        _masked(order, person, [each.reason for each in found[order.id]])
        for order in orders
        if _OUT_OF_THEIR_LINE.isdisjoint(each.rule for each in found[order.id])
    ]


async def grab(tx: Tx, order_id: UUID) -> RepairOrder:
    """The order's lock decides between workers who ask at once. Grabbing also takes the order."""
    REPAIR_ORDER.decide(RepairState.CREATED, "grab", tx.actor.roles)
    order = await tx.system.lock(RepairOrder, order_id)
    if not tx.actor.covers(order.org_id):
        raise NotFound("维修订单不存在，或不在您的数据范围内")
    if order.worker_id not in (None, tx.actor.id):
        raise Conflict("这张订单已经被别的师傅接走了")
    # A worker sees an order only once it is theirs, so the move borrows the platform's sight.
    seeing = replace(tx, actor=replace(tx.actor, roles=tx.actor.roles | SYSTEM))
    async with moving(seeing, order_id, "grab"):
        if not order.open_to_grabs:
            raise Conflict("这张订单没有开放抢单")
        seat(tx, order, await fit_worker(tx, order, tx.actor.id))
        order.taken_at = tx.now
        await tell(tx, order, News.ASSIGNED)
    return order


def _masked(order: RepairOrder, person: Person, obstacles: list[str]) -> Grabbable:
    base = person.terms.base if person.terms else None
    return Grabbable(
        id=order.id,
        number=order.number,
        service_name=order.service_name,
        pricing=order.pricing,
        fixed_labour_fen=order.fixed_labour_fen,
        fixed_material_fen=order.fixed_material_fen,
        rework=order.rework_of_id is not None,
        starts_at=order.starts_at,
        ends_at=order.ends_at,
        address=mask_address(order.address),
        problem=order.problem and mask_numbers(order.problem),
        kilometres=max(1, round(metres_between(base, order.position) / 1000)) if base else None,
        obstacles=obstacles,
    )


async def _tell_the_best(tx: Tx, order: RepairOrder, best: list[Candidate]) -> None:
    workers = await users_with(tx, [each.id for each in best])
    title, body = f"【可抢单】{await caption(tx, order)}", f"订单 {order.number} 已开放抢单，先到先得。"
    await notify(tx, workers, Message(f"{order.id}/open/{order.version}", title, body, "/h5/jobs"), order)
