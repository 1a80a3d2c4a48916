"""What ops do: register platforms, move a job to another, and resume a paused account."""

from uuid import UUID

from domain.core.actor import Role
from domain.core.transaction import Tx
from domain.core.workflows import Progress
from domain.procurement.platforms.rules import PAUSE
from domain.procurement.platforms.tables import AccountPause


async def pause_progress(tx: Tx, pause_id: UUID) -> Progress:
    pause = await tx.get(AccountPause, pause_id)
    return Progress(
        line="procurement",
        number=pause.system,
        state=pause.state,
        owner_role=Role.OPS,
        finished=pause.state in PAUSE.final,
    )
