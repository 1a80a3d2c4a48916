"""What a bot does: claim a node, and report its start and its outcome. It never opens the next node."""

from datetime import timedelta
from uuid import UUID

from sqlmodel import col

from domain.core.actor import Role
from domain.core.errors import NotFound, OutOfTurn, RecordedConflict
from domain.core.transaction import Tx
from domain.core.values import Input, Name, Note, Shape
from domain.files.actions import own_upload
from domain.files.rules import Purpose
from domain.notifications.actions import notify_role
from domain.notifications.rules import Message
from domain.procurement.rules import forms
from domain.procurement.rules.contract import Amount, Contract
from domain.procurement.rules.nodes import START_WITHIN, AttemptState, BotError, JobState, Node
from domain.procurement.tables import Attempt, Job
from domain.tasks.chasing import withdraw_tasks

# Rung when a node is offered, for the bots that are waiting in a claim.
CHANNEL = "nodes_offered"


class NodeInput(Contract):
    documents: dict[Node, str]


class Assignment(Shape):
    job_id: UUID
    job_no: str
    node_code: Node
    attempt_no: int
    reference: str
    lease_seconds: float
    input: NodeInput


class Report(Input):
    attempt_no: int


class Ending(Report):
    screenshot_file_id: UUID | None = None


class KeyFields(Input):
    """As read back from the saved document."""

    contract_no: Name
    total_amount: Amount


class Success(Ending):
    document_no: Name
    key_fields: KeyFields
    check_passed: bool


class Failure(Ending):
    error_code: BotError
    message: Note = ""


async def claim(tx: Tx) -> Assignment | None:
    """Take the node that has waited longest. Each attempt is handed out once, even to the same bot."""
    tx.actor.require(Role.BOT)
    offered = tx.system.select(Job).where(
        col(Job.state) == JobState.PENDING, col(Job.attempt_id).is_not(None), Job.in_scope(tx.actor)
    )
    job = await tx.first(offered.order_by(col(Job.created_at)).with_for_update(skip_locked=True, key_share=True))
    if job is None:
        return None
    lease = await _lease(tx)
    async with (
        tx.system.act(Job, job.id, "claim", job.node.label),
        tx.system.act(Attempt, job.current_attempt, "claim") as attempt,
    ):
        attempt.bot_id, attempt.bot_name = tx.actor.id, tx.actor.name
        job.deadline = tx.now + min(START_WITHIN, lease)
        await withdraw_tasks(tx, job, "机器人已经领取", forms.NO_BOT)
    assert job.contract
    return Assignment(
        job_id=job.id,
        job_no=job.number,
        node_code=job.node,
        attempt_no=attempt.attempt_no,
        reference=attempt.reference,
        lease_seconds=lease.total_seconds(),
        input=NodeInput(**dict(job.contract), documents=job.documents),
    )


async def start(tx: Tx, job_id: UUID, node: Node, report: Report) -> Attempt:
    job, attempt = await _own(tx, job_id, node, report)
    await _in_turn(tx, attempt, AttemptState.CLAIMED)
    async with tx.system.act(Job, job_id, "start", node.label), tx.system.act(Attempt, attempt.id, "start"):
        # This is later than the deadline that the workflow sleeps on, so it needs no signal.
        attempt.started_at, job.deadline = tx.now, tx.now + await _lease(tx)
    return attempt


