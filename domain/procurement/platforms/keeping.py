"""What ops do: register platforms, move a job to another, and resume a paused account."""

from typing import Annotated
from uuid import UUID

from pydantic import Field, StringConstraints

from domain.core.actor import Role
from domain.core.errors import Conflict, Forbidden, Invalid
from domain.core.lifecycle import Standing
from domain.core.transaction import Tx
from domain.core.values import Input, Name, Note
from domain.core.workflows import Progress
from domain.people.rules import Kind, Scope, UserState
from domain.people.tables import Organisation, User
from domain.procurement.bots import CHANNEL
from domain.procurement.platforms import queries, routing
from domain.procurement.platforms.rules import KEEPERS, NEEDS, PAUSE, YingdaoLink, in_words, lacking, tag, tags
from domain.procurement.platforms.tables import AccountPause, Platform, Switch
from domain.procurement.rules.nodes import JOB, AttemptState
from domain.procurement.tables import Attempt, Job
from domain.tasks.chasing import withdraw_tasks
from domain.tasks.tables import Task


class Description(Input):
    name: Name
    capabilities: list[Name] = Field(min_length=1, max_length=50)
    trial_passed: bool = False
    yingdao: YingdaoLink | None = None
    access_key_secret: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)] | None = (
        Field(default=None, description="Stored sealed, and never shown again. Null keeps it.")
    )


class Registration(Description):
    code: Name


class Move(Input):
    platform: Name
    this_node_only: bool = False
    note: Note | None = None


async def may_keep(tx: Tx) -> bool:
    """A platform sees every organisation's contracts, so its keeper must too."""
    beyond = tx.system.select(Organisation).where(~Organisation.in_scope(tx.actor))
    return tx.actor.has(*KEEPERS) and not tx.actor.own_rows_only and await tx.first(beyond) is None


async def require_keeper(tx: Tx) -> None:
    if not await may_keep(tx):
        raise Forbidden("须由数据范围覆盖全单位的运维或管理员操作")


async def register(tx: Tx, registration: Registration, sealed_secret: str | None) -> Platform:
    await require_keeper(tx)
    code = tag(registration.code) or registration.code
    platform = Platform(org_id=tx.actor.tenant_id, code=code, name=registration.name, capabilities=[])
    await _describe(tx, platform, registration, sealed_secret)
    return await tx.create(platform)


async def edit(tx: Tx, platform_id: UUID, description: Description, sealed_secret: str | None) -> Platform:
    await require_keeper(tx)
    async with tx.act(Platform, platform_id, "edit") as platform:
        before, after = (link and link.access_key_id for link in (platform.yingdao, description.yingdao))
        # Another enterprise would not know the open jobs, nor refuse a second start of one.
        if before != after and await queries.open_runs(tx, platform):
            raise Conflict("这个平台还有任务在运行，请等它们结束后再更换 accessKeyId")
        await _describe(tx, platform, description, sealed_secret)
        await tx.announce(CHANNEL)
    return platform


async def set_standing(tx: Tx, platform_id: UUID, action: str) -> Platform:
    """A disabled platform gets no more nodes. Those that it has are followed to their end."""
    await require_keeper(tx)
    async with tx.act(Platform, platform_id, action) as platform:
        await tx.announce(CHANNEL)
    return platform


async def switch(tx: Tx, job_id: UUID, move: Move) -> Job:
    tx.actor.require(*KEEPERS)
    job = await tx.lock(Job, job_id)
    attempt = await tx.get(Attempt, job.attempt_id) if job.attempt_id else None
    if job.state in JOB.final:
        raise Conflict("这份合同已经结单")
    if attempt and attempt.state in (AttemptState.CLAIMED, AttemptState.STARTED):
        raise Conflict("机器人正在执行这个节点，不能中途改派")
    platform = await queries.platform_coded(tx, move.platform)
    if platform is None or platform.state is Standing.DISABLED:
        raise Invalid.field("platform", "请选择一个已登记并启用的执行平台")
    if missing := lacking(attempt.needs if attempt else NEEDS.get(job.node, []), platform.capabilities):
        raise Invalid.field("platform", f"“{platform.name}”缺少这个节点需要的能力：{in_words(missing)}")
    node = job.node if move.this_node_only else None
    note = f"{node.label if node else '余下的节点'}改由“{platform.name}”执行。{move.note or ''}"
    await tx.system.create(Switch(org_id=job.org_id, job_id=job.id, node=node, platform=platform.code), note=note)
    if node is None:
        job.platform = platform.code
    if attempt and attempt.state is AttemptState.OFFERED:
        attempt.platform = platform.code
        await routing.call_on(tx, platform.code)
        await tx.announce(CHANNEL)
    return job


async def resume(tx: Tx, pause_id: UUID) -> AccountPause:
    async with tx.act(AccountPause, pause_id, "resume") as pause:
        await withdraw_tasks(tx, pause, "账号已恢复")
        await tx.announce(CHANNEL)
        for platform in await queries.platforms(tx):
            if platform.bot_id in pause.bot_ids:
                tx.wake(platform.owner, "account_resumed")
    return pause


async def apply_answer(tx: Tx, task: Task, note: str | None) -> None:
    await resume(tx, task.case_id)


async def pause_progress(tx: Tx, pause_id: UUID) -> Progress:
    pause = await tx.get(AccountPause, pause_id)
    finished = pause.state in PAUSE.final
    return Progress(line="procurement", number=pause.system, state=pause.state, owner_role=Role.OPS, finished=finished)


async def _describe(tx: Tx, platform: Platform, description: Description, sealed_secret: str | None) -> None:
    platform.name, platform.trial_passed = description.name, description.trial_passed
    platform.capabilities, platform.yingdao = tags(description.capabilities), description.yingdao
    if platform.yingdao is None:
        platform.sealed_secret = platform.bot_id = None
        return
    platform.sealed_secret = sealed_secret or platform.sealed_secret
    if platform.sealed_secret is None:
        raise Invalid.field("accessKeySecret", "请填写这一项")
    # No token is ever signed for this bot.
    if platform.bot_id is None or (await tx.system.get(User, platform.bot_id)).state is not UserState.ACTIVE:
        name = f"{platform.name}调度"
        bot = User(kind=Kind.BOT, name=name, roles=[Role.BOT], org_id=tx.actor.tenant_id, scope=Scope.TENANT)
        platform.bot_id = (await tx.system.create(bot)).id
