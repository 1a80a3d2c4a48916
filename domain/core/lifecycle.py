"""A lifecycle is a plain table: (state, action, roles) → state."""

from collections.abc import Iterable, Set
from dataclasses import dataclass

from domain.core.actor import Role
from domain.core.errors import Conflict, Forbidden
from domain.core.values import Labelled

NEW = (None,)
STAY = None


@dataclass(frozen=True)
class Move:
    action: str
    label: str
    sources: tuple[Labelled | None, ...]
    target: Labelled | None
    roles: Set[Role]
    # The signal for the row's workflow. Signals are costly: name one only if the workflow waits for this move.
    wakes: str | None = None
    # A routine move is audited like any other, but left out of its case's timeline.
    routine: bool = False


class Lifecycle:
    def __init__(self, subject: str, label: str, moves: Iterable[Move], *, final: Iterable[Labelled] = ()) -> None:
        self.subject = subject
        self.label = label
        self.moves = tuple(moves)
        self.final = frozenset(final)

    def decide(self, state: Labelled | None, action: str, roles: Set[Role]) -> Move:
        """The move that these roles may make from this state, or the reason why there is none."""
        named = [move for move in self.moves if move.action == action]
        if not named:
            raise LookupError(f"{self.subject} has no action {action}")
        permitted = [move for move in named if not move.roles.isdisjoint(roles)]
        if not permitted:
            raise Forbidden(f"您的角色不能对{self.label}执行“{named[0].label}”")
        for move in permitted:
            if state in move.sources:
                return move
        raise Conflict(f"{self.label}当前为“{state.label if state else '未创建'}”，不能{named[0].label}")

    def offers(self, state: Labelled | None, roles: Set[Role]) -> dict[str, Move]:
        """The buttons that a page may show, by action."""
        return {move.action: move for move in self.moves if state in move.sources and not move.roles.isdisjoint(roles)}


class Standing(Labelled):
    ACTIVE = "ACTIVE", "启用", "good"
    DISABLED = "DISABLED", "停用"


def register(subject: str, label: str, editors: Set[Role], *more: Move, wakes: str | None = None) -> Lifecycle:
    """The lifecycle of master data, which is only made, edited and switched off."""
    return Lifecycle(
        subject,
        label,
        [
            Move("create", "新建", NEW, Standing.ACTIVE, editors, wakes),
            Move("edit", "修改", tuple(Standing), STAY, editors, wakes),
            Move("disable", "停用", (Standing.ACTIVE,), Standing.DISABLED, editors, wakes),
            Move("enable", "启用", (Standing.DISABLED,), Standing.ACTIVE, editors, wakes),
            *more,
        ],
    )
