"""A scan becomes a job, or the planners hear why it did not."""

from uuid import UUID

from domain.core.actor import Role
from domain.core.errors import Duplicate
from domain.core.tables import Tenant
from domain.core.transaction import Tx
from domain.files.actions import own_upload
from domain.files.rules import Purpose
from domain.files.tables import StoredFile
from domain.notifications.actions import notify_role
from domain.notifications.rules import Message
from domain.procurement.queries import rival
from domain.procurement.tables import Job


async def take_in(tx: Tx, scan: StoredFile) -> Job:
    if earlier := await rival(tx, sha256=scan.sha256):
        raise Duplicate(f"内容与已入池的 {earlier.number} 完全相同")
    [number] = await tx.numbers("CG")
    return await tx.create(Job(number=number, file_id=scan.id, file_name=scan.name, sha256=scan.sha256), note=scan.name)


async def take_in_upload(tx: Tx, file_id: UUID) -> Job:
    return await take_in(tx, await own_upload(tx, file_id, Purpose.CONTRACT, "fileId"))


async def turn_away(tx: Tx, reference: str, name: str, reason: str, kept_in: str) -> None:
    message = Message(reference, f"文件未能入池：{name}", f"{reason}。文件保留在共享目录的“{kept_in}”文件夹里。")
    await notify_role(tx, Role.PLANNER, message, await tx.tenant())


async def report_stuck(tx: Tx, reference: str, trouble: str) -> Tenant:
    await notify_role(tx, Role.OPS, Message(reference, "共享目录里有文件无法入池", trouble), await tx.tenant())
    return await tx.tenant()
