"""What people can do to a job, from a task or from the console."""

from datetime import timedelta
from uuid import UUID

from domain.core.actor import Actor, Role
from domain.core.errors import Conflict, Invalid
from domain.core.transaction import Tx
from domain.files.tables import StoredFile
from domain.procurement import artifacts, asking, corrections, doubts, outcomes, queries
from domain.procurement.platforms import routing
from domain.procurement.rules import forms
from domain.procurement.rules.contract import Contract, Draft
from domain.procurement.rules.nodes import (
    BOT_NODES,
    JOB,
    ApprovalState,
    AttemptState,
    BotError,
    JobState,
    Node,
    Stop,
)
from domain.procurement.rules.outcomes import Batch
from domain.procurement.steps import claim_deadline
from domain.procurement.tables import Attempt, Job
from domain.tasks.actions import give_away
from domain.tasks.chasing import withdraw_tasks
from domain.tasks.queries import waiting_in

# Anyone else, such as quality, acts through a task.
CONTROLLERS = (Role.OPS, Role.PLANNER, Role.PURCHASING, Role.ADMIN, Role.SYSTEM)
# Ops keep the bots running, and have no say in a contract.
_MAY_VOUCH_FOR_APPROVAL = (Role.PLANNER, Role.PURCHASING, Role.ADMIN, Role.SYSTEM)
_OWN_TASKS = (forms.REVIEW, forms.FAILURE, forms.APPROVAL, forms.BOT_STOPPED, forms.TAKEOVER)
_INHERITED = (
    *("org_id", "file_id", "file_name", "sha256", "planner_id", "mapping_version", "reading", "draft", "contract"),
    *("identity", "printed_identity", "documents", "reference_stem", "in_doubt", "batches"),
    *("approval_state", "approved_at", "rejection_reason", "needs_amending"),
)


def offers(job: Job, actor: Actor) -> set[str]:
    """The controls that a page may show: retry, adopt, vouch, hand_over, terminate, undo, reopen and rerun."""
    if job.stop:
        return {"undo"} if actor.has(*CONTROLLERS) or actor.id == job.stopped_by else set()
    if not actor.has(*CONTROLLERS):
        return set()
    moves = JOB.offers(job.state, {Role.SYSTEM}).keys() & {"retry", "adopt", "reopen", "rerun", *map(str, Stop)}
    if job.node not in BOT_NODES:
        moves -= {"adopt"}
    if (job.node, job.state) == (Node.CONTRACT_ENTRY, JobState.FAILED_MANUAL) and actor.has(*_MAY_VOUCH_FOR_APPROVAL):
        moves.add("vouch")
    return moves - {"retry"} if job.trouble is BotError.MAY_BE_RUNNING else moves


async def retry(tx: Tx, job_id: UUID, note: str | None = None, *, latest_mapping: bool = False) -> Job:
    """A write in doubt is searched for first."""
    tx, job = await _steer(tx, job_id)
    if job.trouble is BotError.MAY_BE_RUNNING:
        raise Conflict("先前的机器人可能还在运行。请运维确认它已经停止")
    await _resume(tx, job, "retry", note)
    if latest_mapping:
        await corrections.remap(tx, job)
    return job


async def write_again(tx: Tx, job_id: UUID, note: str | None = None) -> Job:
    """Where no bot can search, a person vouches that the earlier one has stopped and left no document."""
    tx, job = await _steer(tx, job_id)
    if job.trouble is not BotError.CANNOT_SEARCH or job.node not in job.in_doubt:
        raise Conflict("本单没有在等人查找单据")
    write = await tx.get(Attempt, job.in_doubt[job.node])
    if write.state is AttemptState.EXPIRED and write.document_no:
        raise Conflict(f"机器人在超时后补报了单号 {write.document_no}。请核对后填写单号，不要重新录入")
    await doubts.writer_stopped(tx, write, f"{tx.actor.name}确认")
    await _resume(tx, job, "retry", _joined("确认没有生成单据", note))
    outcomes.settle(job)
    return job


