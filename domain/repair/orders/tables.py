from datetime import datetime
from uuid import UUID

from sqlalchemy import ColumnElement, Index, Integer, Text, Uuid, and_, func, or_
from sqlmodel import Field, col, select

from domain.core.actor import Actor
from domain.core.columns import array, code, json, unique
from domain.core.records import Case
from domain.core.workflows import Owner
from domain.dispatch.rules.positions import Position
from domain.payments.rules.charges import ChargeState
from domain.payments.tables.charges import Charge
from domain.payments.tables.refunds import Refund
from domain.repair.catalogue.rules import Pricing
from domain.repair.orders.rules.lifecycles import OFFICE, REPAIR_ORDER, RepairState
from domain.repair.orders.rules.waits import Wait, wait_in
from domain.repair.pay.rules import OWING, Billing
from domain.tasks.rules import WAITING
from domain.tasks.tables import Task

ORDER_PAGE = "/console/repair/orders/{}"


def repair_workflow(order_id: UUID) -> Owner:
    return Owner(f"repair-order/{order_id}", order_id)


class RepairOrder(Case, table=True):
    __tablename__ = "repair_orders"
    __table_args__ = (
        unique("uq_repair_orders_number", "tenant_id", "number", message="这个订单号已被使用"),
        Index(None, "tenant_id", "starts_at"),
        Index(None, "worker_id", "starts_at"),
        Index(None, "customer_id", "created_at"),
    )
    lifecycle = REPAIR_ORDER
    readers = OFFICE
    unaudited = frozenset({"contact_name", "contact_phone", "address", "position", "problem"})

    state: RepairState = Field(default=None, sa_type=code(RepairState))
    # Given when the order is placed.
    number: str = Field(default=None)
    customer_id: UUID = Field(foreign_key="users.id")
    contact_name: str
    contact_phone: str
    address: str
    position: Position = Field(sa_type=json(Position))
    region_code: str | None = None
    problem: str | None = None
    problem_photo_ids: list[UUID] = Field(default_factory=list, sa_type=array(Uuid))
    agent_id: UUID | None = Field(default=None, foreign_key="repair_agents.id")
    # The order whose warranty this one honours.
    rework_of_id: UUID | None = Field(default=None, foreign_key="repair_orders.id")
    starts_at: datetime
    ends_at: datetime

    # The service as the customer saw it at booking.
    service_id: UUID = Field(foreign_key="repair_services.id")
    service_name: str
    pricing: Pricing = Field(sa_type=code(Pricing))
    fixed_labour_fen: int
    fixed_material_fen: int
    call_out_fen: int
    warranty_days: int
    required_skills: list[str] = Field(default_factory=list, sa_type=array(Text))

    open_to_grabs: bool = False
    worker_id: UUID | None = Field(default=None, foreign_key="users.id")
    worker_name: str | None = None
    assigned_at: datetime | None = None
    taken_at: datetime | None = None
    departed_at: datetime | None = None
    arrived_at: datetime | None = None
    arrival_metres: int | None = None
    # Why the worker signed in from outside the fence, or with no position.
    arrival_excuse: str | None = None

    signed_quote_id: UUID | None = None
    awaited_parts: str | None = None
    parts_expected_at: datetime | None = None
    handed_over_at: datetime | None = None
    hand_over_note: str | None = None
    # The signed quote's lines that were not billed, counted from 0.
    omitted_lines: list[int] = Field(default_factory=list, sa_type=array(Integer))
    # The customer's latest objection to the hand-over, and the answer once there is one.
    objection: str | None = None
    objection_ruling: str | None = None
    after_photo_ids: list[UUID] = Field(default_factory=list, sa_type=array(Uuid))

    # What the customer owes, and how much of the material the worker supplied.
    bill_labour_fen: int = 0
    bill_material_fen: int = 0
    bill_call_out_fen: int = 0
    supplied_fen: int = 0
    confirmed_at: datetime | None = None
    billing: Billing | None = Field(default=None, sa_type=code(Billing))
    charge_id: UUID | None = None
    # The refunds of which the customer has been told.
    refunded_fen: int = 0
    # The worker's subsidy, and while it stands, how much of the bill must stay paid.
    subsidy_id: UUID | None = None
    subsidy_needs_fen: int | None = None
    stars: int | None = None
    rating_comment: str | None = None
    ended_at: datetime | None = None

    # An open order has either this or a person's task.
    deadline: datetime | None = None

    @property
    def wait(self) -> Wait | None:
        objecting = bool(self.objection) and not self.objection_ruling
        return wait_in(self.state, taken=bool(self.taken_at), confirmed=bool(self.confirmed_at), objecting=objecting)

    @property
    def contactable(self) -> bool:
        """Whether its worker still needs the customer's phone and address."""
        return self.wait is not None

    @property
    def owner(self) -> Owner:
        return repair_workflow(self.id)

    @classmethod
    def concerns(cls, actor: Actor) -> ColumnElement[bool]:
        return or_(col(cls.customer_id) == actor.id, col(cls.worker_id) == actor.id)

    @classmethod
    def owes_work(cls) -> ColumnElement[bool]:
        """An order that has ended may still have money to follow, or a task."""
        refunded = select(func.sum(col(Refund.amount) - col(Refund.excess))).where(
            col(Refund.charge_id) == cls.charge_id, col(Refund.refunded_at).is_not(None)
        )
        may_owe = or_(cls.in_state(RepairState.ABORTED), col(cls.bill_call_out_fen) > 0)
        return or_(
            super().owes_work(),
            and_(col(cls.billing).is_(None), may_owe),
            col(cls.billing).in_(OWING),
            col(cls.charge_id).in_(select(Charge.id).where(Charge.in_state(ChargeState.OPEN))),
            refunded.scalar_subquery() > cls.refunded_fen,
            col(cls.id).in_(select(Task.case_id).where(col(Task.state).in_(WAITING))),
        )
