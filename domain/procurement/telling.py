"""Where a job stands, in words for the people who follow it."""

from collections.abc import Sequence

from domain.core.actor import Role
from domain.core.transaction import Tx
from domain.notifications.actions import notify
from domain.notifications.rules import Message
from domain.people.routing import active_staff, route
from domain.procurement.rules import words
from domain.procurement.rules.nodes import JOB, JobState, Node, nodes_of
from domain.procurement.tables import Job
from domain.tasks.rules import Choice, Fact
from domain.tasks.tables import Task

# A planner with thirty contracts a day cannot read ten messages about each.
_MILESTONES = {Node.CONTRACT_ENTRY: "已审核通过", Node.REBATE_CHECK: "已录入返利中心", Node.M5_ORDER: "已生成 M5 订单"}
_ENDINGS = {JobState.COMPLETED: "已完成", JobState.CANCELLED: "已终止", JobState.FAILED_MANUAL: "已转人工处理"}


async def progress(tx: Tx, job: Job) -> None:
    """Call after a node succeeds, before the next is opened, and when the job ends. Only milestones are sent."""
    news = _MILESTONES.get(job.node) if job.state is JobState.SUCCESS else _ENDINGS.get(job.state)
    if news is None:
        return
    made = _listed(job)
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


def standing(job: Job, tasks: Sequence[Task]) -> str:
    """What is going on, how long it usually takes and what comes next. `tasks` are the job's open ones."""
    if job.stop:
        return f"已选择“{job.stop.label}”，{'机器人写完当前的单据后' if job.attempt_id else '稍后'}生效。"
    said = words.standing(job.state, job.node, job.contract_type)
    if not tasks:
        return said
    task = tasks[-1]
    waits = f"等待{task.assignee_name or task.routed_role.label}处理：{task.title.partition('：')[0]}。"
    return said + waits if job.state is JobState.FAILED_MANUAL else waits


def steps(job: Job) -> list[dict[str, str]]:
    """Each node, with the document that it made or the time that it usually takes."""
    nodes, steps = nodes_of(job.contract_type), []
    for place, node in enumerate(nodes):
        notes = [number for made_at, number in job.documents_made if made_at is node]
        if node is job.node:
            tone, notes = job.state.tone, [job.state.label, *notes]
        elif place < nodes.index(job.node) or job.has_done(node):
            tone = "good"
        else:
            tone, notes = "neutral", [] if job.state in JOB.final else [f"约 {words.WORK[node].minutes} 分钟"]
        steps.append({"label": node.label, "tone": tone, "note": "，".join(notes)})
    return steps


def key_facts(job: Job) -> list[Fact]:
    """What tells one contract from another, on a task and in its message."""
    read = job.draft.values
    total = read.get("totalAmount") and f"{read['totalAmount']} 元，{len(read.get('items') or ())} 行"
    values = {
        "合同编号": job.contract_no or "未识别",
        "供应商": job.supplier_name or "未识别",
        "当前节点": job.node.label,
        "合同金额": total,
        "付款条件": read.get("paymentTermText"),
    }
    return [Fact(label=label, value=value, key=True) for label, value in values.items() if value]


def documents_made(job: Job) -> list[Fact]:
    return [Fact(label=node.label, value=number) for node, number in job.documents_made]


def left_behind(job: Job) -> list[str]:
    """What stays in the outside systems if the job stops now."""
    return _listed(job) + [f"{node.label}：可能已生成，业务参考号 {job.reference_at(node)}" for node in job.in_doubt]


def warned(choice: Choice, job: Job) -> Choice:
    made = left_behind(job)
    listed = ["已经生成的单据：", *made] if made else ["目前还没有生成任何单据。"]
    return choice.model_copy(update={"warning": "\n".join([choice.warning or "", *listed])})


def _listed(job: Job) -> list[str]:
    return [f"{node.label}：{number}" for node, number in job.documents_made]
