import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import ClassVar

from activities import files
from activities.services import Services
from domain.core.tables import Tenant
from domain.files.tables import StoredFile
from domain.notifications.accounts import lacking
from domain.notifications.rules import Verdict
from domain.notifications.tables import Delivery, TaskCard
from gateways.errors import Rejected

# How far the vendor's clock may be from ours.
_SKEW = timedelta(minutes=5)


class Sender(ABC):
    """Made for one attempt at one delivery."""

    call_timeout: ClassVar[timedelta]
    # The far side drops a repeat for this long. Zero makes a channel at most once, unless it can be looked up.
    duplicates_dropped_for: ClassVar[timedelta]

    def __init__(
        self, services: Services, tenant: Tenant, delivery: Delivery, attachments: Sequence[StoredFile] = ()
    ) -> None:
        if reason := lacking(tenant, delivery.channel):
            raise Rejected(f"{delivery.channel}_NOT_CONFIGURED", reason)
        self.services = services
        self.tenant = tenant
        self.delivery = delivery
        self.attachments = attachments

    async def prepare(self) -> list[str]:
        """All that is harmless to repeat, such as keeping to a quota. Return the vendor's ids for the files."""
        return []

    @abstractmethod
    async def send(self, part: int, media_ids: Sequence[str], card: TaskCard | None) -> str | None:
        """One call. Return the vendor's id for the message, or the code with which a card can be updated."""

    async def content_of(self, file: StoredFile) -> bytes:
        return await files.original(self.services.store, file)

    @property
    def url(self) -> str | None:
        path = self.delivery.path
        return path and f"{self.services.settings.base_url}{self.services.signer.complete(path)}"

    @property
    def serial(self) -> str:
        return hashlib.sha256(self.delivery.reference.encode()).hexdigest()[:12]

    def words(self, last_line: str | None) -> str:
        delivery = self.delivery
        return "\n".join(filter(None, (delivery.title, delivery.body, *map("：".join, delivery.facts), last_line)))

    @property
    def numbered_words(self) -> str:
        """Two messages with the same words are then still told apart."""
        return self.words(f"{self.url or ''} （编号 {self.serial}）".strip())


class FollowingSender(Sender):
    """The vendor drops no repeat, but keeps a record: of whether it has a message, and of what became of it."""

    duplicates_dropped_for = timedelta()

    @abstractmethod
    async def find(self) -> str | None:
        """After a call with no answer. The vendor's id, which may be empty, or None if it has no such message."""

    @abstractmethod
    async def verdict(self) -> Verdict | None:
        """None while it is still open."""

    async def remind(self) -> None:
        """Whoever must act for the message to go."""

    async def withdraw(self) -> Verdict | None:
        """The wait is over. None if the message may still arrive."""
        return None

    @property
    def time_of_calls(self) -> tuple[datetime, datetime]:
        assert self.delivery.first_call_at
        assert self.delivery.last_call_at
        return self.delivery.first_call_at - _SKEW, min(self.delivery.last_call_at + _SKEW, datetime.now(UTC))
