"""The platforms and bots that a site has, and why a node finds none."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID

from sqlalchemy import and_, or_
from sqlmodel import col, select
from sqlmodel.sql.expression import SelectOfScalar

from domain.core.lifecycle import Standing
from domain.core.transaction import Tx
from domain.people.identity import actor_for
from domain.people.rules import Kind, UserState
from domain.people.tables import User
from domain.procurement.platforms.rules import KEEPERS, SILENT_AFTER, PauseState, in_words, lacking, tag
from domain.procurement.platforms.tables import AccountPause, BotContact, Platform, Run
from domain.procurement.rules.nodes import SYSTEM_OF, AttemptState, BotError, JobState
from domain.procurement.tables import Attempt, Job

_MOVE_IT = "在“机器人”页把本单改派到其他平台"


@dataclass(frozen=True)
class Bot:
    user: User
    platform: Platform | None
    platform_code: str | None
    capabilities: list[str] | None
    seen_at: datetime | None
    work: list[Attempt]
    pauses: list[AccountPause]
    present: bool

    @property
    def id(self) -> UUID:
        return self.user.id

    @property
    def name(self) -> str:
        return self.user.name

    @property
    def started_by_us(self) -> bool:
        return self.platform is not None and self.platform.bot_id == self.user.id


@dataclass(frozen=True)
class Obstacle:
    reason: str
    # Ops already have a task about it.
    reported: bool = False


async def platforms(tx: Tx) -> Sequence[Platform]:
    return await tx.all(tx.system.select(Platform).order_by(col(Platform.created_at)))


async def platform_coded(tx: Tx, code: str | None) -> Platform | None:
    return await tx.first(tx.system.select(Platform).where(col(Platform.code) == tag(code))) if code else None


async def open_runs(tx: Tx, platform: Platform) -> Sequence[Run]:
    return await tx.all(tx.system.select(Run).where(col(Run.platform_id) == platform.id, Run.owes_work()))


def waiting(tx: Tx) -> SelectOfScalar[Job]:
    """The jobs that are on offer, and those that their platform said it cannot do."""
    offered = tx.select(Attempt).where(Attempt.in_state(AttemptState.OFFERED)).with_only_columns(col(Attempt.id))
    refused = and_(Job.in_state(JobState.WAITING_USER), col(Job.trouble) == BotError.NOT_CAPABLE)
    return tx.select(Job).where(or_(col(Job.attempt_id).in_(offered), refused))


async def pauses(tx: Tx) -> Sequence[AccountPause]:
    paused = tx.system.select(AccountPause).where(AccountPause.in_state(PauseState.PAUSED))
    return await tx.all(paused.order_by(col(AccountPause.created_at)))


async def bots(tx: Tx) -> list[Bot]:
    """Every bot whose token is still good."""
    holders = tx.system.select(User).where(col(User.kind) == Kind.BOT, User.in_state(UserState.ACTIVE))
    ours = select(BotContact).where(col(BotContact.tenant_id) == tx.actor.tenant_id)
    contacts = {contact.bot_id: contact for contact in await tx.all(ours)}
    under_way = col(Attempt.state).in_((AttemptState.CLAIMED, AttemptState.STARTED))
    working = await tx.all(tx.system.select(Attempt).where(under_way))
    registered, paused = await platforms(tx), await pauses(tx)
    found = []
    for user in await tx.all(holders.order_by(col(User.created_at))):
        contact = contacts.get(user.id)
        started = next((each for each in registered if each.bot_id == user.id), None)
        code = started.code if started else contact.platform if contact else None
        work = [attempt for attempt in working if attempt.bot_id == user.id]
        signs = [
            contact.seen_at if contact else None,
            *(attempt.heartbeat_at or attempt.updated_at for attempt in work),
        ]
        seen_at = max(filter(None, signs), default=None)
        found.append(
            Bot(
                user=user,
                platform=next((each for each in registered if each.code == code), None),
                platform_code=code,
                capabilities=contact.capabilities if contact else None,
                seen_at=seen_at,
                work=work,
                pauses=[pause for pause in paused if user.id in pause.bot_ids],
                present=bool(started or work or (seen_at and tx.now - seen_at < SILENT_AFTER)),
            )
        )
    return found


async def bots_in_scope(tx: Tx) -> list[Bot]:
    """Those that serve the actor's organisations, with only the work that the actor may see."""
    tx.actor.require(*KEEPERS)
    return [
        replace(bot, work=[attempt for attempt in bot.work if tx.actor.covers(attempt.org_id)])
        for bot in await bots(tx)
        if tx.actor.covers(bot.user.org_id) or await _covers(tx, bot, tx.actor.org_id)
    ]


