"""The picture on a card. WeCom fetches it with no session, so it is small, and its link expires."""

from io import BytesIO
from uuid import UUID

from anyio import to_thread
from fastapi import Response
from PIL import Image

from activities import files
from api.dependencies import Calling
from api.pages import page_router
from domain.core.errors import Unauthenticated
from domain.files.actions import record_access
from domain.notifications.tables import Delivery
from domain.people.identity import actor_for
from domain.people.rules import UserState
from domain.people.tables import User

LONGEST_SIDE = 480

router = page_router()


@router.get("/links/thumbnails/{token}")
async def thumbnail(token: str, call: Calling) -> Response:
    """Each fetch is logged as a view by the message's recipient."""
    services = call.services
    async with services.database.session() as session:
        delivery = await session.get_one(Delivery, UUID(services.signer.read("thumbnail", token)["delivery"]))
        recipient = await session.get_one(User, delivery.user_id)
        if recipient.state is not UserState.ACTIVE or delivery.picture_id is None:
            raise Unauthenticated("链接已失效")
        actor = await actor_for(session, recipient)
    async with services.database.begin(actor, call.origin) as tx:
        file = await record_access(tx, delivery.picture_id, 1)
    small = await to_thread.run_sync(_shrunk, await files.picture(services.store, file, 1))
    return Response(small, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=3600"})


def _shrunk(jpeg: bytes) -> bytes:
    with Image.open(BytesIO(jpeg)) as image:
        image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        image.save(small := BytesIO(), "JPEG")
    return small.getvalue()
