"""What Yingdao and its scripts call. Each address holds a secret of its own."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, UploadFile

from activities import files
from activities.procurement.platforms import EVIDENCE_LINK
from api.dependencies import Calling
from api.envelope import Envelope, Receipt, ok
from api.procurement.bots import PURPOSES, EvidenceKind
from domain.core.actor import Actor
from domain.core.values import Name, Shape
from domain.core.workflows import Ref
from domain.procurement.artifacts import Kind
from domain.procurement.platforms import runs

router = APIRouter(tags=["platforms"])

# The purpose for which a platform's callback address is signed.
CALLBACK = "yingdao callback"


class Callback(Shape):
    job_uuid: Name | None = None


def _platform(token: str, call: Calling) -> Ref:
    return Ref.model_validate(call.services.signer.read(CALLBACK, token))


async def _open_run(token: str, call: Calling) -> Ref:
    """Checked before anything is stored."""
    run = Ref.model_validate(call.services.signer.read(EVIDENCE_LINK, token))
    async with call.services.database.begin(Actor.system(run.tenant_id), call.origin) as tx:
        await runs.hold(tx, run.record_id)
    return run


@router.post("/api/callbacks/yingdao/{token}")
async def yingdao_callback(
    platform: Annotated[Ref, Depends(_platform)], body: Callback, call: Calling
) -> Envelope[None]:
    """Only prompts a query: what the body says of the job is not believed."""
    if body.job_uuid:
        async with call.services.database.begin(Actor.system(platform.tenant_id), call.origin) as tx:
            await runs.prompt(tx, platform.record_id, body.job_uuid)
    return ok(None)


@router.post("/links/runs/{token}")
async def upload_run_evidence(
    run: Annotated[Ref, Depends(_open_run)], kind: Annotated[EvidenceKind, Form()], file: UploadFile, call: Calling
) -> Envelope[Receipt]:
    """The `evidenceUrl` that a script is given. It works until the run ends, and keeps a repeated file once."""
    stored = await files.put(call.services.store, run.tenant_id, PURPOSES[kind], file.filename or "", await file.read())
    call.request.state.actor = Actor.system(run.tenant_id)
    write = call.keyed(f"run/{run.record_id}/{kind}/{stored.sha256}/{stored.name}")
    return await write(Receipt, runs.keep_evidence, run.record_id, Kind(kind), stored)
