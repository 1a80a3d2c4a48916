"""Where a job stands, for the planner who follows it."""

from domain.core.actor import Role
from domain.core.money import grouped, to_fen
from domain.core.transaction import Tx
from domain.notifications.actions import notify
from domain.notifications.rules import Message
from domain.people.routing import active_staff, route
from domain.procurement.rules import words
from domain.procurement.rules.nodes import JobState, Node
from domain.procurement.tables import Job
from domain.tasks.rules import Fact

# A planner with thirty contracts a day cannot read ten messages about each.
_MILESTONES = {Node.CONTRACT_ENTRY: "已审核通过", Node.REBATE_CHECK: "已录入返利中心", Node.M5_ORDER: "已生成 M5 订单"}
_ENDINGS = {"COMPLETED": "已完成", "CANCELLED": "已终止", "FAILED_MANUAL": "已转人工处理"}


async def progress(tx: Tx, job: Job) -> None:
    """Call after a node succeeds, before the next is opened, and when the job ends. Only milestones are sent."""
    news = _MILESTONES.get(job.node) if job.state is JobState.SUCCESS else _ENDINGS.get(job.state)
    if news is None:
        return
    made = [f"{fact.label}：{fact.value}" for fact in documents_made(job)]
    message = Message(
        reference=f"{job.id}/progress/{job.version}",
        title=f"合同 {job.contract_no or job.number} {news}",
        body="\n".join(
            filter(None, (job.supplier_name, *made, words.standing(job.state, job.node, job.contract_type)))
        ),
        path=f"/h5/contracts/{job.id}",
    )
    planner = await tx.all(active_staff(tx).filter_by(id=job.planner_id))
    await notify(tx, planner or (await route(tx, Role.PLANNER, job.org_id)).people, message, job)


def key_facts(job: Job) -> list[Fact]:
    """What tells one contract from another, on a task and in its message."""
    values = {"合同编号": job.contract_no, "供应商": job.supplier_name, "当前节点": job.node.label}
    if contract := job.contract:
        values["合同金额"] = f"{grouped(to_fen(contract.total_amount))} 元，{len(contract.items)} 行"
        values["付款条件"] = contract.payment_term_text
    return [Fact(label=label, value=value or "未识别") for label, value in values.items()]


def documents_made(job: Job) -> list[Fact]:
    # The check makes no document of its own.
    written = (node for node in Node if node in job.documents and node is not Node.REBATE_CHECK)
    return [Fact(label=node.label, value=job.documents[node]) for node in written]
