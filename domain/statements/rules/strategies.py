from domain.core.lifecycle import STAY, Move, Standing, register
from domain.statements.rules.states import CLERKS

STRATEGY = register(
    "strategy",
    "对账策略",
    CLERKS,
    Move("bind", "绑定客户", tuple(Standing), STAY, CLERKS),
    Move("unbind", "解绑客户", tuple(Standing), STAY, CLERKS),
    wakes="strategy_changed",
)
