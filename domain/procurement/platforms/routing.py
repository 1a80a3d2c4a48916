"""Which platform a node goes to, and which bot may take it."""

from uuid import UUID

from sqlalchemy import false, or_
from sqlalchemy.dialects.postgresql import insert
from sqlmodel import col
from sqlmodel.sql.expression import SelectOfScalar

from domain.core.actor import Role
from domain.core.lifecycle import Standing
from domain.core.transaction import Tx
from domain.procurement.mapping.queries import current_version, rules_for
from domain.procurement.platforms import queries
from domain.procurement.platforms.rules import NEEDS, PAUSED_ACCOUNT, RESUME, PauseState, tag, tags
from domain.procurement.platforms.tables import AccountPause, BotContact, Switch
from domain.procurement.rules.nodes import SYSTEM_OF, AttemptState, Node
from domain.procurement.tables import Attempt, Job
from domain.tasks.chasing import Request, open_task
from domain.tasks.rules import Fact, Form, Picture


async def default_platform(tx: Tx) -> str | None:
    """The platform of a job that is made now. None is any bot that asks for work."""
    return tag((await rules_for(tx, await current_version(tx))).platform_for(None))


async def for_new_jobs(tx: Tx) -> dict[Node, str | None]:
    rules = await rules_for(tx, await current_version(tx))
    return {node: tag(rules.platform_for(node) or rules.platform_for(None)) for node in NEEDS}


async def route(tx: Tx, job: Job, node: Node) -> tuple[str | None, list[str]]:
    """The platform and the needs of the attempt that is about to be offered."""
    for_this_node = or_(col(Switch.node).is_(None), col(Switch.node) == node)
    switches = tx.system.select(Switch).where(col(Switch.job_id) == job.id, for_this_node)
    switch = await tx.first(switches.order_by(col(Switch.created_at).desc()))
    code = switch.platform if switch else (await rules_for(tx, job.mapping_version)).platform_for(node) or job.platform
    await call_on(tx, code)
    return tag(code), [need.value for need in NEEDS[node]]


async def call_on(tx: Tx, code: str | None) -> None:
    """A platform whose jobs we start asks for no work, so it is told when there is some."""
    platform = await queries.platform_coded(tx, code)
    if platform and platform.yingdao:
        tx.wake(platform.owner, "work_offered")


async def seen(tx: Tx, platform: str | None, capabilities: list[str] | None) -> None:
    """Note that the acting bot has asked for work, and what it said of itself."""
    said = {"platform": tag(platform), "capabilities": tags(capabilities or ()) or None, "seen_at": tx.now}
    contact = insert(BotContact).values(bot_id=tx.actor.id, tenant_id=tx.actor.tenant_id, **said)
    await tx.session.exec(contact.on_conflict_do_update(constraint="pk_bot_contacts", set_=said))


async def next_job(tx: Tx) -> Job | None:
    """The oldest job that the acting bot may take, locked."""
    contact = await tx.session.get(BotContact, tx.actor.id)
    code, capabilities = (contact.platform, contact.capabilities) if contact else (None, None)
    query = await offered_to(tx, tx.actor.id, code, capabilities)
    return await first_free(tx, query.where(Job.in_scope(tx.actor)))


async def first_free(tx: Tx, offered: SelectOfScalar[Job]) -> Job | None:
    # With the attempt locked too, PostgreSQL checks again that it is still on offer.
    locking = offered.with_for_update(skip_locked=True, key_share=True)
    return await tx.first(locking.execution_options(populate_existing=True))


async def offered_to(tx: Tx, bot_id: UUID, code: str | None, capabilities: list[str] | None) -> SelectOfScalar[Job]:
    platform = await queries.platform_coded(tx, code)
    paused = {pause.system for pause in await queries.pauses(tx) if bot_id in pause.bot_ids}
    query = (
        tx.system.select(Job)
        .join(Attempt, col(Attempt.id) == Job.attempt_id)
        .where(
            Attempt.in_state(AttemptState.OFFERED),
            col(Attempt.node).in_([node for node, system in SYSTEM_OF.items() if system not in paused]),
        )
        .order_by(col(Job.created_at))
    )
    if (platform and platform.state is Standing.DISABLED) or await tx.is_held():
        return query.where(false())
    # A platform that we start gets only what is routed to it: registering one must move no work.
    unrouted = false() if platform and platform.bot_id == bot_id else col(Attempt.platform).is_(None)
    for declared in (capabilities, platform and platform.capabilities):
        if declared is not None:
            query = query.where(col(Attempt.needs).op("<@")(declared))
    return query.where(or_(unrouted, col(Attempt.platform) == code) if code else unrouted)


async def pause_account(tx: Tx, job: Job, attempt: Attempt, account: str | None) -> AccountPause:
    """Keep the bot from this system until ops resume it. However many bots and jobs meet it, ops hear once."""
    assert attempt.bot_id
    assert attempt.bot_name
    system, account = SYSTEM_OF[attempt.node], account or attempt.bot_name
    # There is no row to lock yet, and two bots may report the same account.
    await tx.lock_name(f"pause {tx.actor.tenant_id}")
    same = (col(AccountPause.system) == system, col(AccountPause.account) == account)
    paused = tx.system.select(AccountPause).where(AccountPause.in_state(PauseState.PAUSED), *same)
    if known := await tx.first(paused.with_for_update(key_share=True)):
        if attempt.bot_id not in known.bot_ids:
            async with tx.system.act(AccountPause, known.id, "join", attempt.bot_name):
                known.bot_ids = [*known.bot_ids, attempt.bot_id]
        return known
    pause = AccountPause(org_id=job.org_id, system=system, account=account, bot_ids=[attempt.bot_id])
    await tx.system.create(pause, note=f"{system.label}：{account}")
    facts = {"系统": system.label, "账号": account, "机器人": attempt.bot_name, "最先遇到的流程单": job.number}
    form = Form(
        asks="请在机器人上改正这个账号的密码，确认能登录后再恢复。",
        expect="恢复后，排队的节点马上继续。",
        facts=[Fact(label=label, value=value) for label, value in facts.items()],
        pictures=[Picture(file_id=attempt.screenshot_id)] if attempt.screenshot_id else [],
        choices=[RESUME],
    )
    reason = f"{system.label}提示密码错误。为免账号被锁定，机器人已暂停使用它，相关节点在排队等待。"
    await open_task(tx, pause, Request(PAUSED_ACCOUNT, Role.OPS, f"机器人账号已暂停：{account}", reason, form))
    return pause
