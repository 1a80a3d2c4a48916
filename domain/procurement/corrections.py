"""Values that change after a job has reached the bots. The caller holds its lock, with the platform's rights."""

from domain.core.actor import Role
from domain.core.errors import Conflict
from domain.core.transaction import Tx
from domain.notifications.actions import notify_role
from domain.notifications.rules import Message
from domain.procurement import checking
from domain.procurement.rules.contract import Contract
from domain.procurement.rules.nodes import ApprovalState, Node
from domain.procurement.rules.outcomes import needs_approval_again, outdates_documents
from domain.procurement.tables import Job


async def remap(tx: Tx, job: Job) -> None:
    before = job.contract
    await checking.remap(tx, job)
    if before and job.contract and job.contract != before:
        await apply(tx, job, before, job.contract)


async def apply(tx: Tx, job: Job, before: Contract, after: Contract) -> None:
    if after.contract_type is not before.contract_type:
        raise Conflict("已经交给机器人，不能再改合同类型")
    if len(after.items) != len(before.items) and (job.batches or Node.REBATE_LINES in job.in_doubt):
        raise Conflict("返利细单已经导入过，不能再增删货品行")
    is_approved = job.approval_state is ApprovalState.APPROVED
    again = is_approved and needs_approval_again(before, after)
    async with tx.act(Job, job.id, "approve_again" if again else "correct"):
        job.hold(after)
        job.draft = job.draft.model_copy(update={"values": after.values})
        if again or not is_approved:
            job.needs_amending = Node.CONTRACT_ENTRY in job.documents | job.in_doubt
        if again:
            job.node, job.approval_state, job.approved_at = Node.CONTRACT_ENTRY, None, None
            # No bot edits the later documents. The check runs again, and holds the job until a person has.
            job.documents = {node: number for node, number in job.documents.items() if node is not Node.REBATE_CHECK}
        if outdates_documents(before, after):
            await _tell_of_stale_documents(tx, job)


async def _tell_of_stale_documents(tx: Tx, job: Job) -> None:
    amended = Node.CONTRACT_ENTRY if job.needs_amending else None
    if stale := [f"{node.label} {number}" for node, number in job.documents_made if node is not amended]:
        when, news = ("重新审核通过后，", "已修改，须重新审核") if amended else ("", "已修改")
        body = f"{'、'.join(stale)} 是修改之前生成的，机器人不会更新。{when}请在各系统里核对并改正。"
        title, path = f"合同 {job.contract_no} {news}", f"/console/jobs/{job.id}"
        await notify_role(tx, Role.PURCHASING, Message(f"{job.id}/stale/{job.version}", title, body, path), job)