async def confirm_stopped_and_retry(tx: Tx, job_id: UUID, note: str | None = None) -> Job:
    tx.actor.require(Role.OPS, Role.ADMIN, Role.SYSTEM)
    tx, job = await _steer(tx, job_id)
    if job.trouble is not BotError.MAY_BE_RUNNING:
        raise Conflict("本单没有在等机器人停止")
    write = await tx.get(Attempt, job.in_doubt[job.node])
    await doubts.writer_stopped(tx, write, _joined(f"{tx.actor.name}确认", note))
    job.failures = 0
    return job


async def keep_waiting(tx: Tx, job_id: UUID, note: str | None = None) -> Job:
    """For a bot to come, or for the approval, which is then read afresh."""
    tx, job = await _steer(tx, job_id)
    if job.attempt_id is None:
        return await _resume(tx, job, "retry", note)
    async with tx.act(Job, job_id, "keep_waiting", note):
        job.approval_due = None
        ops_are_asked = any(task.kind == forms.NO_BOT for task in await waiting_in(tx, job.id))
        if (await tx.get(Attempt, job.attempt_id)).state is AttemptState.OFFERED and not ops_are_asked:
            job.deadline = await claim_deadline(tx)
    return job


async def adopt(tx: Tx, job_id: UUID, number: str, note: str | None = None, *, approved: bool = False) -> Job:
    """Go on with a document that exists. Its approval is still polled, unless a person who took over vouches."""
    if approved:
        tx.actor.require(*_MAY_VOUCH_FOR_APPROVAL)
    tx, job = await _steer(tx, job_id)
    if job.node not in BOT_NODES:
        raise Conflict("这个节点没有单号可填")
    if approved and (job.node, job.state) != (Node.CONTRACT_ENTRY, JobState.FAILED_MANUAL):
        raise Invalid.field("approved", "只有在合同系统节点转人工之后，才能由人确认审核通过")
    await _resume(
        tx, job, "adopt", _joined(f"{job.node.label}：{number}", "确认已审核通过" if approved else None, note)
    )
    outcomes.settle(job)
    job.documents = job.documents | {job.node: number}
    if job.node is Node.REBATE_LINES:
        job.batches = [*job.batches, Batch(document_no=number, imported=job.rows_left)]
    if job.node is Node.CONTRACT_ENTRY:
        job.needs_amending = False
        job.approval_state, job.approved_at = (ApprovalState.APPROVED, tx.now) if approved else (None, None)
    if job.has_done(job.node):
        async with tx.act(Job, job_id, "pass"):
            pass
    return job


async def change(tx: Tx, job_id: UUID, contract: Contract, note: str | None = None) -> Job:
    """Go on with corrected values, which the caller has checked against the person's role."""
    tx, job = await _steer(tx, job_id)
    if job.contract is None or job.node not in BOT_NODES:
        raise Conflict("合同还在核对中，请在核对待办里修改")
    if contract == job.contract:
        return await retry(tx, job_id, note)
    await _resume(tx, job, "change", note)
    await corrections.apply(tx, job, job.contract, contract)
    return job


async def hand_over(tx: Tx, job_id: UUID, note: str | None) -> Job:
    return await _request(tx, job_id, Stop.HAND_OVER, note)


async def pass_to_role(tx: Tx, job_id: UUID, role: Role, note: str | None) -> Job:
    """For whoever may pass the job's task on."""
    job = await tx.lock(Job, job_id)
    task = next((task for task in await waiting_in(tx, job.id) if task.form.other_roles), None)
    if task is None:
        raise Conflict("本单没有可以转给其他角色的待办")
    await asking.instead(tx.system, await give_away(tx, job, task.id, role, note), role, note)
    return job


async def terminate(tx: Tx, job_id: UUID, note: str | None) -> Job:
    return await _request(tx, job_id, Stop.TERMINATE, note)


async def undo(tx: Tx, job_id: UUID) -> Job:
    job = await tx.lock(Job, job_id)
    if tx.actor.id != job.stopped_by:
        tx.actor.require(*CONTROLLERS)
    if job.stop is None:
        raise Conflict("没有可以撤回的操作，或者它已经生效")
    async with tx.system.act(Job, job_id, "undo", job.stop.label):
        job.stop = job.stops_at = job.stop_note = None
    return job


