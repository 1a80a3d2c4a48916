"""What goes into a job's workbook, and the record of each one that was handed out."""

from dataclasses import dataclass
from uuid import UUID

from domain.core.actor import Role
from domain.core.errors import Conflict, NotFound
from domain.core.transaction import Tx
from domain.files.actions import record_access
from domain.files.tables import StoredFile
from domain.procurement import artifacts
from domain.procurement.rebate import templates
from domain.procurement.rebate.rules import PLAIN_LAYOUT, Source, Value, arrange
from domain.procurement.rebate.tables import RebateTemplate
from domain.procurement.rules.nodes import Node
from domain.procurement.tables import Attempt, Job


@dataclass(frozen=True)
class Wanted:
    job: Job
    attempt: Attempt | None
    template: RebateTemplate | None
    rows: list[list[Value]]


async def wanted(tx: Tx, job_id: UUID, attempt_no: int | None) -> Wanted:
    """A bot gets the rows of its own attempt. A person who has taken over gets those that are not yet imported."""
    if attempt_no is None:
        tx.actor.require(Role.PLANNER, Role.PURCHASING)
        job, attempt = await tx.get(Job, job_id), None
    else:
        attempt = await _own_attempt(tx, job_id, attempt_no)
        job = await tx.system.get(Job, job_id)
    if job.contract is None or job.reference_stem is None:
        raise Conflict("合同还没有开始录入")
    if not (rows := attempt.rows if attempt else job.rows_left):
        raise Conflict("没有需要导入的货品")
    template, lines = await templates.in_use(tx), _lines(job, attempt)
    layout = template.layout if template else PLAIN_LAYOUT
    return Wanted(job, attempt, template, arrange(layout, [lines[row - 1] for row in rows]))


async def hand_out(tx: Tx, asked: Wanted, file: StoredFile) -> None:
    file.org_id = asked.job.org_id
    await tx.system.create(file)
    await artifacts.keep(tx, asked.job, artifacts.Kind.WORKBOOK, file.id, asked.attempt)
    await record_access(tx, file.id, None)


async def _own_attempt(tx: Tx, job_id: UUID, attempt_no: int) -> Attempt:
    tx.actor.require(Role.BOT)
    query = tx.system.select(Attempt).filter_by(job_id=job_id, node=Node.REBATE_LINES, attempt_no=attempt_no)
    attempt = await tx.first(query.filter_by(bot_id=tx.actor.id))
    if attempt is None:
        raise NotFound("没有这次执行")
    if attempt.ended_at or not attempt.creates:
        raise Conflict("这次执行已经结束，或者不需要导入")
    return attempt


def _lines(job: Job, attempt: Attempt | None) -> list[dict[Source, Value]]:
    contract = job.contract
    assert contract
    shared: dict[Source, Value] = {
        Source.CONTRACT_NO: contract.contract_no,
        Source.SUPPLIER_CODE: contract.supplier_code,
        Source.SUPPLIER_NAME: contract.supplier_name,
        Source.VALID_FROM: contract.valid_from,
        Source.VALID_TO: contract.valid_to,
        Source.HEADER_NO: job.documents.get(Node.REBATE_HEADER),
        Source.REFERENCE: attempt.reference if attempt else job.reference_at(Node.REBATE_LINES),
    }
    return [
        shared
        | {
            Source.GOODS_CODE: item.goods_code,
            Source.NAME: item.name,
            Source.SPEC: item.spec,
            Source.UNIT: item.unit,
            Source.MAKER: item.maker,
            Source.QUANTITY: item.quantity,
            Source.UNIT_PRICE: item.unit_price,
            Source.AMOUNT: item.amount,
            Source.SUPPLY_SOURCE: item.supply_source,
        }
        for item in contract.items
    ]
