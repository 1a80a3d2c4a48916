"""Expiring links to files, on the public address."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from uuid import UUID

from activities.services import Services
from domain.core.actor import Actor
from domain.core.errors import Unauthenticated
from domain.files.rules import LINK_LIFETIME
from domain.people.identity import actor_for
from domain.people.rules import UserState
from domain.people.tables import User


async def holder_of_link(services: Services, user_id: UUID) -> Actor:
    """A link ends with the account of the one who was given it."""
    async with services.database.session() as session:
        holder = await session.get_one(User, user_id)
        if holder.state is not UserState.ACTIVE:
            raise Unauthenticated("链接已失效")
        return await actor_for(session, holder)


@dataclass(frozen=True)
class Links:
    """Make a link only for a file that the actor may see: their own, or one of a case that they may read."""

    services: Services
    actor: Actor

    @property
    def expires_at(self) -> datetime:
        # Rounded, so that a page which refreshes itself keeps the same addresses for a while.
        now = datetime.now(UTC).replace(second=0, microsecond=0)
        return now - timedelta(minutes=now.minute % 5) + LINK_LIFETIME

    def original(self, file_id: UUID) -> str:
        return self.picture(file_id, page=0)

    def picture(self, file_id: UUID, page: int = 1) -> str:
        token = self.services.signer.sign("file", self.expires_at, sub=self.actor.id, file=file_id, page=page)
        return f"/links/files/{token}"
