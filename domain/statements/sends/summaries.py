"""Each statement's send records, and what they add up to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from uuid import UUID

from sqlmodel import col, select

from domain.core.queries import among
from domain.core.transaction import Tx
from domain.statements.rules.sends import ARRIVED, NEEDS_CLERK, TROUBLED, Outcome, SendPurpose, SendState, standing
from domain.statements.rules.states import STALE, Sending, StatementState
from domain.statements.rules.targets import TargetKind
from domain.statements.tables import SendRecord, SendResult, Statement, Target


class Leg(NamedTuple):
    target: Target
    result: SendResult

    @property
    def trouble(self) -> str | None:
        if self.result.outcome not in TROUBLED:
            return None
        return f"发给{self.target.name}（{self.target.kind.label}）：{self.result.outcome.label}，{self.result.failure}"


class Send(NamedTuple):
    record: SendRecord
    legs: list[Leg]


@dataclass(frozen=True)
class Summary:
    """All that was tried for one statement and purpose, oldest first."""

    statement: Statement
    sends: list[Send] = field(default_factory=list)

    def of(self, purpose: SendPurpose) -> "Summary":
        return Summary(self.statement, [send for send in self.sends if send.record.purpose is purpose])

    @property
    def tried(self) -> list[Send]:
        return [send for send in self.sends if send.record.state is not SendState.NOT_NEEDED]

    @property
    def last_tried(self) -> SendRecord | None:
        return self.tried[-1].record if self.tried else None

    @property
    def latest(self) -> dict[UUID, Leg]:
        """By target. Trouble with one that is no longer in use stops counting once another was tried."""
        legs = {leg.target.id: leg for send in self.tried for leg in send.legs}
        return {key: leg for key, leg in legs.items() if leg.target.is_active or not leg.trouble} or legs

    @property
    def sending(self) -> Sending:
        """What `Statement.sending` is kept equal to."""
        if last := (self.tried or self.sends)[-1:]:
            if last[0].record.verdict:
                return last[0].record.verdict
            if outcomes := [leg.result.outcome for leg in self.latest.values()]:
                return standing(outcomes, checked=self.statement.state is StatementState.CHECKED)
        return Sending.OWED

    @property
    def failure(self) -> str | None:
        """Why it gets no further without the clerk."""
        if self.sending not in NEEDS_CLERK:
            return None
        if self.sending is Sending.HELD:
            return STALE if self.statement.stale else "对账单还是草稿，核对后会自动发出"
        if (last := self.tried[-1].record).verdict:
            return last.reason
        return "；".join(filter(None, (leg.trouble for leg in self.latest.values())))

    def owed(self, targets: Sequence[Target]) -> list[Target]:
        """Where it goes unless the clerk chooses: where it failed, and to targets that have come since.

        So never where it may have arrived, nor to a target that the clerk left out.
        """
        outcomes = {leg.target.destination: leg.result.outcome for send in self.tried for leg in send.legs}
        return self._or_new(targets, {key for key, outcome in outcomes.items() if outcome is Outcome.FAILED})

    @property
    def reached(self) -> set[tuple[TargetKind, str]]:
        return {leg.target.destination for send in self.tried for leg in send.legs if leg.result.outcome in ARRIVED}

    def to_remind(self, targets: Sequence[Target]) -> list[Target]:
        """A reminder shows the balance and the link, so it too goes to no target that the clerk left out."""
        return self._or_new(targets, self.reached)

    def _or_new(self, targets: Sequence[Target], wanted: set[tuple[TargetKind, str]]) -> list[Target]:
        """The active ones at these destinations, and those that have come since the last send."""
        last = max((send.record.created_at for send in self.tried if send.legs), default=None)
        known = {leg.target.destination for send in self.tried for leg in send.legs}
        return [
            target
            for target in targets
            if target.is_active
            and (target.destination in wanted if target.destination in known else not last or target.updated_at > last)
        ]


async def summaries(
    tx: Tx, statements: Sequence[Statement], purpose: SendPurpose | None = SendPurpose.STATEMENT
) -> dict[UUID, Summary]:
    """By statement, for statements that the caller has been allowed to read. With no purpose, reminders too."""
    query = (
        select(SendRecord, SendResult, Target)
        .select_from(SendRecord)
        .outerjoin(SendResult)
        .outerjoin(Target)
        .where(among(SendRecord.statement_id, [statement.id for statement in statements]))
        .order_by(col(SendRecord.ordinal), col(Target.created_at), col(Target.name))
        .execution_options(populate_existing=True)
    )
    if purpose:
        query = query.where(col(SendRecord.purpose) == purpose)
    found = {statement.id: Summary(statement) for statement in statements}
    for record, result, target in await tx.session.exec(query):
        sends = found[record.statement_id].sends
        if not sends or sends[-1].record is not record:
            sends.append(Send(record, []))
        if result:
            sends[-1].legs.append(Leg(target, result))
    return found