async def reopen(tx: Tx, job_id: UUID, note: str | None = None) -> Job:
    tx, job = await _steer(tx, job_id)
    await _ensure_free(tx, job)
    job.withdrawn, job.ended_at = False, None
    return await _resume(tx, job, "reopen", note)


async def rerun(tx: Tx, job_id: UUID, note: str | None = None, *, latest_mapping: bool = False) -> Job:
    """A new job, which takes over the scan, the contract and every document made or in doubt."""
    tx, parent = await _steer(tx, job_id)
    await _ensure_free(tx, parent)
    [number] = await tx.numbers("CG")
    async with tx.act(Job, job_id, "rerun", _joined(f"新的流程单是 {number}", note)):
        parent.withdrawn, parent.ended_at = True, parent.ended_at or tx.now
        await withdraw_tasks(tx, parent, f"已由 {number} 整单重跑")
    child = Job(
        **{name: getattr(parent, name) for name in _INHERITED},
        number=number,
        parent_id=parent.id,
        # The last node that it need not repeat.
        node=Node.MAPPING if parent.contract else Node.OCR if parent.node is Node.MAPPING else Node.INTAKE,
        platform=await routing.default_platform(tx),
    )
    await tx.create(child, note=_joined(f"整单重跑 {parent.number}", note))
    await artifacts.inherit(tx, child, parent)
    if latest_mapping:
        await corrections.remap(tx, child)
    return child


async def start_over(tx: Tx, job: Job, scan: StoredFile) -> Job:
    """Read a replaced scan from the beginning."""
    tx, job = await _steer(tx.system, job.id)
    if await queries.bot_has_started(tx, job):
        raise Conflict("机器人已经开始处理，不能再换扫描件")
    await outcomes.recall(tx, job, "扫描件已更换")
    async with tx.act(Job, job.id, "start_over", scan.name):
        await withdraw_tasks(tx, job, "扫描件已更换")
        outcomes.settle(job)
        job.node, job.file_id, job.sha256, job.draft = Node.INTAKE, scan.id, scan.sha256, Draft()
        job.reading = job.reference_stem = None
        job.hold(None)
    return job


async def _steer(tx: Tx, job_id: UUID) -> tuple[Tx, Job]:
    """The job, locked, if the actor may steer it; and the platform's rights for what follows."""
    tx.actor.require(*CONTROLLERS)
    job = await tx.lock(Job, job_id)
    if job.stop:
        raise Conflict(f"已经有人选择了“{job.stop.label}”。要继续，请先撤回")
    return tx.system, job


async def _resume(tx: Tx, job: Job, action: str, note: str | None) -> Job:
    """Hand the current node back to the workflow, with its automatic retries afresh."""
    JOB.decide(job.state, action, tx.actor.roles)
    await outcomes.recall(tx, job, "已由人处理")
    async with tx.act(Job, job.id, action, note):
        job.trouble, job.deadline, job.approval_due, job.failures = None, None, None, 0
        for kind in _OWN_TASKS:
            await withdraw_tasks(tx, job, f"{tx.actor.name}已经处理", kind)
    return job


async def _request(tx: Tx, job_id: UUID, stop: Stop, note: str | None) -> Job:
    tx, job = await _steer(tx, job_id)
    JOB.decide(job.state, stop, tx.actor.roles)
    await outcomes.recall(tx, job, stop.label)
    async with tx.act(Job, job_id, "request_stop", _joined(stop.label, note)):
        job.stop, job.stopped_by, job.stop_note = stop, tx.actor.id, note
        job.stops_at = tx.now + timedelta(seconds=(await tx.site()).procurement.undo_seconds)
    return job


async def _ensure_free(tx: Tx, job: Job) -> None:
    """Whether the job's scan and contract are still its own to go on with."""
    if not job.withdrawn:
        return
    other = await queries.heir(tx, job) or await queries.holder_of_scan(tx, job.sha256)
    if other := other or (await queries.rival(tx, job, job.contract) if job.contract else None):
        raise Conflict(f"这份合同已经由 {other.number} 接着处理")


def _joined(*parts: str | None) -> str:
    return "；".join(filter(None, parts))
