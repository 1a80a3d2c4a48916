"""The tasks that a job opens."""

from domain.core.actor import Role
from domain.core.transaction import Tx
from domain.procurement.rules import forms
from domain.procurement.rules.nodes import ERROR_OWNERS, BotError, Node
from domain.procurement.tables import Attempt, Job
from domain.tasks.chasing import Request, open_task
from domain.tasks.rules import Fact, Form, FormField, Picture


async def about_a_failure(tx: Tx, job: Job, attempt: Attempt) -> None:
    error = attempt.error or BotError.OUTCOME_UNKNOWN
    advice = "目标系统里已有正确的单据时，请填写它的单号；否则请在排除原因后重新执行。"
    form = Form(
        facts=[
            *_about(job),
            Fact(label="业务参考号", value=attempt.reference),
            Fact(label="机器人的说明", value=attempt.message or "无"),
            *documents_made(job),
        ],
        pictures=[Picture(file_id=attempt.screenshot_id)] if attempt.screenshot_id else [],
        fields=[FormField(name="documentNo", label="单号", value=attempt.document_no, doubts=[advice])],
        # A number that is typed in cannot stand for an approval.
        choices=[forms.RETRY, *([] if error is BotError.NOT_APPROVED else [forms.ADOPT]), forms.TERMINATE],
    )
    if forms.ADOPT not in form.choices:
        form.fields = []
    title = f"{job.node.label}未完成：{job.supplier_name}"
    await open_task(tx, job, Request(forms.FAILURE, ERROR_OWNERS.get(error, Role.OPS), title, f"{error.label}。", form))


async def for_a_bot(tx: Tx, job: Job) -> None:
    reason = "这个节点迟迟没有机器人领取。请检查机器人是否在运行、令牌是否有效；领取后这条待办会自动撤销。"
    form = Form(facts=_about(job), choices=[forms.KEEP_WAITING])
    await open_task(tx, job, Request(forms.NO_BOT, Role.OPS, f"没有机器人领取：{job.number}", reason, form))


def documents_made(job: Job) -> list[Fact]:
    # The check makes no document of its own.
    written = (node for node in Node if node in job.documents and node is not Node.REBATE_CHECK)
    return [Fact(label=node.label, value=job.documents[node]) for node in written]


def _about(job: Job) -> list[Fact]:
    values = {"流程单号": job.number, "合同编号": job.contract_no, "供应商": job.supplier_name, "节点": job.node.label}
    return [Fact(label=label, value=value or "") for label, value in values.items()]
