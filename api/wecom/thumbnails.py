"""The picture on a card. WeCom fetches it with no session, so it is small, and its link expires."""

from uuid import UUID

from anyio import to_thread
from fastapi import Response

from activities import files
from api.dependencies import Calling
from api.files.links import holder_of_link
from api.pages import page_router
from domain.core.errors import Unauthenticated
from domain.files.actions import record_access
from domain.files.pictures import shrunk
from domain.notifications.tables import Delivery

LONGEST_SIDE = 480

router = page_router()


@router.get("/links/thumbnails/{token}")
async def thumbnail(token: str, call: Calling) -> Response:
    """Each fetch is logged as a view by the message's recipient."""
    services = call.services
    async with services.database.session() as session:
        delivery = await session.get_one(Delivery, UUID(services.signer.read("thumbnail", token)["delivery"]))
    if delivery.user_id is None or delivery.picture_id is None:
        raise Unauthenticated("链接已失效")
    async with services.database.begin(await holder_of_link(services, delivery.user_id), call.origin) as tx:
        file = await record_access(tx, delivery.picture_id, 1)
    small = await to_thread.run_sync(shrunk, await files.picture(services.store, file, 1), LONGEST_SIDE)
    return Response(small, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=3600"})
