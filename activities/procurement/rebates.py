"""Making the rebate lines' workbook, for whoever downloads it and for the platforms that we start."""

from functools import partial
from uuid import UUID

from activities import files
from activities.services import Services
from domain.core.actor import Actor, Origin
from domain.files.rules import Purpose
from domain.files.tables import StoredFile
from domain.procurement.rebate import lines, workbook


async def make_workbook(
    services: Services, actor: Actor, origin: Origin | None, job_id: UUID, attempt_no: int | None
) -> tuple[StoredFile, bytes]:
    database, store = services.database, services.store
    async with database.begin(actor) as tx:
        asked = await lines.wanted(tx, job_id, attempt_no)
        blank = asked.template and await tx.system.get(StoredFile, asked.template.file_id)
    making = partial(workbook.plain, asked.rows)
    if asked.template and blank:
        place = asked.template.top.sheet, asked.template.layout.first_row
        making = partial(workbook.fill, await files.original(store, blank), *place, asked.rows)
    content = await files.open_apart(making)
    file = await files.put(store, actor.tenant_id, Purpose.WORKBOOK, f"{asked.job.number}_返利细单.xlsx", content)
    async with database.begin(actor, origin) as tx:
        await lines.hand_out(tx, asked, file)
    return file, content