async def misrouted(tx: Tx, attempt: Attempt) -> str | None:
    """Why no bot will come until someone changes the set-up. There is then no use in waiting to tell ops."""
    platform = await platform_coded(tx, attempt.platform)
    if platform and platform.state is Standing.DISABLED:
        return f"执行平台“{platform.name}”已停用。请启用它，或{_MOVE_IT}。"
    if platform and (missing := lacking(attempt.needs, platform.capabilities)):
        return f"执行平台“{platform.name}”缺少这个节点需要的能力：{in_words(missing)}。请评估是否{_MOVE_IT}。"
    return None


async def obstacle(tx: Tx, job: Job, known: list[Bot] | None = None) -> Obstacle:
    """Why the job's offered attempt has not been taken: the first test that leaves no bot."""
    if await tx.is_held():
        return Obstacle("系统从备份恢复过，等运维核对并放行后继续。", reported=True)
    attempt = await tx.system.get(Attempt, job.current_attempt)
    if reason := await misrouted(tx, attempt):
        return Obstacle(reason)
    where = f"执行平台 {attempt.platform} " if attempt.platform else "本单位"
    fit = [bot for bot in known or await bots(tx) if _serves(bot, attempt) and await _covers(tx, bot, job.org_id)]
    if not fit:
        return Obstacle(f"{where}还没有能领取这份合同的机器人。请检查机器人的令牌、数据范围和它报告的平台代码。")
    able = [bot for bot in fit if not _lacks(bot, attempt)]
    if not able:
        missing = min((_lacks(bot, attempt) for bot in fit), key=len)
        return Obstacle(f"{where}的机器人缺少这个节点需要的能力：{in_words(missing)}。请评估是否{_MOVE_IT}。")
    system = SYSTEM_OF[attempt.node]
    stopped = {bot.id: pause for bot in able for pause in bot.pauses if pause.system is system}
    ready = [bot for bot in able if bot.present and bot.id not in stopped]
    if stopped and not ready:
        accounts = "、".join(sorted({pause.account for pause in stopped.values()}))
        return Obstacle(f"{system.label}的账号 {accounts} 因密码错误已暂停，恢复后继续。", reported=True)
    if not ready:
        return Obstacle(f"机器人 {_names(able)} 没有在线。请检查它是否在运行、能否访问本系统。")
    if all(bot.work for bot in ready):
        return Obstacle(f"机器人 {_names(ready)} 正在处理别的合同。经常排队的话，请增加机器人。")
    return Obstacle(f"正在等待机器人 {_names(ready)} 领取。")


def _serves(bot: Bot, attempt: Attempt) -> bool:
    if bot.platform and bot.platform.state is Standing.DISABLED:
        return False
    return bot.platform_code == attempt.platform if attempt.platform else not bot.started_by_us


async def _covers(tx: Tx, bot: Bot, org_id: UUID) -> bool:
    return (await actor_for(tx.session, bot.user)).covers(org_id)


def _lacks(bot: Bot, attempt: Attempt) -> list[str]:
    of_platform = lacking(attempt.needs, bot.platform.capabilities if bot.platform else None)
    return of_platform or lacking(attempt.needs, bot.capabilities)


def _names(some: list[Bot]) -> str:
    return "、".join(bot.name for bot in some)
