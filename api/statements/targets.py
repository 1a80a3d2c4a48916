from typing import Literal
from uuid import UUID

from fastapi import APIRouter

from api.dependencies import Read, Write
from api.envelope import Envelope, Receipt, ok
from domain.statements import targets
from domain.statements.rules.targets import TargetKind
from domain.statements.sends import changes
from domain.statements.tables import Customer

router = APIRouter(prefix="/api/statements", tags=["statements"])


class TargetView(Receipt):
    kind: TargetKind
    # For a robot, a fingerprint of its key.
    address: str
    name: str
    sender: str | None


@router.get("/customers/{customer_id}/targets")
async def list_targets(customer_id: UUID, tx: Read) -> Envelope[list[TargetView]]:
    customer = await tx.get(Customer, customer_id)
    return ok([TargetView.model_validate(each) for each in (await targets.targets_of(tx, [customer.id]))[customer.id]])


@router.post("/customers/{customer_id}/targets")
async def add_target(customer_id: UUID, body: targets.NewTarget, write: Write) -> Envelope[Receipt]:
    """A robot's key is sealed, and never given out again."""
    return await write(Receipt, targets.add, write.services.signer, customer_id, body)


@router.post("/targets/{target_id}/{action}")
async def switch_target(
    target_id: UUID, action: Literal["enable", "disable", "unbind"], write: Write
) -> Envelope[Receipt]:
    """Disabling or unbinding stops what is still queued for the target. What has gone stays on record."""
    return await write(Receipt, changes.switch_target, target_id, action)
