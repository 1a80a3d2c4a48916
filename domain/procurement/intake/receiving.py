"""A file comes in, from the intake folder or as an upload."""

from dataclasses import dataclass
from uuid import UUID

from domain.core.actor import Role
from domain.core.errors import Conflict, Duplicate, Invalid
from domain.core.tables import Tenant
from domain.core.transaction import Tx
from domain.core.values import Shape
from domain.files.actions import own_upload
from domain.files.rules import POLICIES, Purpose
from domain.files.tables import StoredFile
from domain.notifications.actions import notify_role
from domain.notifications.rules import Message
from domain.procurement.intake import placing, queries
from domain.procurement.intake.rules import UNSETTLED, ArrivalState, Snag, misfit, snag_in
from domain.procurement.intake.tables import Arrival
from domain.procurement.rules.naming import CONTRACTS, FileKind, parts_of
from domain.procurement.rules.nodes import JobState
from domain.procurement.tables import Job

# A file is moved under one of these once its outcome is committed. None is ever deleted.
TAKEN, TURNED_AWAY = "已入池", "未入池"


class Shelved(Shape):
    """Where a file goes, within its tenant's folder."""

    shelf: str


@dataclass(frozen=True)
class Predecessor:
    """An earlier file of the same name."""

    arrival_id: UUID
    # The new file begins with all of its pages, or is the very file, changed where it was shelved.
    continued: bool


async def from_folder(tx: Tx, file: StoredFile, predecessor: Predecessor | None, shelf: str | None) -> Arrival:
    """`shelf` is given for a file that has been shelved already."""
    arrival = await _receive(tx, await tx.create(file), shelf or TAKEN)
    if not (predecessor and await _succeed(tx, arrival, predecessor)):
        await placing.by_name(tx, arrival)
    if shelf is None:
        opened = arrival.job_id if arrival.state is ArrivalState.OPENED_JOB else None
        arrival.shelf = f"{TAKEN}/{(await tx.get(Job, opened) if opened else arrival).number}"
    return arrival


async def from_upload(tx: Tx, file_id: UUID) -> Arrival:
    arrival = await _receive(tx, await _upload(tx, file_id))
    await placing.by_name(tx, arrival)
    return arrival


async def for_job(tx: Tx, job_id: UUID, file_id: UUID, kind: FileKind | None) -> Arrival:
    """An attachment or a template for a job that the caller names; with no kind, a new scan of its contract."""
    job, file = await tx.get(Job, job_id), await _upload(tx, file_id)
    if job.state is JobState.CANCELLED:
        raise Conflict("这张流程单已经终止")
    if trouble := misfit(kind or parts_of(job.file_name).kind or FileKind.BATCH, bool(file.pages)):
        raise Invalid.field("fileId", trouble)
    arrival = await _receive(tx, file, placed=True)
    await (placing.join(tx, arrival, job, kind) if kind else placing.replace_scan(tx, arrival, job))
    return arrival


async def turn_away(tx: Tx, key: str, name: str, reason: str) -> Shelved:
    today = tx.now.astimezone((await tx.site()).calendar.zone)
    shelf = f"{TURNED_AWAY}/{today:%Y%m%d}-{key[:8]}"
    message = Message(f"intake/{key}", f"文件未能入池：{name}", f"{reason}。文件保留在共享目录的“{shelf}”文件夹里。")
    await notify_role(tx, Role.PLANNER, message, await tx.tenant())
    return Shelved(shelf=shelf)


async def report_stuck(tx: Tx, reference: str, trouble: str) -> Tenant:
    await notify_role(tx, Role.OPS, Message(reference, "共享目录里有文件无法入池", trouble), await tx.tenant())
    return await tx.tenant()


async def _upload(tx: Tx, file_id: UUID) -> StoredFile:
    tx.actor.require(*POLICIES[Purpose.CONTRACT].uploaders)
    file = await own_upload(tx, file_id, Purpose.CONTRACT, "fileId")
    if file.purged:
        raise Invalid.field("fileId", f"这个文件{file.state.label}")
    return file


async def _receive(tx: Tx, file: StoredFile, shelf: str | None = None, *, placed: bool = False) -> Arrival:
    """Refuse a duplicate. A file that waited for a better name, and now comes with one, takes its own place."""
    await placing.take_turn(tx)
    await placing.refuse_known_scan(tx, file.sha256)
    [number] = await tx.numbers("RC")
    is_clear = placed or not snag_in(file.name, bool(file.pages))
    for twin in await tx.all(queries.unsettled(tx).filter_by(sha256=file.sha256)):
        # One licence or price list may be attached to several contracts.
        shared = twin.snag in (Snag.NO_CONTRACT, Snag.SEVERAL_CONTRACTS) and not placed
        if shared and is_clear and twin.family != placing.family_of(file.name):
            continue
        mended = placed or (is_clear and twin.snag in (Snag.BAD_NAME, Snag.WRONG_FORMAT))
        if not (mended and await _supersede(tx, twin, number)):
            raise Duplicate(f"内容与待处理的文件 {twin.number}（{twin.name}）完全相同")
    arrival = Arrival(
        number=number,
        file_id=file.id,
        sha256=file.sha256,
        came_as=file.name,
        name=file.name,
        family=placing.family_of(file.name),
        shelf=shelf,
    )
    return await tx.system.create(arrival, note=file.name)


async def _succeed(tx: Tx, arrival: Arrival, predecessor: Predecessor) -> bool:
    """Treat a file as the next version of another, if it may be one."""
    earlier = await tx.get(Arrival, predecessor.arrival_id)
    if predecessor.continued:
        await placing.rename(tx, arrival, earlier.name)
    was_joined, job_id = earlier.state is ArrivalState.JOINED, earlier.job_id
    if predecessor.continued and earlier.state in UNSETTLED:
        await _supersede(tx, earlier, arrival.number)
    job = await queries.latest_run(tx, job_id) if job_id else None
    file = await tx.get(StoredFile, arrival.file_id)
    if job is None or job.withdrawn:
        return False
    if was_joined and predecessor.continued and parts_of(arrival.name).kind not in CONTRACTS:
        await placing.join(tx, arrival, job)
    elif parts_of(arrival.name).kind not in CONTRACTS or snag_in(arrival.name, bool(file.pages)):
        return False
    elif not predecessor.continued or earlier.file_id != job.file_id:
        await placing.hold(tx, arrival, Snag.SAME_NAME, job)
    elif await placing.may_replace(tx, job):
        await placing.replace_scan(tx, arrival, job)
    else:
        await placing.hold(tx, arrival, Snag.CHANGED_LATE, job)
    return True


async def _supersede(tx: Tx, earlier: Arrival, number: str) -> bool:
    """False if someone is answering its task at this moment."""
    if not await tx.first(queries.unsettled(tx).filter_by(id=earlier.id).with_for_update(skip_locked=True)):
        return False
    await placing.discard(tx, earlier, f"由 {number} 取代")
    return True
