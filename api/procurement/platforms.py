"""RPA platforms and their bots."""

from datetime import datetime
from uuid import UUID

from fastapi import APIRouter, Response
from sqlmodel import col

from activities.procurement.platforms import key_of
from api.dependencies import Call, Calling, Paged, Read, Write
from api.envelope import Envelope, Receipt, ok
from api.pages import Render, page_router
from api.procurement import yingdao
from api.tasks.kind import Kind
from domain.core.errors import Conflict, RuleBroken
from domain.core.queries import Paging, page_of
from domain.core.values import Shape
from domain.procurement.platforms import keeping, queries, routing
from domain.procurement.platforms.rules import (
    KEEPERS,
    NEEDS,
    PAUSED_ACCOUNT,
    Capability,
    YingdaoLink,
    in_words,
    lacking,
)
from domain.procurement.platforms.tables import AccountPause, Platform, Run
from domain.procurement.rules.nodes import Errand, Node, System
from domain.procurement.tables import Job
from gateways.errors import GatewayError

router = APIRouter(prefix="/api", tags=["platforms"])
pages = page_router()

_RECENT = Paging(size=10)


class PlatformView(Shape):
    id: UUID
    status: str
    code: str
    name: str
    capabilities: list[str]
    trial_passed: bool
    yingdao: YingdaoLink | None
    callback_url: str | None = None


class Work(Shape):
    job_id: UUID
    node: Node
    attempt_no: int
    purpose: Errand


class PauseView(Shape):
    id: UUID
    system: System
    account: str


class BotView(Shape):
    id: UUID
    name: str
    platform_code: str | None
    capabilities: list[str] | None
    present: bool
    seen_at: datetime | None
    work: list[Work]
    pauses: list[PauseView]


def _view(call: Call, platform: Platform) -> PlatformView:
    view = PlatformView.model_validate(platform)
    if platform.yingdao:
        token = call.services.signer.sign(yingdao.CALLBACK, None, tenant_id=platform.tenant_id, record_id=platform.id)
        view.callback_url = f"{call.services.settings.base_url}/api/callbacks/yingdao/{token}"
    return view


def _sealed(write: Call, description: keeping.Description) -> str | None:
    return description.access_key_secret and write.services.signer.seal(description.access_key_secret)


@router.get("/platforms")
async def list_platforms(tx: Read, call: Calling) -> Envelope[list[PlatformView]]:
    await keeping.require_keeper(tx)
    return ok([_view(call, platform) for platform in await queries.platforms(tx)])


@router.post("/platforms")
async def register_platform(body: keeping.Registration, write: Write) -> Envelope[Receipt]:
    """This moves no work: the mapping's platform table does that."""
    return await write(Receipt, keeping.register, body, _sealed(write, body))


@router.put("/platforms/{platform_id}")
async def edit_platform(platform_id: UUID, body: keeping.Description, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, keeping.edit, platform_id, body, _sealed(write, body))


@router.post("/platforms/{platform_id}/disable")
async def disable_platform(platform_id: UUID, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, keeping.set_standing, platform_id, "disable")


@router.post("/platforms/{platform_id}/enable")
async def enable_platform(platform_id: UUID, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, keeping.set_standing, platform_id, "enable")


@router.post("/platforms/{platform_id}/check")
async def check_platform_key(platform_id: UUID, call: Calling) -> Envelope[None]:
    """Asks Yingdao for a token, and starts nothing."""
    async with call.services.database.begin(call.actor, call.origin) as tx:
        await keeping.require_keeper(tx)
        platform = await tx.get(Platform, platform_id)
    if platform.yingdao is None:
        raise Conflict("这个平台的机器人自己来领取节点，没有连接可以测试")
    try:
        await call.services.yingdao.check(key_of(call.services, platform))
    except GatewayError as error:
        raise RuleBroken(error.reason) from None
    return ok(None)


@router.get("/bots")
async def list_bots(tx: Read) -> Envelope[list[BotView]]:
    return ok([BotView.model_validate(bot) for bot in await queries.bots_in_scope(tx)])


@router.post("/account-pauses/{pause_id}/resume")
async def resume_account(pause_id: UUID, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, keeping.resume, pause_id)


@router.post("/jobs/{job_id}/platform")
async def move_job_to_platform(job_id: UUID, body: keeping.Move, write: Write) -> Envelope[Receipt]:
    """Refused while a bot has the node."""
    return await write(Receipt, keeping.switch, job_id, body)


@pages.get("/console/bots")
async def bots_page(render: Render, tx: Read, paging: Paged) -> Response:
    bots, everyone = await queries.bots_in_scope(tx), await queries.bots(tx)
    waiting = await page_of(tx, queries.waiting(tx), paging, default="createdAt,asc")
    runs = (await page_of(tx, tx.select(Run), _RECENT)).items
    shown = [*(attempt.job_id for bot in bots for attempt in bot.work), *(run.job_id for run in runs)]
    return await render(
        "procurement/bots.html",
        bots=bots,
        jobs={job.id: job for job in await tx.all(tx.select(Job).where(col(Job.id).in_(shown)))},
        pauses=[pause for pause in await queries.pauses(tx) if tx.actor.covers(pause.org_id)],
        waiting=waiting,
        obstacles={job.id: await queries.obstacle(tx, job, everyone) for job in waiting.items if job.attempt_id},
        platforms=await queries.platforms(tx),
        runs=runs,
    )


@pages.get("/console/bots/platforms")
async def platforms_page(render: Render, tx: Read) -> Response:
    tx.actor.require(*KEEPERS)
    platforms = await queries.platforms(tx)
    return await render(
        "procurement/platforms.html",
        platforms=platforms,
        coded={platform.code: platform for platform in platforms},
        callbacks={platform.id: _view(render, platform).callback_url for platform in platforms},
        may_edit=await keeping.may_keep(tx),
        routes=await routing.for_new_jobs(tx),
        needs=NEEDS,
        capabilities={capability.value: f"{capability.label}（{capability}）" for capability in Capability},
        in_words=in_words,
        lacking=lacking,
    )


TASK_KINDS = {PAUSED_ACCOUNT: Kind(AccountPause, keeping.apply_answer, "/console/bots")}
