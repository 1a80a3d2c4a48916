"""Who gets what of a charge. Shares round down and the platform takes the rest, so they always add up."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Annotated, NamedTuple, Self

from pydantic import Field, model_validator

from domain.core.actor import SYSTEM, Role
from domain.core.lifecycle import NEW, STAY, Lifecycle, Move
from domain.core.values import Input, Labelled, Reason
from domain.payments.rules.parties import Parts, Party

Percent = Annotated[Decimal, Field(ge=0, le=100, decimal_places=2)]


class Ratios(Input):
    """In percent. Commission is on labour only, and what is neither labour nor material stays with the platform."""

    worker_labour: Percent = Decimal(80)
    # Of the material that the worker supplied.
    worker_material: Percent = Decimal(100)
    agent_labour: Percent = Decimal(10)

    @model_validator(mode="after")
    def _leave_the_platform_no_loss(self) -> Self:
        if self.worker_labour + self.agent_labour > 100:
            raise ValueError("服务人员和代理商的人工费比例合计不能超过 100%")
        return self


class NewRatios(Input):
    ratios: Ratios
    note: Reason


@dataclass(frozen=True)
class Sharing:
    """What a line says to share a charge."""

    worker: Party | None = None
    agent: Party | None = None
    # How much of the material the worker supplied, in fen. None is all of it.
    supplied: int | None = None
    # The ratios of this moment apply, such as when the worker took the job. None is when the charge was asked.
    agreed_at: datetime | None = None


class Shares(NamedTuple):
    worker: Parts
    agent: Parts
    platform: Parts


@dataclass(frozen=True)
class Terms:
    """What is fixed when a charge is split. A refund is shared out again on the same terms."""

    ratios: Ratios
    has_worker: bool
    has_agent: bool
    # The material on the bill, and how much of it the worker supplied. None is all, even what is added later.
    material: int
    supplied: int | None

    def shares_of(self, kept: Parts) -> Shares:
        """Always from the whole that is kept, never from one refund, so rounding cannot pile up."""
        worker = agent = Parts()
        if self.has_worker:
            worker = Parts(
                labour=percent_of(kept.labour, self.ratios.worker_labour),
                material=percent_of(self._supplied_of(kept.material), self.ratios.worker_material),
            )
        if self.has_agent:
            agent = Parts(labour=percent_of(kept.labour, self.ratios.agent_labour))
        return Shares(worker, agent, kept - worker - agent)

    def _supplied_of(self, kept: int) -> int:
        if self.supplied is None:
            return kept
        return min(kept, self.material) * self.supplied // self.material if self.material else 0


def percent_of(fen: int, percent: Decimal | int) -> int:
    return int(fen * percent // 100)


class Recorded(Labelled):
    RECORDED = "RECORDED", "已记录", "good"


RATIOS = Lifecycle(
    "split_ratios", "分成比例", [Move("create", "发布", NEW, Recorded.RECORDED, {Role.FINANCE, Role.ADMIN})]
)

SPLIT = Lifecycle(
    "split",
    "分成",
    [
        Move("create", "分成", NEW, Recorded.RECORDED, SYSTEM),
        Move("reshare", "重新分成", (Recorded.RECORDED,), STAY, SYSTEM),
    ],
)
