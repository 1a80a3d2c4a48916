"""Taking nodes for a platform whose robots we start ourselves, as one of its bots would."""

from dataclasses import replace
from datetime import timedelta
from uuid import UUID

from sqlmodel.sql.expression import SelectOfScalar

from domain.core.errors import Conflict
from domain.core.transaction import Tx
from domain.core.workflows import Progress
from domain.people.identity import actor_for
from domain.people.rules import UserState
from domain.people.tables import User
from domain.procurement import bots
from domain.procurement.platforms import queries, routing
from domain.procurement.platforms.rules import REPEAT_START_WITHIN
from domain.procurement.platforms.tables import Platform, Run
from domain.procurement.rules.protocol import Start
from domain.procurement.tables import Job


async def progress(tx: Tx, platform_id: UUID) -> Progress:
    """Finished when there is nothing to take. An offer, or the end of a run, starts the workflow again."""
    platform = await tx.get(Platform, platform_id)
    takeable = await _takeable(tx, platform)
    idle = takeable is None or await tx.first(takeable) is None
    return Progress(line="procurement", number=platform.code, state="IDLE" if idle else "TAKING", finished=idle)


async def take_next(tx: Tx, platform_id: UUID) -> None:
    platform = await tx.lock(Platform, platform_id)
    takeable = await _takeable(tx, platform)
    job = None if takeable is None else await routing.first_free(tx, takeable)
    if job is None:
        raise Conflict("没有可以领取的节点")
    bot = await acting_as(tx, platform.bot_id)
    assignment = await bots.take(bot, job.id)
    attempt = await bots.start(bot, job.id, job.node, Start(attempt_no=assignment.attempt_no))
    await routing.seen(bot, platform.code, None)
    run = Run(
        org_id=job.org_id,
        platform_id=platform.id,
        job_id=job.id,
        attempt_id=attempt.id,
        assignment=assignment,
        due_at=tx.now,
        give_up_at=tx.now + min(REPEAT_START_WITHIN, timedelta(seconds=assignment.lease_seconds)),
    )
    await tx.create(run)


async def acting_as(tx: Tx, bot_id: UUID | None) -> Tx:
    """The same transaction, with a bot's rights and under its name."""
    assert bot_id
    return replace(tx, actor=await actor_for(tx.session, await tx.system.get(User, bot_id)))


async def _takeable(tx: Tx, platform: Platform) -> SelectOfScalar[Job] | None:
    """None while every robot is busy: a node that queued on the platform would use up its time there."""
    if platform.yingdao is None or platform.bot_id is None:
        return None
    revoked = (await tx.get(User, platform.bot_id)).state is not UserState.ACTIVE
    if revoked or len(await queries.open_runs(tx, platform)) >= platform.yingdao.robots:
        return None
    return await routing.offered_to(tx, platform.bot_id, platform.code, None)
