"""What every workflow needs of people: chasing its tasks, and telling ops when a step will not go through."""

from temporalio import activity

from activities.services import Activities
from domain.core.actor import Role
from domain.core.workflows import Ref
from domain.notifications.actions import notify_role
from domain.notifications.rules import Message
from domain.tasks.chasing import chase


class TaskActivities(Activities):
    @activity.defn
    async def chase_overdue_tasks(self, ref: Ref) -> None:
        await self.act(ref, chase)

    @activity.defn
    async def tell_ops_a_step_keeps_failing(self, ref: Ref, step: str) -> None:
        info = activity.info()
        message = Message(
            reference=f"{info.workflow_run_id}/failing/{info.activity_id}",
            title="流程的一个步骤反复失败",
            body=f"步骤 {step} 多次失败，系统仍在重试。请在 Temporal 中查看工作流 {info.workflow_id}。",
        )
        async with self.begin(ref) as tx:
            await notify_role(tx, Role.OPS, message, await tx.tenant(), alerts_ops=False)
