"""The duty page, and one alert with its evidence."""

from functools import partial
from uuid import UUID

from anyio import to_thread
from fastapi import Response

from api.dependencies import Calling, Paged
from api.files.routes import as_file
from api.maps import marker_url
from api.pages import Render, page_router
from domain.core.queries import page_of
from domain.repair.sos import evidence, queries
from domain.repair.sos.escalation import DUTY_PAGE
from domain.repair.sos.rules import DUTY, AlertState, Outcome, as_wav
from domain.repair.sos.tables import SosAlert

router = page_router(DUTY_PAGE)

_POSITIONS_SHOWN = 200
_SHARED = {
    "outcomes": {outcome: outcome.label for outcome in Outcome},
    "on_the_map": partial(marker_url, label="求助位置"),
}


@router.get("")
async def duty_page(render: Render, paging: Paged) -> Response:
    tx = render.tx
    return await render(
        "repair/sos/duty.html",
        scenes=[await queries.scene_of(tx, alert) for alert in await queries.open_alerts(tx)],
        page=await page_of(tx, queries.alerts(tx).where(SosAlert.in_state(AlertState.CLOSED)), paging),
        gaps=await queries.gaps(tx),
        **_SHARED,
    )


@router.get("/{alert_id}")
async def alert_page(alert_id: UUID, render: Render) -> Response:
    tx = render.tx
    tx.actor.require(*DUTY)
    alert = await tx.get(SosAlert, alert_id)
    return await render(
        "repair/sos/alert.html",
        scene=await queries.scene_of(tx, alert),
        takes=await evidence.takes(tx, alert),
        trail=await tx.all(evidence.trail(alert).limit(_POSITIONS_SHOWN)),
        messages=await queries.messages(tx, alert),
        history=await queries.history(tx, alert),
        evidence_days=(await tx.site()).sos.evidence_days,
        **_SHARED,
    )


@router.get("/{alert_id}/recording")
async def recording(alert_id: UUID, call: Calling) -> Response:
    async with call.services.database.begin(call.actor, call.origin) as tx:
        alert = await evidence.replay(tx, alert_id)
    async with call.services.database.begin(call.actor, call.origin) as tx:
        pieces = await evidence.sound_of(tx, alert)
    name = f"sos-{alert.order_number}-{alert.id.hex[:8]}.wav"
    return as_file(name, "audio/wav", await to_thread.run_sync(as_wav, pieces))
