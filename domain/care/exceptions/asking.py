"""The dispatcher's task about an exception. The action that reports it opens it, so that no worker is waited for."""

from datetime import datetime

from domain.care.exceptions.queries import steps_of
from domain.care.exceptions.rules import ExceptionState, Remedy
from domain.care.exceptions.tables import ExceptionStep, VisitException
from domain.care.patients.tables import Patient
from domain.care.visits.asking import pictures, whom_to_phone
from domain.care.visits.moves import EXCEPTION, caption
from domain.care.visits.rules.lifecycles import OrderState
from domain.care.visits.tables import WorkOrder
from domain.core.actor import Role
from domain.core.transaction import Tx
from domain.people.routing import users_with
from domain.tasks.chasing import Request, open_task, withdraw_tasks
from domain.tasks.queries import waiting_in
from domain.tasks.rules import Choice, Form, facts

_OUTCOMES = {
    Remedy.COORDINATE: "已记下进展。异常解决之前仍有待办。",
    Remedy.RESUME: "已通知护理员继续服务。",
    Remedy.REASSIGN: "工单已退回待派单，请另派护理员。",
    Remedy.CLOSE: "异常已关闭。已完成的项目会交给家属验收。",
}


def remedies(order: WorkOrder) -> list[Remedy]:
    """An emergency can be reported on an order that it does not stop, such as a finished one."""
    return list(Remedy) if order.state is OrderState.EXCEPTION else [Remedy.COORDINATE, Remedy.CLOSE]


async def add_step(tx: Tx, exception: VisitException, label: str, note: str, at: datetime) -> None:
    step = ExceptionStep(
        org_id=exception.org_id, exception_id=exception.id, label=label, note=note, actor_name=tx.actor.name, at=at
    )
    await tx.system.create(step)


async def ask_dispatcher(tx: Tx, order: WorkOrder, exception: VisitException) -> None:
    """Replaces any earlier task, so that the one task shows all that is known."""
    promised = [task.escalate_at for task in await waiting_in(tx, order.id) if task.kind == EXCEPTION]
    await withdraw_tasks(tx, order, "异常有了新情况", EXCEPTION)
    patient = await tx.system.get(Patient, order.patient_id)
    carers = await users_with(tx, order.carer_ids)
    story = [(f"{step.actor_name} · {step.label}", step.note) for step in await steps_of(tx, [exception])]
    people = [("护理员", f"{carer.name} {carer.phone or ''}".strip()) for carer in carers]
    alarming = exception.emergency and exception.state is ExceptionState.REPORTED
    form = Form(
        facts=facts([*story, *people, ("住址", patient.address)]) + await whom_to_phone(tx, patient),
        pictures=pictures(exception.evidence_file_ids),
        choices=[
            Choice(
                action=remedy,
                label="我已响应" if alarming and remedy is Remedy.COORDINATE else remedy.label,
                outcome=_OUTCOMES[remedy],
                needs_note=True,
            )
            for remedy in remedies(order)
        ],
    )
    heading, reason, minutes = "服务异常", "请联系护理员和家属，再决定恢复服务、改派或关闭。", None
    if alarming:
        heading, minutes = "紧急事件", (await tx.site()).care.emergency_minutes
        reason = "请立即联系护理员和家属，必要时拨打 120 或 110。有人响应之前会不断升级。"
    title = f"{heading}：{await caption(tx, order)}"
    task = await open_task(
        tx, order, Request(EXCEPTION, Role.DISPATCHER, title, reason, form, urgent=True, escalate_minutes=minutes)
    )
    # A further report is no response, so it must not put the escalation off.
    if exception.state is ExceptionState.REPORTED:
        task.escalate_at = min([task.escalate_at, *promised])