async def complete(tx: Tx, job_id: UUID, node: Node, success: Success) -> Attempt:
    """A success counts only with a document number whose key fields are the contract's."""
    job, attempt = await _own(tx, job_id, node, success)
    if attempt.state is AttemptState.EXPIRED:
        async with tx.system.act(Attempt, attempt.id, "report_late"):
            await _keep_document(tx, attempt, success)
        await _note_refusal(tx, attempt, f"超时后才补报单号 {success.document_no}")
        late = Message(
            reference=f"{attempt.id}/late",
            title=f"{job.number} 的“{node.label}”在超时后补报成功",
            body=f"单号 {success.document_no}。请核对目标系统里有没有重复或多余的单据。",
            path=f"/console/jobs/{job.id}",
        )
        await notify_role(tx, Role.OPS, late, job)
        raise RecordedConflict("这次执行已经超时。单号已经记下，由人工核对")
    await _in_turn(tx, attempt, AttemptState.STARTED)
    assert job.contract
    expected = KeyFields(contract_no=job.contract.contract_no, total_amount=job.contract.total_amount)
    agrees = success.check_passed and success.key_fields == expected
    action, note = ("complete", success.document_no) if agrees else ("fail", BotError.CHECK_FAILED.label)
    async with tx.system.act(Job, job_id, action, f"{node.label}：{note}"), tx.system.act(Attempt, attempt.id, action):
        job.deadline, attempt.ended_at = None, tx.now
        await _keep_document(tx, attempt, success)
        if agrees:
            job.documents = job.documents | {node: success.document_no}
        else:
            attempt.error = BotError.CHECK_FAILED
            attempt.message = (
                f"单据 {success.document_no} 上的合同编号是 {success.key_fields.contract_no}，"
                f"金额是 {success.key_fields.total_amount}；机器人自检{'通过' if success.check_passed else '未通过'}"
            )
    return attempt


async def fail(tx: Tx, job_id: UUID, node: Node, failure: Failure) -> Attempt:
    job, attempt = await _own(tx, job_id, node, failure)
    await _in_turn(tx, attempt, AttemptState.STARTED)
    note = f"{node.label}：{failure.error_code.label}"
    async with tx.system.act(Job, job_id, "fail", note), tx.system.act(Attempt, attempt.id, "fail"):
        job.deadline, attempt.ended_at = None, tx.now
        attempt.error, attempt.message = failure.error_code, failure.message
        attempt.screenshot_id = await _screenshot(tx, failure)
    return attempt


async def _own(tx: Tx, job_id: UUID, node: Node, report: Report) -> tuple[Job, Attempt]:
    tx.actor.require(Role.BOT)
    job = await tx.system.lock(Job, job_id)
    named = (col(Attempt.job_id) == job.id, col(Attempt.node) == node, col(Attempt.attempt_no) == report.attempt_no)
    attempt = await tx.first(tx.system.select(Attempt).where(*named, Attempt.in_scope(tx.actor)))
    if attempt is None:
        raise NotFound("没有这次执行")
    if attempt.bot_id != tx.actor.id:
        await _note_refusal(tx, attempt, "不是这个机器人领取的")
        raise OutOfTurn("这次执行不是您领取的")
    return job, attempt


async def _in_turn(tx: Tx, attempt: Attempt, expected: AttemptState) -> None:
    if attempt.state is not expected:
        await _note_refusal(tx, attempt, f"回报时状态为“{attempt.state.label}”")
        raise OutOfTurn(f"这次执行当前为“{attempt.state.label}”，不能这样回报")


async def _note_refusal(tx: Tx, attempt: Attempt, why: str) -> None:
    note = f"{attempt.node.label}第 {attempt.attempt_no} 次执行：{why}"
    async with tx.system.act(Job, attempt.job_id, "refuse_report", note):
        pass


async def _keep_document(tx: Tx, attempt: Attempt, success: Success) -> None:
    attempt.document_no = success.document_no
    attempt.key_fields = success.key_fields.model_dump(mode="json", by_alias=True)
    attempt.screenshot_id = await _screenshot(tx, success)


async def _screenshot(tx: Tx, ending: Ending) -> UUID | None:
    file_id = ending.screenshot_file_id
    return file_id and (await own_upload(tx, file_id, Purpose.EVIDENCE, "screenshotFileId")).id


async def _lease(tx: Tx) -> timedelta:
    return timedelta(minutes=(await tx.site()).procurement.bot_lease_minutes)
