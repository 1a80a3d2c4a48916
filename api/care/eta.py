"""Expected times, and how good they have been."""

from datetime import date
from uuid import UUID

from fastapi import APIRouter, Response

from api.dependencies import Read, Write
from api.envelope import Envelope, Receipt, ok
from api.pages import Render, page_router
from domain.care.eta import nightly, queries
from domain.care.eta.rules import Expected
from domain.care.patients.rules import WATCHERS
from domain.care.visits.queries import Visit, visits_of
from domain.core.transaction import Tx
from domain.core.values import Shape
from domain.dispatch.eta.rules.learning import FEWEST, Trial

router = APIRouter(prefix="/api/hss/admin/eta", tags=["home care: expected times"])
pages = page_router("/console/care")


class Accuracy(Shape):
    learnt_on: date | None = None
    sample_size: int = 0
    # None until there are enough visits both to learn from and to try on.
    trial: Trial | None = None


class Delay(Expected):
    order_id: UUID
    number: str


@router.get("")
async def read_eta_accuracy(tx: Read) -> Envelope[Accuracy]:
    """The error of the estimates beside that of the planned times, on visits that they were not learnt from."""
    return ok(await _accuracy(tx))


@router.get("/delays")
async def list_expected_delays(tx: Read) -> Envelope[list[Delay]]:
    """The coming hours' visits that will or may begin late."""
    tx.actor.require(*WATCHERS)
    late = await queries.running_late(tx)
    return ok([Delay(**dict(expected), order_id=order.id, number=order.number) for order, expected in late])


@router.post("/learn")
async def learn_expected_times(write: Write) -> Envelope[Receipt]:
    """Now, rather than tonight."""
    return await write(Receipt, nightly.relearn)


@pages.get("/eta")
async def eta_page(render: Render) -> Response:
    tx = render.tx
    accuracy, settings = await _accuracy(tx), (await tx.site()).eta
    return await render("care/eta/page.html", accuracy=accuracy, delays=await delays(tx), eta=settings, fewest=FEWEST)


async def delays(tx: Tx) -> list[tuple[Visit, Expected]]:
    late = await queries.running_late(tx)
    visits = await visits_of(tx, [order for order, _ in late]) if late else []
    return [(visit, expected) for visit, (_, expected) in zip(visits, late, strict=True)]


async def _accuracy(tx: Tx) -> Accuracy:
    tx.actor.require(*WATCHERS)
    stored = await queries.stored_model(tx)
    return Accuracy.model_validate(stored) if stored else Accuracy()
