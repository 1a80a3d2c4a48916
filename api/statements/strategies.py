from datetime import date, datetime, time
from uuid import UUID

from fastapi import APIRouter
from pydantic import Field

from api.dependencies import Paged, Read, Words, Write
from api.envelope import Envelope, Listing, Receipt, listing, ok
from api.statements.statement_views import FiguresView
from domain.core.queries import page_of
from domain.core.transaction import Tx
from domain.core.values import Input, Shape
from domain.statements import bindings, strategies
from domain.statements.cycles import opening
from domain.statements.outlook import outlook_of
from domain.statements.rules.documents import DocumentType
from domain.statements.rules.formats import FileFormat
from domain.statements.rules.periods import DailyWindow, Frequency
from domain.statements.rules.selection import SaleSubtype
from domain.statements.rules.states import Sending
from domain.statements.tables import Strategy
from domain.statements.trials import Trial, dry_run

router = APIRouter(prefix="/api/statements/strategies", tags=["statements"])


class StrategyView(Receipt):
    org_id: UUID
    name: str
    frequency: Frequency
    enabled: int = Field(description="0 disabled, 1 enabled.")
    starts_on: date
    daily_window: DailyWindow
    run_day: int
    run_at: time
    document_types: list[DocumentType]
    sale_subtypes: list[SaleSubtype]
    file_format: FileFormat
    auto_send: bool
    send_without_debt: bool


class RunView(Shape):
    period: str
    starts_at: datetime
    ends_at: datetime
    due_at: datetime
    made_at: datetime | None = Field(description="Null while the strategy is disabled or has nobody to serve.")


class TrialView(Shape):
    customer_id: UUID
    customer_code: str
    figures: FiguresView | None
    failure: str | None
    unsent: Sending | None = Field(description="Why it would not be sent.")
    target_ids: list[UUID]

    @classmethod
    def of(cls, trial: Trial) -> "TrialView":
        return cls(
            customer_id=trial.customer.id,
            customer_code=trial.customer.code,
            figures=FiguresView.model_validate(trial.drawing.figures) if trial.drawing else None,
            failure=trial.failure,
            unsent=trial.unsent,
            target_ids=[target.id for target in trial.targets],
        )


class CatchUp(Input):
    merge: bool = Field(default=False, description="Open all the overdue periods now, as one cycle.")


class Opened(Shape):
    cycle_ids: list[UUID]


@router.get("")
async def list_strategies(tx: Read, paging: Paged) -> Envelope[Listing[StrategyView]]:
    return listing(await page_of(tx, tx.select(Strategy), paging), StrategyView.model_validate)


@router.post("")
async def create_strategy(body: strategies.NewStrategy, write: Write) -> Envelope[Receipt]:
    """Its Temporal Schedule is `statement-tick/{id}`. The first period may be in the past."""
    return await write(Receipt, strategies.create, body)


@router.get("/{strategy_id}")
async def get_strategy(strategy_id: UUID, tx: Read) -> Envelope[StrategyView]:
    return ok(StrategyView.model_validate(await tx.get(Strategy, strategy_id)))


@router.put("/{strategy_id}")
async def edit_strategy(strategy_id: UUID, body: strategies.Terms, write: Write) -> Envelope[Receipt]:
    """A field that is left out goes back to its default."""
    return await write(Receipt, strategies.edit, strategy_id, body)


@router.get("/{strategy_id}/runs")
async def list_coming_runs(strategy_id: UUID, tx: Read) -> Envelope[list[RunView]]:
    """Every overdue period, and the next five."""
    outlook = await outlook_of(tx, await tx.get(Strategy, strategy_id))
    return ok(
        [
            RunView(
                period=run.period.name,
                starts_at=run.window.start,
                ends_at=run.window.end,
                due_at=run.due_at,
                made_at=outlook.made_at(run),
            )
            for run in outlook.runs
        ]
    )


@router.get("/{strategy_id}/dry-run")
async def try_next_run(
    strategy_id: UUID, tx: Read, paging: Paged, words: Words = "", merge: bool = False
) -> Envelope[Listing[TrialView]]:
    """What the next run would make for each customer. With `merge`, all the overdue periods as one."""
    strategy = await tx.get(Strategy, strategy_id)
    run = (await outlook_of(tx, strategy)).next_run(merge=merge)
    return listing(await dry_run(tx, strategy, run, paging, words), TrialView.of)


@router.post("/{strategy_id}/bind")
async def bind_customers(strategy_id: UUID, body: bindings.Chosen, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, bindings.bind, strategy_id, body)


@router.post("/{strategy_id}/unbind")
async def unbind_customers(strategy_id: UUID, body: bindings.Chosen, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, bindings.unbind, strategy_id, body)


@router.post("/{strategy_id}/run")
async def run_strategy(strategy_id: UUID, write: Write, body: CatchUp | None = None) -> Envelope[Opened]:
    """Open the cycles that are due now, without waiting for the Schedule's next tick."""
    return await write(Opened, _run, strategy_id, body or CatchUp())


@router.post("/{strategy_id}/disable")
async def disable_strategy(strategy_id: UUID, write: Write) -> Envelope[Receipt]:
    return await write(Receipt, strategies.switch, strategy_id, "disable")


@router.post("/{strategy_id}/enable")
async def enable_strategy(strategy_id: UUID, write: Write, body: CatchUp | None = None) -> Envelope[Receipt]:
    """Periods that fell due meanwhile are each made at the next tick, unless they are merged."""
    return await write(Receipt, opening.enable, strategy_id, merge=(body or CatchUp()).merge)


async def _run(tx: Tx, strategy_id: UUID, catch_up: CatchUp) -> Opened:
    return Opened(cycle_ids=[cycle.id for cycle in await opening.run_now(tx, strategy_id, merge=catch_up.merge)])
