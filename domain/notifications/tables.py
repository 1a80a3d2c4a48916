from datetime import datetime
from uuid import UUID

from sqlalchemy import ColumnElement, Index, Uuid
from sqlmodel import Field, col

from domain.core.actor import Actor, Role
from domain.core.columns import array, code, json, unique
from domain.core.masking import mask_phone
from domain.core.records import Case, Record
from domain.core.workflows import Owner
from domain.notifications.rules import (
    CARD,
    DELIVERY,
    IN_PARTS,
    NOTIFICATION,
    CardState,
    Channel,
    DeliveryState,
    Face,
    Reading,
    ResponseCode,
)
from domain.notifications.sms_purposes import SmsPurpose


class Notification(Record, table=True):
    """A message in one person's in-app list."""

    __tablename__ = "notifications"
    __table_args__ = (Index(None, "user_id", "created_at"),)
    lifecycle = NOTIFICATION
    readers = frozenset()
    unaudited = frozenset({"body"})

    state: Reading = Field(default=None, sa_type=code(Reading))
    user_id: UUID = Field(foreign_key="users.id")
    title: str
    body: str
    path: str | None
    about_id: UUID = Field(index=True)

    @classmethod
    def concerns(cls, actor: Actor) -> ColumnElement[bool]:
        return col(cls.user_id) == actor.id


class Delivery(Case, table=True):
    """One message owed to one recipient over one outside channel."""

    __tablename__ = "deliveries"
    __table_args__ = (
        unique("uq_deliveries_reference", "tenant_id", "reference", message="这条消息已经在发送了"),
        Index(None, "tenant_id", "state", "created_at"),
        Index(None, "user_id", "created_at"),
    )
    lifecycle = DELIVERY
    readers = frozenset({Role.ADMIN, Role.OPS})
    unaudited = frozenset({"address", "body", "facts", "variables", "sealed_key"})

    state: DeliveryState = Field(default=None, sa_type=code(DeliveryState))
    reference: str
    channel: Channel = Field(sa_type=code(Channel))
    # As `addresses.address_on` spells it.
    address: str
    # A robot's key, sealed by the `Signer`.
    sealed_key: str | None = None
    # The WeCom member who must confirm a mass-send.
    sender: str | None = None
    recipient: str
    # None for a recipient with no account, such as a statement's.
    user_id: UUID | None = Field(default=None, foreign_key="users.id")
    title: str
    body: str
    # A short link is stored without its signature, which is added as it is sent.
    path: str | None = None
    # An SMS or a WeChat message is its purpose's template, filled with these. The body is only for our own pages.
    purpose: SmsPurpose | None = Field(default=None, sa_type=code(SmsPurpose))
    variables: dict[str, str] = Field(default_factory=dict, sa_type=json(dict[str, str]))
    facts: list[tuple[str, str]] = Field(default_factory=list, sa_type=json(list[tuple[str, str]]))
    picture_id: UUID | None = None
    file_ids: list[UUID] = Field(default_factory=list, sa_type=array(Uuid))

    # The record that this is about, and the workflow, if any, that waits for the outcome.
    about_id: UUID | None = Field(default=None, index=True)
    waiter: Owner | None = Field(default=None, sa_type=json(Owner))
    # False for the alert about a failed delivery, which would otherwise breed more alerts.
    alerts_ops: bool = True
    resent_id: UUID | None = None

    # Of the calls that may have taken effect.
    first_call_at: datetime | None = None
    last_call_at: datetime | None = None
    # The vendor's ids for the uploaded files. A repeat must name the same ones to be seen as a repeat.
    media_ids: list[str] = Field(default_factory=list, sa_type=json(list[str]))
    # Where the words and each file are separate messages: how many of them have gone.
    parts_sent: int = 0
    failure: str | None = None

    # Once the vendor has the message: its id there, when we next ask about it, and when we stop waiting.
    vendor_id: str | None = None
    look_at: datetime | None = None
    chase_at: datetime | None = None
    waits_until: datetime | None = None

    @property
    def owner(self) -> Owner:
        return Owner(f"delivery/{self.id}", self.id)

    @property
    def shown_address(self) -> str | None:
        """Ops need not know a guest's whole number."""
        if self.channel is Channel.SMS and self.user_id:
            return mask_phone(self.address)
        return None if self.channel is Channel.ROBOT else self.address

    @property
    def may_be_resent(self) -> bool:
        """A statement is sent again from its own page, and a failed WeChat message is made up for by an SMS."""
        is_loose = self.waiter is None and self.channel is not Channel.WECHAT
        return is_loose or (self.channel is Channel.SMS and self.user_id is not None)

    @classmethod
    def resendable(cls) -> ColumnElement[bool]:
        """`may_be_resent`, for a query."""
        is_loose = col(cls.waiter).is_(None) & (col(cls.channel) != Channel.WECHAT)
        return is_loose | ((col(cls.channel) == Channel.SMS) & col(cls.user_id).is_not(None))

    @property
    def parts(self) -> int:
        return 1 + len(self.file_ids) if self.channel in IN_PARTS else 1


class TaskCard(Case, table=True):
    """A task's message in one member's WeCom. Its id is the card's id there too."""

    __tablename__ = "task_cards"
    lifecycle = CARD
    unaudited = frozenset({"face", "codes"})

    state: CardState = Field(default=None, sa_type=code(CardState))
    task_id: UUID = Field(index=True)
    user_id: UUID = Field(foreign_key="users.id")
    delivery_id: UUID = Field(foreign_key="deliveries.id", index=True)
    # What it shows. Fixed before the first call, since a repeated send must be identical.
    face: Face | None = Field(default=None, sa_type=json(Face))
    # Oldest first.
    codes: list[ResponseCode] = Field(default_factory=list, sa_type=json(list[ResponseCode]))
    # Why the member's last tap did nothing.
    refusal: str | None = None

    @property
    def owner(self) -> Owner:
        return Owner(f"card/{self.id}", self.id)

    @classmethod
    def owes_work(cls) -> ColumnElement[bool]:
        return cls.in_state(CardState.STALE)
