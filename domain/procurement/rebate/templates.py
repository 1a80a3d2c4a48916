"""A template is uploaded, its columns are confirmed once, and it serves every contract until another replaces it."""

from uuid import UUID

from domain.core.transaction import Tx
from domain.files.tables import StoredFile
from domain.procurement.rebate import rules
from domain.procurement.rebate.rules import Layout, TemplateState, Top
from domain.procurement.rebate.tables import RebateTemplate


async def upload(tx: Tx, file: StoredFile, top: Top) -> RebateTemplate:
    await tx.create(file)
    return await tx.create(RebateTemplate(file_id=file.id, file_name=file.name, top=top, layout=rules.propose(top)))


async def activate(tx: Tx, template_id: UUID, layout: Layout) -> RebateTemplate:
    tx.actor.require(*rules.KEEPERS)
    if (earlier := await in_use(tx)) and earlier.id != template_id:
        await retire(tx, earlier.id)
    async with tx.act(RebateTemplate, template_id, "activate") as template:
        rules.check(layout, template.top)
        template.layout = layout
    return template


async def retire(tx: Tx, template_id: UUID) -> RebateTemplate:
    async with tx.act(RebateTemplate, template_id, "retire") as template:
        return template


async def in_use(tx: Tx) -> RebateTemplate | None:
    return await tx.first(tx.system.select(RebateTemplate).where(RebateTemplate.in_state(TemplateState.ACTIVE)))
